"""The state of an incoming ball at its receiver, and the one-touch shots that this state allows."""

import math
from dataclasses import replace
from typing import NamedTuple

from golazo.analysis.aim import AimLimits, find_aim
from golazo.analysis.options import ActionType, BallAction, shot
from golazo.analysis.passes import MAX_ONE_TOUCH_SHOT_ANGLE_RAD
from golazo.analysis.situation import Situation
from golazo.model.ball_model import BallModel, BallState
from golazo.model.ball_motion import compute_hop_height, predict_ball_state
from golazo.model.geometry import Vec, wrap_angle
from golazo.model.jit import get_entry_point, kernel
from golazo.model.rules import ROBOT_RADIUS_M
from golazo.model.world import Ball, Robot

MAX_ONE_TOUCH_HEIGHT_M = 0.025  # a ball that bounces higher may hit the cover instead of the kicker
MAX_RUNNING_DEFLECTION_RAD = 1.05  # below that of a robot at rest, since a moving one is placed less exactly
RUN_LENGTH_M = 0.3  # that the receiver of a running shot advances along the ball's path
RUN_CLEARANCE_M = 2 * ROBOT_RADIUS_M + 0.05  # from the run to an opponent's centre
RUN_AREA_MARGIN_M = 0.2  # from the end of the run to their defense area
MARKER_RANGE_M = 1.8  # a farther opponent cannot block the shot, and a robot at rest aims better
MAX_LATE_TURN_RAD = 0.55  # of the final change of aim
_HORIZON_S = 6.0
_BISECTION_COUNT = 12  # resolves the horizon to 1.5 ms


class Arrival(NamedTuple):
    """The ball's state when it reaches a point on its path."""

    time: float  # s from now; infinite if the ball stops earlier
    speed: float  # m/s, horizontal
    hop_height: float  # m: the apex of its current hop, or 0 if it rolls


@kernel
def _predict_arrival(ball: BallState, model: BallModel, distance: float) -> tuple[float, float, float]:
    """Return the fields of the `Arrival` after `distance` metres. The distance grows with the time."""
    early, late = 0.0, _HORIZON_S
    speed = hop_height = 0.0
    for _ in range(_BISECTION_COUNT):
        time = (early + late) / 2
        x, y, z, vx, vy, vz, _, _ = predict_ball_state(ball, model, time)
        speed, hop_height = math.hypot(vx, vy), compute_hop_height(z, vz)
        early, late = (time, late) if math.hypot(x - ball.x, y - ball.y) < distance else (early, time)
    return late if late < _HORIZON_S else math.inf, speed, hop_height


_predict_arrival_directly = get_entry_point(_predict_arrival)


def predict_arrival(ball: Ball, point: Vec) -> Arrival:
    """Return the state in which a flat or chipped `ball` reaches `point` on its path."""
    return Arrival(*_predict_arrival_directly(ball.state, ball.model, ball.position.distance_to(point)))


def is_one_touch_possible(ball: Ball, point: Vec, target: Vec, max_deflection: float) -> bool:
    """Return whether `ball` arrives low at `point`, from within `max_deflection` rad of `target`."""
    deflection = wrap_angle(point.angle_to(target) - ball.velocity.angle - math.pi)
    return (
        abs(deflection) < max_deflection and predict_arrival(ball, point).hop_height < MAX_ONE_TOUCH_HEIGHT_M
    )


def revise_aim(situation: Situation, option: BallAction, point: Vec, delay: float) -> BallAction | None:
    """Return the one-touch `option` from `point` with its final aim, or None if it is not a shot.

    A keeper moves toward the aim that the shooter's heading shows, so the aim is changed once, and late.
    """
    if option.is_aim_final:
        return option
    if option.action_type is not ActionType.SHOT:
        return None
    limits = AimLimits(
        point.angle_to(option.target),
        MAX_LATE_TURN_RAD,
        situation.ball.velocity.angle + math.pi,
        MAX_ONE_TOUCH_SHOT_ANGLE_RAD,
    )
    aim = find_aim(situation, point, delay, limits)
    return aim and replace(option, target=aim.target, is_aim_final=True)


def create_running_shot(situation: Situation, robot: Robot, point: Vec, delay: float) -> BallAction | None:
    """Return the shot of `robot` that runs from `point` toward the ball, which arrives in `delay` seconds.

    Return None if the run is obstructed or unnecessary.
    """
    ball, field = situation.ball, situation.field
    origin = point - ball.velocity.with_length(RUN_LENGTH_M)
    if (
        point.x < 0
        or not robot.can_kick
        or ball.position.distance_to(point) < 2 * RUN_LENGTH_M
        or field.get_distance_to_their_area(origin) < RUN_AREA_MARGIN_M
        or not is_one_touch_possible(ball, origin, field.their_goal, MAX_ONE_TOUCH_SHOT_ANGLE_RAD)
    ):
        return None
    if not RUN_CLEARANCE_M < situation.compute_opponent_clearance(point, origin) < MARKER_RANGE_M:
        return None
    action = shot(situation, origin, robot.heading, delay)
    action.running_origin = origin
    return action if is_one_touch_possible(ball, origin, action.target, MAX_RUNNING_DEFLECTION_RAD) else None
