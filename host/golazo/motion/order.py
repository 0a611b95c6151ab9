"""The motion request of one robot for one frame."""

import math
from dataclasses import dataclass, field

from golazo.model.geometry import ZERO, Vec

MIN_KICKER_SPEED_M_S = 0.3  # the lowest kick speed that skills request


@dataclass(slots=True)
class Order:
    """A robot's target pose, limits and kick. `Driver` enforces the current phase's rules on any order.

    Args:
        target: The target position in the team's frame, in metres.
        heading: The target heading, in radians.
        target_velocity: The velocity of a moving target, in m/s. The robot arrives at this velocity.
        max_speed: A speed limit in m/s. It can only lower the limit in the settings.
        max_acceleration: An acceleration and braking limit in m/s². It can only lower the settings' limits.
        max_spin: An angular speed limit in rad/s. It can only lower the limit in the settings.
        ball_clearance: The minimum distance from hull to ball, in metres. None allows contact.
        contests: If True, the robot may touch opponents near its target, below the crash speed.
        takes_restart: If True, the robot is our kicker or placer, and may approach the ball in our restart.
        kick_speed: The kick speed in m/s; 0 for no kick.
        chip: If True, the kick is a chip.
        dribble: The dribbler level, from 0 to 1.
    """

    target: Vec
    heading: float
    target_velocity: Vec = field(default=ZERO)
    max_speed: float = math.inf
    max_acceleration: float = math.inf
    max_spin: float = math.inf
    ball_clearance: float | None = 0.05
    contests: bool = False
    takes_restart: bool = False
    kick_speed: float = 0.0
    chip: bool = False
    dribble: float = 0.0
