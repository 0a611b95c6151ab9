"""Checks that the settings, a model and a connected robot describe the same hardware."""

from pathlib import Path

from golazo.model.errors import UserError
from golazo.model.settings import Settings
from golazo.model.settings.robot import RobotDescription, RobotSettings
from golazo.model.settings.stored_description import describe_differences
from golazo_tools.simulator.derivation import is_tuning_transferable
from golazo_tools.simulator.spec import RobotSpec
from golazo_tools.sysid.serial_rig import SerialRig


def match_settings_to_rig(settings: Settings | None, rig: SerialRig) -> Settings:
    """Return `settings` if they describe the robot of `rig`. For None, return settings that describe it."""
    if settings is None:
        return create_settings(rig.description)
    if problem := describe_differences(rig.description, settings.robot.get_description(rig.robot_id)):
        raise UserError(f"{rig.name}: {problem}")
    return settings


def create_settings(description: RobotDescription) -> Settings:
    """Return the default settings for a team of robots with `description`."""
    return Settings(robot=RobotSettings(**dict(description)))


def require_matching_model(path: Path, spec: RobotSpec, descriptions: list[RobotDescription]) -> None:
    """Raise `UserError` unless the gains of `spec`, from the file `path`, fit one of `descriptions`."""
    if not any(is_tuning_transferable(spec.description, description) for description in descriptions):
        keys = ", ".join(spec.description.list_differences(descriptions[0]))
        raise UserError(
            f"{path} is a model of a robot with another {keys}: fit it again with this robot's --settings"
        )
