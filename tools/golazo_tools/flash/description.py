"""Builds a robot's description file, and chooses the parameters that go with it."""

import json
import logging
from array import array

from golazo.model.errors import UserError
from golazo.model.settings.robot import RobotDescription
from golazo.model.settings.stored_description import encode_description
from golazo_firmware.parameters import append_checksum
from golazo_firmware.robot.battery import OVERVOLTAGE_MV
from golazo_firmware.robot.capacitor_monitor import OVERVOLTAGE_PERCENT
from golazo_firmware.robot.description import FORMAT_VERSION
from golazo_firmware.robot.wheel_control import PARAMETER_COUNT
from golazo_tools.flash.boards import BoardDefinition
from golazo_tools.simulator.derivation import (
    derive_constants,
    derive_drive_parameters,
    is_tuning_transferable,
)

_log = logging.getLogger(__name__)


def build_description_file(description: RobotDescription) -> bytes:
    """Return the content of the file. Raise `UserError` if `description` would overflow the tick."""
    record = {
        "format": FORMAT_VERSION,
        "text": encode_description(description),
        "constants": derive_constants(description),
    }
    return append_checksum(json.dumps(record, separators=(",", ":")).encode())


def require_measurable_voltages(description: RobotDescription, board: BoardDefinition) -> None:
    """Raise `UserError` if an overvoltage would saturate a converter of `board`, and so be undetected."""
    for key, name, limit in (
        ("battery_cells", "BATTERY_FULL_SCALE_MV", OVERVOLTAGE_MV * description.battery_cells),
        (
            "kicker_voltage",
            "CAPACITOR_FULL_SCALE_V",
            description.kicker_voltage * OVERVOLTAGE_PERCENT // 100 + 1,
        ),
    ):
        if name in board.pins and board.pins[name] <= limit:
            raise UserError(
                f"{board.name}: {name} = {board.pins[name]} cannot measure an overvoltage of"
                f" {key} = {getattr(description, key)}: use a divider with a full scale above {limit}"
            )


def adapt_drive_parameters(
    values: array[int], previous: RobotDescription, description: RobotDescription, port: str
) -> None:
    """Replace the drive parameters in `values` with those derived from `description`, unless they are tuned.

    Parameters that were tuned with the `previous` description are replaced too if the drivetrain has changed.
    """
    if tuple(values[:PARAMETER_COUNT]) != derive_drive_parameters(previous):
        if is_tuning_transferable(previous, description):
            return
        _log.warning(
            "%s: the tuned gains do not fit the new %s, and are replaced by defaults: run `golazo sysid`",
            port,
            ", ".join(previous.list_differences(description)),
        )
    values[:PARAMETER_COUNT] = array("i", derive_drive_parameters(description))
