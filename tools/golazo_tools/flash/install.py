"""Flashes one board: validates it, copies the changed files, verifies them and starts the firmware.

main.py is removed first and written last, so an interrupted flash leaves a board that runs nothing.
"""

import hashlib
import logging
from array import array
from dataclasses import dataclass

from golazo.model.errors import UserError
from golazo.model.settings.robot import REFERENCE_DESCRIPTION, RobotDescription, RobotSettings
from golazo.model.settings.stored_description import decode_description, encode_description
from golazo.radio.connection import Connection
from golazo.radio.parameter_backup import ParameterBackup, save_backup
from golazo_firmware import parameters
from golazo_firmware.robot import description as description_file
from golazo_tools.flash import image, restore
from golazo_tools.flash.boards import NUCLEO, SUPPORTED_BOARDS, BoardDefinition
from golazo_tools.flash.description import (
    adapt_drive_parameters,
    build_description_file,
    require_measurable_voltages,
)
from golazo_tools.flash.image import MAIN, BoardRole
from golazo_tools.flash.target import TargetBoard, open_target

_BOOT = "boot.py"
_MANAGED_PATHS = (_BOOT, MAIN, parameters.FILE, description_file.FILE, *image.PACKAGES)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FlashRequest:
    """The port and parameters for one board. A field that is None keeps the board's stored value."""

    port: str
    role: BoardRole | None = None
    id: int | None = None
    team: int | None = None
    channel: int | None = None
    radio_power: int | None = None
    board: BoardDefinition | None = None  # None is the Nucleo, unless a board file is installed
    robot: RobotSettings | None = None
    is_robot_implicit: bool = False  # `robot` is the default of a settings file without that table


@dataclass(frozen=True)
class FlashResult:
    """The field names are keys of `golazo flash --json`. `copied` and `unchanged` are file counts."""

    port: str
    role: str
    id: int | None
    team: int
    channel: int
    copied: int
    unchanged: int
    faults: tuple[str, ...]
    restored_from: str | None  # the path of the backup, if the board's parameters were missing or damaged


def flash_board(request: FlashRequest) -> FlashResult:
    """Flash the board on `request.port`, and return the identity that its firmware then reports."""
    definition = request.board or NUCLEO
    with open_target(request.port, definition) as target:
        _check_board(target, request.port, definition)
        target.start_watchdog_feeder(definition)
        installed_hashes = target.compute_hashes(*_MANAGED_PATHS)
        if request.board is None and _BOOT in installed_hashes:
            _check_no_board_file(target, request.port)
        stored_values = (
            parameters.decode_values(target.read_file(parameters.FILE))
            if parameters.FILE in installed_hashes
            else None
        )
        serial_number = target.read_serial_number()
        backup = None if stored_values else restore.find_backup(serial_number, request.id, request.team)
        role = _choose_role(request, installed_hashes, stored_values is not None, backup)
        if backup:
            _log.warning("%s: the parameters are missing or damaged: restoring %s", request.port, backup.path)
            stored_values = restore.get_values(backup)
        elif stored_values is None and parameters.FILE in installed_hashes:
            _log.warning(
                "%s: the parameters are damaged and have no backup: using the defaults", request.port
            )
        files = image.build_image(role, image.get_architecture(target.mpy), definition)
        values = _apply_requested_parameters(request, stored_values or parameters.create_defaults())
        description = REFERENCE_DESCRIPTION
        if role is BoardRole.ROBOT:
            stored_text = _read_description(target, installed_hashes, serial_number, backup)
            description = _choose_description(request, values[parameters.ID], stored_text)
            require_measurable_voltages(description, definition)
            tuned_text = backup.description if backup else stored_text if stored_values else None
            if tuned_text and tuned_text != encode_description(description):
                save_backup(serial_number, values, description=tuned_text)  # its gains may be replaced
            previous = decode_description(tuned_text) if tuned_text else REFERENCE_DESCRIPTION
            adapt_drive_parameters(values, previous, description, request.port)
        # The parameters are written first: after an interruption, the next flash adapts them again.
        files[parameters.FILE] = parameters.encode_values(values)
        if role is BoardRole.ROBOT:
            files[description_file.FILE] = build_description_file(description)
        save_backup(  # before any sector is erased
            serial_number,
            values,
            is_robot=role is BoardRole.ROBOT,
            description=encode_description(description),
        )
        copied = _copy_files(target, request.port, files, installed_hashes)
        target.start_firmware()
    with Connection(request.port) as connection:
        board = connection.identity
    robot_id = board.id if board.is_robot else None
    return FlashResult(
        request.port,
        role.value,
        robot_id,
        board.team,
        board.channel,
        copied,
        len(files) - copied,
        board.faults,
        str(backup.path) if backup else None,
    )


def _check_no_board_file(target: TargetBoard, port: str) -> None:
    """Refuse to replace a board file's pin map by the default one, which would drive the wrong pins."""
    if name := target.read_file(_BOOT).decode(errors="replace").partition(image.BOARD_FILE_MARKER)[2].strip():
        raise UserError(
            f"the board on {port} was flashed with the board file {name}: pass that file as --board, or"
            f" --board {NUCLEO.name} if it now has the default wiring"
        )


