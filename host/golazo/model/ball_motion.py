"""Closed-form sliding, rolling and bouncing of a free ball, and the kick speeds that follow from them."""

import math

from golazo.model.ball_model import CHIP_ANGLE_RAD, GRAVITY_M_S2, BallModel, BallState
from golazo.model.jit import kernel, subkernel

_MIN_HOP_SPEED_M_S = 0.3  # m/s upward, a hop of 5 mm


@subkernel
def compute_hop_height(z: float, vz: float) -> float:
    """Return the apex in metres of the hop of a ball at height `z` with the vertical speed `vz` in m/s."""
    return z + vz**2 / (2 * GRAVITY_M_S2)


@kernel
def predict_ground_motion(
    speed: float, rolling_transition_speed: float, model: BallModel, time: float
) -> tuple[float, float]:
    """Return the distance in metres and the remaining speed in m/s after `time` seconds on the carpet."""
    sliding = min(time, max(0.0, speed - rolling_transition_speed) / model.slide_deceleration)
    after_slide = speed - model.slide_deceleration * sliding
    rolling = min(time - sliding, after_slide / model.roll_deceleration)
    final_speed = max(0.0, after_slide - model.roll_deceleration * rolling)
    return (speed + after_slide) / 2 * sliding + (after_slide + final_speed) / 2 * rolling, final_speed


@kernel
def compute_ball_travel_time(
    speed: float, rolling_transition_speed: float, model: BallModel, distance: float
) -> float:
    """Return the seconds that a ball on the carpet needs for `distance` metres, or infinity if it stops."""
    transition_speed = min(speed, rolling_transition_speed)
    slide = min(distance, (speed**2 - transition_speed**2) / (2 * model.slide_deceleration))
    after_slide = math.sqrt(max(0.0, speed**2 - 2 * model.slide_deceleration * slide))
    final_speed_squared = after_slide**2 - 2 * model.roll_deceleration * (distance - slide)
    if final_speed_squared < 0:
        return math.inf
    sliding = (speed - after_slide) / model.slide_deceleration
    return sliding + (after_slide - math.sqrt(final_speed_squared)) / model.roll_deceleration


@kernel
def predict_ball_state(
    ball: BallState, model: BallModel, time: float
) -> tuple[float, float, float, float, float, float, float, float]:
    """Return the fields of the `BallState` of a free `ball` after `time` seconds."""
    x, y, z, vx, vy, vz, rolling_transition_speed, bounces = ball
    while z > 0 or vz > _MIN_HOP_SPEED_M_S:
        landing_speed = math.sqrt(vz**2 + 2 * GRAVITY_M_S2 * max(z, 0.0))
        flight = (vz + landing_speed) / GRAVITY_M_S2
        if time < flight:
            height = z + (vz - GRAVITY_M_S2 * time / 2) * time
            return x + vx * time, y + vy * time, height, vx, vy, vz - GRAVITY_M_S2 * time, math.inf, bounces
        damping = model.later_hop_damping if bounces else model.first_hop_damping
        x, y, z = x + vx * flight, y + vy * flight, 0.0
        vx, vy, vz = vx * damping, vy * damping, landing_speed * model.vertical_damping
        time, rolling_transition_speed, bounces = time - flight, math.inf, bounces + 1
    speed = math.hypot(vx, vy)
    if speed == 0:
        return x, y, 0.0, 0.0, 0.0, 0.0, math.inf, 0.0
    distance, final_speed = predict_ground_motion(speed, rolling_transition_speed, model, time)
    along_x, along_y = vx / speed, vy / speed
    x, y = x + along_x * distance, y + along_y * distance
    return x, y, 0.0, along_x * final_speed, along_y * final_speed, 0.0, rolling_transition_speed, 0.0


@kernel
def compute_kick_speed(distance: float, arrival_speed: float, model: BallModel) -> float:
    """Return the flat kick speed in m/s that slows to `arrival_speed` after `distance` metres."""
    fraction_squared = model.rolling_speed_fraction**2
    sliding_speed_squared = arrival_speed**2 + 2 * model.slide_deceleration * distance
    if arrival_speed**2 >= fraction_squared * sliding_speed_squared:
        return math.sqrt(sliding_speed_squared)
    braking_ratio = model.roll_deceleration / model.slide_deceleration
    energy_fraction = fraction_squared + (1 - fraction_squared) * braking_ratio
    return math.sqrt((arrival_speed**2 + 2 * model.roll_deceleration * distance) / energy_fraction)


@kernel
def compute_chip_speed(distance: float) -> float:
    """Return the chip speed in m/s whose first hop is `distance` metres long."""
    return math.sqrt(distance * GRAVITY_M_S2 / math.sin(2 * CHIP_ANGLE_RAD))
