"""The distance that an opponent can travel during a kick. The limits model the league's better robots."""

from golazo.model.jit import subkernel
from golazo.model.rules import BALL_RADIUS_M, ROBOT_RADIUS_M

BLOCK_RADIUS_M = (
    ROBOT_RADIUS_M + BALL_RADIUS_M
)  # a ball that passes closer to a robot's centre collides with it
REACTION_TIME_S = 0.1  # vision and radio latency, plus the frames needed to detect a kick
OPPONENT_ACCELERATION_M_S2 = 3.0
OPPONENT_SPEED_M_S = 3.0


@subkernel
def compute_reachable_distance(time: float) -> float:
    """Return the metres that a stationary robot covers within `time` seconds of a kick, without braking."""
    motion_time = max(0.0, time - REACTION_TIME_S)
    acceleration_time = min(motion_time, OPPONENT_SPEED_M_S / OPPONENT_ACCELERATION_M_S2)
    cruise_time = motion_time - acceleration_time
    return OPPONENT_ACCELERATION_M_S2 * acceleration_time**2 / 2 + OPPONENT_SPEED_M_S * cruise_time