def _check_board(target: TargetBoard, port: str, definition: BoardDefinition) -> None:
    if definition.machine not in target.machine:
        matching_name = next(
            (name for name, board in SUPPORTED_BOARDS.items() if board.definition.machine in target.machine),
            None,
        )
        raise UserError(
            f"the board on {port} is a {target.machine or target.platform}, but {definition.name} is for a"
            f" {definition.machine}: set --board or [robot] board to"
            f" {f'{matching_name}, or to ' if matching_name else ''}a board file for that chip"
        )
    if not image.can_compile_for(target.mpy):
        version = ".".join(map(str, target.version))
        raise UserError(
            f"MicroPython {version} on {port} cannot load the output of mpy-cross: install version 1.29"
        )


def _choose_role(
    request: FlashRequest,
    installed_hashes: dict[str, str],
    has_parameters: bool,
    backup: ParameterBackup | None,
) -> BoardRole:
    if request.role is not None:
        return request.role
    if request.id is not None:
        return BoardRole.ROBOT
    if backup:
        return BoardRole.ROBOT if backup.is_robot else BoardRole.BASE_STATION
    for role in BoardRole:
        if has_parameters and f"golazo_firmware/{role.value}/program.mpy" in installed_hashes:
            return role
    raise UserError(f"the board on {request.port} has no stored role: pass --id N or --base-station")


def _read_description(
    target: TargetBoard, installed_hashes: dict[str, str], serial_number: int, backup: ParameterBackup | None
) -> str | None:
    """Return the text of the board's description or else of its backup, or None if it is lost."""
    has_file = description_file.FILE in installed_hashes
    if has_file and (stored := description_file.decode_description(target.read_file(description_file.FILE))):
        return stored.text.decode()
    if backup := backup or restore.find_backup(serial_number, None, None):
        return backup.description
    return None if has_file else encode_description(REFERENCE_DESCRIPTION)


def _choose_description(request: FlashRequest, robot_id: int, stored_text: str | None) -> RobotDescription:
    if request.is_robot_implicit and stored_text not in (None, encode_description(REFERENCE_DESCRIPTION)):
        raise UserError(
            f"the settings have no [robot] table, but the robot on {request.port} stores its own description:"
            " omit --settings to keep it, or add the table"
        )
    if request.robot is not None:
        return request.robot.get_description(robot_id)
    if stored_text is None:
        raise UserError(
            f"the description on {request.port} is damaged and has no backup: pass --settings FILE"
        )
    return decode_description(stored_text)


def _apply_requested_parameters(request: FlashRequest, values: array[int]) -> array[int]:
    for index, value in (
        (parameters.ID, request.id),
        (parameters.TEAM, request.team),
        (parameters.CHANNEL, request.channel),
        (parameters.RADIO_POWER, request.radio_power),
    ):
        if value is not None:
            values[index] = value
    return values


def _copy_files(
    target: TargetBoard, port: str, files: dict[str, bytes], installed_hashes: dict[str, str]
) -> int:
    """Synchronize the board with `files`, and return the number of changed files."""
    expected_hashes = {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
    if expected_hashes == installed_hashes:
        return 0
    changed_paths = [
        path for path in files if expected_hashes[path] != installed_hashes.get(path) and path != MAIN
    ]
    for path in (MAIN, _BOOT):
        if path in installed_hashes and installed_hashes[path] != expected_hashes[path]:
            _back_up_user_file(target, port, path)
    for path in sorted(installed_hashes.keys() - (files.keys() - {MAIN}), key=lambda path: path != MAIN):
        target.remove_file(path)
    target.create_parent_directories(changed_paths)
    for index, path in enumerate(changed_paths):
        _log.info("%s: %s (%d of %d)", port, path, index + 1, len(changed_paths))
        if path in (parameters.FILE, description_file.FILE):
            _replace_atomically(target, path, files[path])
        else:
            target.write_file(path, files[path])
    _verify_hashes(target, port, {path: digest for path, digest in expected_hashes.items() if path != MAIN})
    _replace_atomically(target, MAIN, files[MAIN])
    _verify_hashes(target, port, expected_hashes)
    return len(changed_paths) + (expected_hashes[MAIN] != installed_hashes.get(MAIN))


def _back_up_user_file(target: TargetBoard, port: str, path: str) -> None:
    """Back up `path` if it has user code. A new board's default files have only comments and imports."""
    content = target.read_file(path)
    lines = (line.strip() for line in content.splitlines())
    if not content.startswith(b'"""Flashed as') and any(
        line and not line.startswith((b"#", b"import ")) for line in lines
    ):
        _log.warning("%s: the existing %s is saved as %s.old", port, path, path)
        target.write_file(path + ".old", content)


def _replace_atomically(target: TargetBoard, path: str, content: bytes) -> None:
    target.write_file(path + ".new", content)
    target.rename_file(path + ".new", path)


def _verify_hashes(target: TargetBoard, port: str, expected_hashes: dict[str, str]) -> None:
    actual_hashes = target.compute_hashes(*_MANAGED_PATHS)
    if mismatched_paths := [
        path for path, digest in expected_hashes.items() if actual_hashes.get(path) != digest
    ]:
        raise UserError(
            f"{mismatched_paths[0]} on {port} is not what was written (SHA-256 mismatch):"
            " flash again, with another cable"
        )
