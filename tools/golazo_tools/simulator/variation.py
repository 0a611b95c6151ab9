"""Random venues and robots, so that no skill or parameter is fitted to one simulator's constants."""

import random

from golazo_tools.simulator.realism import REALISTIC, Realism

_VISION_DELAY_RANGE_S = (0.02, 0.06)
_RADIO_DELAY_RANGE_S = (0.001, 0.015)
_BALL_FRICTION_FACTOR_RANGE = (0.6, 1.4)  # a rolling deceleration of 0.27 to 0.63 m/s²
_DRIBBLER_GRIP_FACTOR_RANGE = (0.6, 1.4)
_KICK_SPEED_FACTOR_RANGE = (0.9, 1.1)  # the error of a calibration
_KICK_NOISE_FACTOR_RANGE = (0.5, 2.0)  # on the standard deviations of speed and direction


def sample_realism(seed: int, base: Realism = REALISTIC) -> Realism:
    """Create an error model with a random latency, ball friction, dribbler grip and kick error.

    Args:
        seed: The random seed. The values are independent of other draws with the same seed.
        base: The source of all other parameters.

    Returns:
        The `realism` for a `Simulator` or a `Match`.
    """
    rng = random.Random(f"realism {seed}")
    return base._replace(
        vision_delay=rng.uniform(*_VISION_DELAY_RANGE_S),
        radio_delay=rng.uniform(*_RADIO_DELAY_RANGE_S),
        ball_friction_factor=rng.uniform(*_BALL_FRICTION_FACTOR_RANGE),
        dribbler_grip_factor=rng.uniform(*_DRIBBLER_GRIP_FACTOR_RANGE),
        kick_speed_factor=rng.uniform(*_KICK_SPEED_FACTOR_RANGE),
        kick_speed_noise=base.kick_speed_noise * rng.uniform(*_KICK_NOISE_FACTOR_RANGE),
        kick_angle_noise=base.kick_angle_noise * rng.uniform(*_KICK_NOISE_FACTOR_RANGE),
    )
