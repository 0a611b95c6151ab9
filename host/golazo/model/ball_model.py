"""The league's ball model, and the state of a ball."""

import math
from typing import NamedTuple

GRAVITY_M_S2 = 9.81
CHIP_ANGLE_RAD = math.radians(45)


class BallModel(NamedTuple):
    """Friction and bounce coefficients. Decelerations are in m/s² and positive, unlike in league packets.

    The defaults are the values of RoboCup 2026.
    """

    slide_deceleration: float = 3.4
    roll_deceleration: float = 0.45
    rolling_speed_fraction: float = 0.64  # fraction of the kick speed at which a sliding ball starts to roll
    first_hop_damping: float = 0.55  # fraction of the horizontal speed kept by the first bounce
    later_hop_damping: float = 0.88
    vertical_damping: float = 0.54


class BallState(NamedTuple):
    """Position (m) and velocity (m/s) of a ball, with the state that its prediction needs."""

    x: float
    y: float
    z: float = 0.0  # of its underside: 0 on the carpet
    vx: float = 0.0
    vy: float = 0.0
    vz: float = 0.0
    rolling_transition_speed: float = math.inf  # m/s; the ball slides while it is faster
    bounces: float = 0.0  # since the chip
