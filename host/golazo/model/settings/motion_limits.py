"""Derives the default motion limits from the robots' description, by scaling the reference robot's."""

import math
from functools import cache

lazy import numpy as np

from golazo.model.settings.motion import MotionSettings
from golazo.model.settings.robot import REFERENCE_DESCRIPTION, RobotDescription, RobotSettings

_SPEED_FRACTION = 0.65  # of the no-load speed; the rest is for a discharged battery and for acceleration
_SPIN_SPEED_FRACTION = 0.5  # of the speed limit, at the rims
_FULL_FORCE_RATIO = 1.1  # wheel force over wheel load that the reference limits need, with a control margin
_MAX_SUSTAINED_ACCELERATION_M_S2 = 10.0
_DIRECTION_COUNT = 72
_DEFAULTS = MotionSettings()


def derive_motion_defaults(robot: RobotSettings) -> dict[str, float]:
    """Return the `[motion]` defaults that every robot of `robot` can follow."""
    if robot.is_reference:
        return {}
    limits = [_derive_limits(description) for description in robot.list_descriptions()]
    return {key: round(min(row[key] for row in limits), 2) for key in limits[0]}


def compute_traction_scale(robot: RobotSettings) -> float:
    """Return the acceleration that the wheel layouts of `robot` allow, relative to the reference layout.

    It is the minimum over all robots and directions, and at most 1.
    """
    return min(map(_compute_layout_scale, robot.list_descriptions()))


def _derive_limits(description: RobotDescription) -> dict[str, float]:
    resistance = description.motor_resistance + description.driver_resistance
    peak_current = min(description.current_limit, description.battery_v / 2 / resistance)
    layout_scale = _compute_layout_scale(description)
    scale = layout_scale * min(1.0, peak_current * description.force_ratio_per_amp / _FULL_FORCE_RATIO)
    continuous_force, reference_force = (
        min(robot.continuous_current, robot.current_limit) * robot.force_ratio_per_amp
        for robot in (description, REFERENCE_DESCRIPTION)
    )
    speed = _SPEED_FRACTION * description.no_load_speed
    return {
        "max_speed": min(_DEFAULTS.max_speed, speed),
        "acceleration": _DEFAULTS.acceleration * scale,
        "sprint_factor": _DEFAULTS.sprint_factor if scale == layout_scale else 1.0,
        "braking": _DEFAULTS.braking * scale,
        "max_spin": min(_DEFAULTS.max_spin, _SPIN_SPEED_FRACTION * speed / description.wheel_distance),
        "spin_acceleration": _DEFAULTS.spin_acceleration * scale,
        "sustained_acceleration": min(
            _DEFAULTS.sustained_acceleration * layout_scale * continuous_force / reference_force,
            _MAX_SUSTAINED_ACCELERATION_M_S2,
        ),
    }


@cache
def _compute_layout_scale(description: RobotDescription) -> float:
    if description.wheel_angles_deg == REFERENCE_DESCRIPTION.wheel_angles_deg:
        return 1.0
    angles = np.linspace(0, math.tau, _DIRECTION_COUNT, endpoint=False)
    wrenches = np.column_stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)])
    forces, reference_forces = (
        robot.geometry.compute_peak_forces(wrenches) for robot in (description, REFERENCE_DESCRIPTION)
    )
    return min(1.0, float((reference_forces / forces).min()))
