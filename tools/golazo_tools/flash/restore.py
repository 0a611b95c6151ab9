"""Chooses the backup that replaces a board's missing or damaged parameters."""

from array import array

from golazo.radio.parameter_backup import ParameterBackup, load_backups
from golazo_firmware import parameters


def find_backup(serial_number: int, robot_id: int | None, team: int | None) -> ParameterBackup | None:
    """Return the newest valid backup of the board with `serial_number`.

    A board without one replaces another, and gets the backup of the robot whose id is `robot_id`. If `team`
    is not None, it must match too.
    """
    newest: dict[int, ParameterBackup] = {}
    for backup in filter(_is_valid, load_backups(serial_number)):
        newest.setdefault(backup.serial_number, backup)
    if serial_number in newest:
        return newest[serial_number]
    for backup in newest.values():
        has_id = backup.is_robot and backup.values[parameters.ID] == robot_id
        if has_id and team in (None, backup.values[parameters.TEAM]):
            return backup
    return None


def get_values(backup: ParameterBackup) -> array[int]:
    """Return a value for each parameter of this release. Those added since `backup` have their defaults."""
    return array("i", (backup.values + parameters.DEFAULTS[len(backup.values) :])[: len(parameters.NAMES)])


def _is_valid(backup: ParameterBackup) -> bool:
    known_values = backup.values[: len(parameters.NAMES)]
    return len(known_values) > parameters.CHANNEL and all(
        parameters.is_in_range(index, value) for index, value in enumerate(known_values)
    )
