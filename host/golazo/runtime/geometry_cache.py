"""A disk cache of the field geometry, so that a restarted team need not wait up to 3 s for the packet."""

import math
import time
from contextlib import suppress

from platformdirs import user_state_path

from golazo.league.codecs import vision
from golazo.league.codecs.common import PacketDecodeError
from golazo.league.output import open_atomically
from golazo.model.errors import UserError
from golazo.model.frames import Geometry
from golazo.model.settings.network import Address
from golazo.runtime.supervisor import TeamSupervisor

_SAVE_PERIOD_S = 20.0  # a third of `_MAX_AGE_S`, so the file is valid at any restart
_MAX_AGE_S = 60.0  # shorter than moving the computer to another field takes


class GeometryCache:
    """Passes the cached geometry to `supervisor`. Called as a background task, it saves the current one."""

    def __init__(self, vision_address: Address, supervisor: TeamSupervisor) -> None:
        self._file = user_state_path("golazo") / f"geometry-{vision_address.host}-{vision_address.port}"
        self._supervisor = supervisor
        self._saved_at = -math.inf
        self._saved = self._load_geometry()
        supervisor.handle_messages([self._saved] if self._saved else [])

    def __call__(self, now: float) -> None:
        geometry = self._supervisor.geometry
        if geometry is None or geometry is self._saved:
            return
        if now - self._saved_at > _SAVE_PERIOD_S or not self._saved or geometry.field != self._saved.field:
            self._saved, self._saved_at = geometry, now
            with suppress(UserError), open_atomically(self._file, overwrite=True, sync=False) as file:
                file.write(vision.encode_packet(geometry))

    def _load_geometry(self) -> Geometry | None:
        with suppress(OSError, PacketDecodeError):
            if 0 <= time.time() - self._file.stat().st_mtime < _MAX_AGE_S:
                items = vision.decode_packet(self._file.read_bytes(), 0.0)
                return next((item for item in items if isinstance(item, Geometry)), None)
        return None
