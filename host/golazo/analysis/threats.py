"""The possible origins of the opponents' next shot."""

from dataclasses import dataclass

from golazo import draw
from golazo.analysis.interception import HORIZON_S
from golazo.analysis.kernel_math import compute_length
from golazo.analysis.shadows import (
    Cone,
    compute_opening_angle,
)
from golazo.analysis.situation import MAX_RECEIVE_OFFSET_M, Situation
from golazo.model.arrays import Table
from golazo.model.geometry import Vec
from golazo.model.jit import kernel
from golazo.model.snapshot import ID, VX, VY, X, Y
from golazo.model.vector_math import clamp

# Of a marked opponent's motion. At 0.4 s a marker overshoots, and covers half as much of the goal.
PREDICTION_TIME_S = 0.15
BALL_PREDICTION_TIME_S, RECEIVER_PREDICTION_TIME_S = 0.2, 0.4
SAFE_LEAD_S = 0.5  # with a smaller lead, the attacker covers the opponent at the ball, not a marker
# The ball counts as an opponent's pass above this speed, if our lead is below this time.
MIN_OPPONENT_PASS_SPEED_M_S, MAX_CONTESTED_LEAD_S = 1.0, 0.2
BALL_FIELD_MARGIN_M, ROBOT_FIELD_MARGIN_M = 0.05, 0.1  # keep predicted positions in front of the goal line
MIN_GOAL_DISTANCE_M = 1.0  # bounds the proximity term of the danger
THREAT_CIRCLE_RADIUS_M, THREAT_CIRCLE_RAD_PER_M = 0.1, 4  # the drawn circle grows with the danger


@dataclass(slots=True)
class Threat:
    """An opponent that could receive a pass, at its predicted position."""

    robot_id: int
    position: Vec
    danger: float  # rad: the opening angle of our goal from `position`, plus a proximity term


def predict_shot_origin(situation: Situation) -> Vec:
    """Return the predicted position of the ball at the opponents' next kick."""
    opponent, interception = situation.their_interception
    if (
        opponent
        and interception.is_in_time
        and situation.ball.speed > MIN_OPPONENT_PASS_SPEED_M_S
        and situation.lead < MAX_CONTESTED_LEAD_S
    ):
        return predict_reception_point(situation)
    return situation.field.clamp(
        situation.ball.predict_position(BALL_PREDICTION_TIME_S), -BALL_FIELD_MARGIN_M
    )


def predict_reception_point(situation: Situation) -> Vec:
    """Return where the first opponent takes the ball. One that is on the ball's path waits for it there."""
    (opponent, interception), ball = situation.their_interception, situation.ball
    if opponent is None or not situation.is_ball_moving_toward(opponent.position, MAX_RECEIVE_OFFSET_M):
        return interception.point
    dribbler = opponent.position + Vec.polar(opponent.heading, situation.contact_distance)
    lookahead = min(RECEIVER_PREDICTION_TIME_S, interception.time)
    path_end = ball.predict_position(HORIZON_S)
    return (dribbler + opponent.velocity * lookahead).project_onto_segment(ball.position, path_end)


@kernel
def _rate_threats(
    opponents: Table, half_length: float, half_width: float, goal_width: float
) -> list[tuple[int, float, float, float]]:
    """Return the id, the predicted x and y, and the danger of each of `opponents`."""
    max_x, max_y, post_y = (
        half_length - ROBOT_FIELD_MARGIN_M,
        half_width - ROBOT_FIELD_MARGIN_M,
        goal_width / 2,
    )
    threats = []
    for row in range(len(opponents)):
        x = clamp(opponents[row, X] + opponents[row, VX] * PREDICTION_TIME_S, -max_x, max_x)
        y = clamp(opponents[row, Y] + opponents[row, VY] * PREDICTION_TIME_S, -max_y, max_y)
        goal_angle = compute_opening_angle(Cone(x, y, -half_length, post_y, -half_length, -post_y))
        proximity = post_y / max(compute_length(x + half_length, y), MIN_GOAL_DISTANCE_M)
        threats.append((int(opponents[row, ID]), x, y, goal_angle + proximity))
    return threats


def find_threats(situation: Situation) -> list[Threat]:
    """Return the opponents that could receive a pass, sorted by descending `danger`."""
    field, ball_opponent = situation.field, situation.their_interception[0]
    covered_id = ball_opponent.id if ball_opponent and situation.lead < SAFE_LEAD_S else None
    rows = _rate_threats(situation.world.their_table, field.half_length, field.half_width, field.goal_width)
    excluded_ids = situation.game.their_keeper, covered_id
    threats = [
        Threat(robot_id, Vec(x, y), danger) for robot_id, x, y, danger in rows if robot_id not in excluded_ids
    ]
    threats.sort(key=lambda threat: -threat.danger)
    if draw.enabled():
        for threat in threats:
            radius = THREAT_CIRCLE_RADIUS_M + threat.danger / THREAT_CIRCLE_RAD_PER_M
            draw.circle("defense.threats", threat.position, radius, draw.ORANGE)
    return threats
