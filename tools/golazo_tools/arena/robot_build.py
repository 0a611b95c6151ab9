"""Simulated robots that are built as the `[robot]` section of a team's settings describes."""

from dataclasses import replace

from golazo.model.errors import UserError
from golazo.model.settings import Settings
from golazo_tools.simulator.derivation import validate_robot_settings
from golazo_tools.simulator.spec import RobotSpec, adapt_spec, build_spec

# `max_kick_speed` is the team's speed limit in the settings, but the kicker's maximum in a spec.
_BALL_HANDLING_FIELDS = {
    "center_to_dribbler",
    "dribbler_width",
    "dribbler_acceleration",
    "has_dribbler",
    "has_chipper",
}


def apply_robot_settings(spec: RobotSpec, settings: Settings) -> RobotSpec:
    """Return `spec` with each value of `settings.robot` that differs from its default.

    An identified `spec` applies to the robots whose drivetrain it fits, and the others are nominal. Raise
    `UserError` if it fits none.
    """
    robot = settings.robot
    spec = replace(spec, **robot.model_dump(include=_BALL_HANDLING_FIELDS, exclude_defaults=True))
    if robot.is_reference:
        return spec
    validate_robot_settings(robot)
    descriptions = robot.list_descriptions()
    specs = [adapt_spec(spec, description) for description in descriptions]
    if not any(specs):
        raise UserError(
            "the robot model was identified with another "
            f"{', '.join(spec.description.list_differences(descriptions[0]))} than the settings have: "
            "omit --robot, or run `golazo sysid` again"
        )
    shared, *others = (
        adapted or build_spec(description, spec)
        for adapted, description in zip(specs, descriptions, strict=True)
    )
    return replace(shared, by_id=tuple(zip(robot.by_id, others, strict=True)))
