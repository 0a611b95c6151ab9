"""Predicts the positions of the robots and the ball over the planning horizon."""

from golazo.model.ball_model import BallModel, BallState
from golazo.model.ball_motion import predict_ball_state
from golazo.model.jit import subkernel
from golazo.model.rules import ROBOT_HEIGHT_M
from golazo.model.vector_math import norm
from golazo.model.world import WorldRobotArray
from golazo.motion.records import STEP_COUNT, STEP_S, ControllerState, DynamicObstacles

AIRBORNE_POSITION = 1000 + 0j  # the sentinel for a ball above robot height
_MAX_PARKED_SPEED_M_S = 0.25  # a slower robot is treated as stationary
_MAX_PARKED_DISTANCE_M = 0.05  # from a teammate to its goal
_PARKED_STEP_COUNT = 2  # a parked opponent's velocity is extrapolated for only this many steps
_MARGIN_GROWTH_M_S = 0.3  # extra margin per second without a detection
_MAX_BALL_REST_SPEED_M_S = 0.3  # a slower ball is a keep-out zone, and a faster one a dynamic obstacle


@subkernel
def append_teammate(obstacles: DynamicObstacles, state: ControllerState) -> None:
    """Append a teammate to `obstacles`, predicted as its reference position plus its planned offsets."""
    obstacle = obstacles.robots[obstacles.count]
    obstacle.velocity, obstacle.margin_m, obstacle.is_opponent = state.velocity, 0.0, False
    has_arrived = norm(state.goal - state.position) < _MAX_PARKED_DISTANCE_M
    obstacle.is_parked = has_arrived and norm(state.velocity) < _MAX_PARKED_SPEED_M_S
    position = state.position
    for column in range(STEP_COUNT + 1):
        obstacle.positions[column] = position + state.planned_offsets[column]
    obstacles.count += 1


@subkernel
def append_opponents(obstacles: DynamicObstacles, robots: WorldRobotArray, start: int, end: int) -> None:
    """Append `robots[start:end]` at constant velocity, with a margin that grows while one is unseen."""
    for row in range(start, end):
        obstacle = obstacles.robots[obstacles.count]
        position, velocity = robots[row].position, robots[row].velocity
        is_parked = norm(velocity) < _MAX_PARKED_SPEED_M_S
        obstacle.velocity, obstacle.is_opponent, obstacle.is_parked = velocity, True, is_parked
        obstacle.margin_m = _MARGIN_GROWTH_M_S * robots[row].unseen
        last_moving_column = _PARKED_STEP_COUNT if is_parked else STEP_COUNT
        for column in range(STEP_COUNT + 1):
            obstacle.positions[column] = position + velocity * (min(column, last_moving_column) * STEP_S)
        obstacles.count += 1


@subkernel
def predict_ball(obstacles: DynamicObstacles, ball: BallState, model: BallModel) -> None:
    """Write the predicted positions of `ball` into `obstacles`."""
    obstacles.ball_velocity = complex(ball.vx, ball.vy)
    speed = norm(obstacles.ball_velocity)
    obstacles.is_ball_at_rest = ball.z < ROBOT_HEIGHT_M and speed < _MAX_BALL_REST_SPEED_M_S
    for column in range(1 if obstacles.is_ball_at_rest else STEP_COUNT + 1):
        x, y, z = predict_ball_state(ball, model, column * STEP_S)[:3]
        obstacles.ball_positions[column] = complex(x, y) if z < ROBOT_HEIGHT_M else AIRBORNE_POSITION
