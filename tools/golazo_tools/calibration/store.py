"""The stored calibration of a venue: a JSON file for each robot, and one for the latency."""

import json
import os
import re
from ipaddress import ip_address
from pathlib import Path

from platformdirs import user_data_path
from pydantic import ValidationError

from golazo.league.output import open_atomically
from golazo.model.calibration import (
    Calibration,
    Kicker,
    KickerCalibration,
    LatencyCalibration,
    LearntKicks,
    RobotCalibration,
)
from golazo.model.errors import UserError
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.settings import DEFAULT_VENUE
from golazo.model.settings.network import NetworkSettings
from golazo.model.settings.section import Section

_VERSION = 1
_VENUE_PATTERN = re.compile(r"\w[\w .-]{0,59}(?<![ .])")  # a directory name on every platform
_SIMULATED_LINK_PATTERN = re.compile(r"(gr)?sim://|/dev/(pts/|ttys\d)", re.IGNORECASE)


class CalibrationStore:
    """Every method raises `UserError` for a damaged file, and leaves that file unchanged.

    `keeps_learnt` is whether play should store what it learns.
    """

    def __init__(self, directory: Path, *, keeps_learnt: bool = True) -> None:
        self.directory, self.keeps_learnt = directory, keeps_learnt
        self._latency_path = directory / "latency.json"

    def load_calibration(self) -> Calibration:
        paths = {robot_id: self._get_robot_path(robot_id) for robot_id in range(ROBOT_ID_COUNT)}
        robots = {robot_id: _read_file(path, RobotCalibration) for robot_id, path in paths.items()}
        return Calibration(
            robots={robot_id: robot for robot_id, robot in robots.items() if robot != RobotCalibration()},
            latency=_read_file(self._latency_path, LatencyCalibration),
        )

    def describe_content(self, calibration: Calibration) -> str:
        """Return one line that lists the curves and the latency in `calibration`."""
        parts = [
            f"{name} curves of robots {', '.join(robot_ids)}"
            for name, is_chip in (("kick", False), ("chip", True))
            if (
                robot_ids := [
                    str(id) for id, robot in calibration.robots.items() if robot.get_kicker(is_chip).curve
                ]
            )
        ]
        if (latency_s := calibration.latency.initial_s) is not None:
            parts.append(f"latency {latency_s * 1000:.0f} ms")
        return (
            f"calibration in {self.directory}: {'; '.join(parts) or 'none. `golazo calibrate` measures it'}"
        )

    def require_write_access(self) -> None:
        """Raise `UserError` now if a result could not be stored later."""
        existing = next(path for path in (self.directory, *self.directory.parents) if path.exists())
        if not existing.is_dir() or not os.access(existing, os.W_OK):
            raise UserError(f"cannot write in {existing}: make it a writable directory")

    def save_kicker(self, kicker: Kicker, calibration: KickerCalibration) -> None:
        """Replace the curve of `kicker`, and with it the kicks that were learnt relative to the old one."""
        path = self._get_robot_path(kicker.robot_id)
        _write_file(path, _read_file(path, RobotCalibration).replace_kicker(kicker.is_chip, calibration))

    def save_learnt_kicks(self, learnt_kicks: LearntKicks, loaded: Calibration) -> None:
        """Store `learnt_kicks`, except those of a kicker whose curve is no longer the one in `loaded`."""
        for kicker, samples in learnt_kicks.items():
            path = self._get_robot_path(kicker.robot_id)
            stored = _read_file(path, RobotCalibration).get_kicker(kicker.is_chip)
            if (
                stored.curve
                == loaded.robots.get(kicker.robot_id, RobotCalibration()).get_kicker(kicker.is_chip).curve
            ):
                self.save_kicker(kicker, stored.model_copy(update={"learnt": samples}))

    def save_latency(self, **values_s: float) -> None:
        """Replace the given fields of the `LatencyCalibration`."""
        stored = _read_file(self._latency_path, LatencyCalibration)
        _write_file(self._latency_path, stored.model_copy(update=values_s))

    def _get_robot_path(self, robot_id: int) -> Path:
        return self.directory / f"robot-{robot_id}.json"


def open_store(venue: str, network: NetworkSettings) -> CalibrationStore:
    """Return the store of `venue`. Simulated robots have their own, so their curves never reach real ones.

    A simulator's default venue keeps nothing until it has been calibrated, so that its runs are independent.
    """
    if not _VENUE_PATTERN.fullmatch(venue):
        raise UserError(
            f"venue {venue[:60]!r} is invalid: expected up to 60 letters, digits, spaces, hyphens and dots"
        )
    is_simulated = _is_simulated(network)
    root = user_data_path("golazo") / ("simulated-calibration" if is_simulated else "calibration")
    directory = root / venue.lower()
    return CalibrationStore(
        directory, keeps_learnt=not is_simulated or venue != DEFAULT_VENUE or directory.exists()
    )


def _is_simulated(network: NetworkSettings) -> bool:
    """Return whether the link is a simulator's or a pseudo-terminal, or vision is received on loopback."""
    link, host = network.robots.strip(), network.vision.strip().partition(":")[0]
    if any(map(_SIMULATED_LINK_PATTERN.match, (link, str(Path(link).resolve())))):
        return True
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _read_file[T: Section](path: Path, model: type[T]) -> T:
    """Return the content of `path`, or the defaults of `model` if it does not exist."""
    try:
        content = json.loads(path.read_bytes())
        if not isinstance(content, dict) or type(version := content.pop("version", None)) is not int:
            raise ValueError("it has no version")
        if version != _VERSION:
            raise UserError(
                f"{path} has version {version}, expected {_VERSION}: update Golazo, or pass --venue"
            )
        return model.model_validate_json(json.dumps(content), strict=True)
    except FileNotFoundError:
        return model()
    except ValidationError as error:
        details = error.errors()[0]
        cause = f"{'.'.join(map(str, details['loc']))}: {details['msg']}"
    except OSError as error:
        cause = str(error.strerror)
    except (ValueError, RecursionError) as error:
        cause = str(error)
    raise UserError(f"{path} is damaged ({cause}): repair it, or move it away and calibrate again")


def _write_file(path: Path, content: Section) -> None:
    text = json.dumps({"version": _VERSION} | content.model_dump(mode="json"), indent=2)
    text = re.sub(r"\[\s+([\d.e-]+),\s+([\d.e-]+)\s+\]", r"[\1, \2]", text)  # one line for each pair
    with open_atomically(path, overwrite=True) as file:
        file.write(f"{text}\n".encode())
