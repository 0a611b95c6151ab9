"""The host's copies of each board's parameters: numbered revisions, in a directory for each serial number."""

import json
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from golazo.league.output import open_atomically
from golazo.model.errors import UserError
from golazo_protocol.serial_number import VIRTUAL

_FORMAT = 1
_REFERENCE_DESCRIPTION = "{}"
_MAX_REVISION_COUNT = 50  # for each board: a season of tuning

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ParameterBackup:
    path: Path
    serial_number: int
    is_robot: bool  # else a base station
    values: tuple[int, ...]  # by the parameter index of the packets, to which releases only append
    saved_at: float  # Unix time
    description: str  # as the robot stores it; a revision without one is of the reference robot


def save_backup(
    serial_number: int,
    values: Sequence[int],
    *,
    is_robot: bool = True,
    description: str = _REFERENCE_DESCRIPTION,
) -> None:
    """Add a revision, unless it equals the newest. A failure is logged, and keeps the existing revisions."""
    directory = _get_root_directory(serial_number) / f"{serial_number:08x}"
    try:
        paths = _list_revisions(directory)
        newest = _read_backup(paths[0]) if paths else None
        if newest and (newest.values, newest.is_robot, newest.description) == (
            tuple(values),
            is_robot,
            description,
        ):
            return
        revision = int(paths[0].stem) + 1 if paths else 1
        content = {
            "format": _FORMAT,
            "serial_number": serial_number,
            "is_robot": is_robot,
            "saved_at": time.time(),
            "values": list(values),
            "description": description,
        }
        with open_atomically(directory / f"{revision:06}.json", overwrite=True) as file:
            file.write(json.dumps(content).encode() + b"\n")
        for path in paths[_MAX_REVISION_COUNT - 1 :]:
            path.unlink(missing_ok=True)
    except (OSError, UserError) as error:
        _log.warning("warning: the parameters have no backup on this computer: %s", error)


def load_backups(serial_number: int) -> list[ParameterBackup]:
    """Return the readable revisions of all real boards, or of all virtual ones if `serial_number` is virtual.

    Each board's revisions are consecutive and newest first, and the board that was saved last is first.
    """
    boards = (
        [backup for path in _list_revisions(directory) if (backup := _read_backup(path))]
        for directory in _get_root_directory(serial_number).glob("*/")
    )
    newest_first = sorted(filter(None, boards), key=lambda revisions: -revisions[0].saved_at)
    return [backup for revisions in newest_first for backup in revisions]


def _get_root_directory(serial_number: int) -> Path:
    """Virtual boards are separate, so that their gains never reach a real robot."""
    return user_data_path("golazo") / ("virtual-parameters" if serial_number & VIRTUAL else "parameters")


def _list_revisions(directory: Path) -> list[Path]:
    """Return the revision files in `directory`, newest first."""
    paths = (path for path in directory.glob("*.json") if path.stem.isdecimal())
    return sorted(paths, key=lambda path: -int(path.stem))


def _read_backup(path: Path) -> ParameterBackup | None:
    """Return None if the file is damaged or has another format."""
    try:
        content = json.loads(path.read_bytes())
    except OSError, ValueError:
        return None
    match content:
        case {
            "format": version,
            "serial_number": int(serial_number),
            "is_robot": bool(is_robot),
            "saved_at": int(saved_at) | float(saved_at),
            "values": [*values],
        } if version == _FORMAT and all(type(value) is int for value in values):
            return ParameterBackup(
                path,
                serial_number,
                is_robot,
                tuple(values),
                saved_at,
                str(content.get("description", _REFERENCE_DESCRIPTION)),
            )
    return None
