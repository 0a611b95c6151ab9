"""Ball placement: away from a wall, by a pass over a long distance, and then by dribbling or pushing."""

import math

from golazo.analysis.options import ActionType, BallAction, pass_to
from golazo.analysis.situation import Situation
from golazo.model.ball_motion import compute_kick_speed
from golazo.model.game import Phase
from golazo.model.geometry import ZERO, Vec, wrap_angle
from golazo.model.rules import PLACEMENT_TOLERANCE_M, ROBOT_RADIUS_M, STOP_BALL_DISTANCE_M
from golazo.model.world import Robot
from golazo.motion.order import Order
from golazo.skills.approach import approach_ball, fetch, fetch_slowly, wait_behind_ball
from golazo.skills.carry import carry, turn_with_ball
from golazo.skills.go_to import go_to, stay
from golazo.skills.kick import kick
from golazo.skills.receive import is_ball_incoming, receive

MIN_PASS_DISTANCE_M = 2.0  # over a shorter distance, dribbling is faster
PASS_ARRIVAL_SPEED_M_S = 2.6  # at a receiver with a dribbler
NO_DRIBBLER_ARRIVAL_SPEED_M_S = 1.4  # which a robot without a dribbler stops almost completely
ARRIVAL_TOLERANCE_M = 0.08  # from the target
RELEASE_TIME_S = 0.35  # for the ball to lose the dribbler's backspin
OCCLUSION_TIMEOUT_S = 2.0  # without a detection, after which the placer moves away from the ball
RUN_UP_CLEARANCE_M = 0.28  # that a robot needs between ball and wall
MIN_WALL_CLEARANCE_M = ROBOT_RADIUS_M + 0.03  # from a wall, at which a robot can still drive along it
WALL_KICK_SPEED_M_S = 2.5  # of a kick that rebounds from a wall
WALL_KICK_TOLERANCE_RAD = 0.15  # wide, since the rebound has no exact target
REST_HORIZON_S = 5.0  # after which a rolling ball is taken to be at rest
PLACEMENT_MARGIN_M = 0.02  # inside the rules' tolerance, for measurement error
MAX_PLACED_SPEED_M_S = 0.15  # a slower ball counts as placed
DIRECT_CARRY_RANGE_M = 0.5  # from the target, within which the robot carries without turning
MAX_CARRY_HEADING_ERROR_RAD = 0.5  # with a larger error the robot turns before it carries
PUSH_HEADING_TOLERANCE_RAD = 0.05  # small, since a pushed ball follows the heading
PUSH_RANGE_M = 0.3  # from the ball, within which the push speed is limited
MAX_PUSH_SPEED_M_S = 0.8  # at any distance from the target
PUSH_SPEED_FRACTION = 0.75  # of the speed at which the ball would roll to the target
WALL_PULL_DISTANCE_M = 0.5  # from the ball to the target of a pull, away from the wall
WALL_PULL_SPEED_M_S = 0.5  # in reverse, at which a dribbler retains the ball
MIN_CORNER_COMPONENT = 0.3  # in a corner, both components of the wall direction exceed this
CORNER_KICK_SLOPE = 0.3  # the tangent of the kick's angle to the wall direction in a corner; 1 elsewhere
RETREAT_MARGIN_M = 0.15  # added to the distance that the robot must keep from a placed ball
SEPARATION_GAP_M = 0.04  # from dribbler to ball, below which ball avoidance is off
RETREAT_ACCELERATION_M_S2 = 1.5  # low, so that the ball is not disturbed
RETREAT_BALL_CLEARANCE_M = 0.02  # from hull to ball, once they have separated


class Placer:
    """The tactic that moves the ball to `target`. The play sets `receiver` to enable a pass."""

    def __init__(self, target: Vec) -> None:
        self.target = target
        self.receiver: Robot | None = None
        self._arrived_at: float | None = None

    def __call__(self, situation: Situation, robot: Robot) -> Order:
        order = self._compute_order(situation, robot)
        order.takes_restart = True
        return order

    def _compute_order(self, situation: Situation, robot: Robot) -> Order:
        ball = situation.ball
        distance = ball.predict_position(0.0 if robot.has_ball else REST_HORIZON_S).distance_to(self.target)
        if distance > PLACEMENT_TOLERANCE_M - PLACEMENT_MARGIN_M:
            self._arrived_at = None
        elif (
            self._arrived_at is None
            and ball.speed < MAX_PLACED_SPEED_M_S
            and (distance < ARRIVAL_TOLERANCE_M or not robot.has_ball)
        ):
            self._arrived_at = situation.time
        if self._arrived_at is not None:
            is_releasing = situation.time - self._arrived_at < RELEASE_TIME_S
            return stay(robot) if is_releasing else _retreat_from_ball(situation, robot)
        if ball.unseen > OCCLUSION_TIMEOUT_S and not robot.has_ball:  # the robot occludes the ball
            return go_to(situation, ball.position.toward(ZERO, STOP_BALL_DISTANCE_M))
        if not robot.has_ball and is_ball_incoming(situation, robot):
            return receive(situation, robot, self.target if robot is self.receiver else None)
        if wall_direction := _find_blocking_wall(situation, ball.position.angle_to(self.target)):
            return self._move_ball_off_wall(situation, robot, wall_direction)
        if self.receiver and distance > MIN_PASS_DISTANCE_M:
            return self._pass_ball(situation, robot, self.receiver)
        if situation.settings.robot.has_dribbler:
            return self._carry_ball(situation, robot)
        return self._push_ball(situation, robot)

    def _pass_ball(self, situation: Situation, robot: Robot, receiver: Robot) -> Order:
        """Pass to the target as soon as `receiver` can be there before the ball."""
        ball = situation.ball.position
        option = pass_to(situation, ball, self.target, receiver.id)
        arrival_speed = (
            PASS_ARRIVAL_SPEED_M_S if situation.settings.robot.has_dribbler else NO_DRIBBLER_ARRIVAL_SPEED_M_S
        )
        speed = compute_kick_speed(ball.distance_to(self.target), arrival_speed, situation.ball.model)
        option.speed = min(speed, situation.shot_parameters.speed)
        if situation.travel_time(receiver, self.target) > ball.distance_to(self.target) / speed:
            return wait_behind_ball(situation, ball.angle_to(self.target))
        return kick(situation, robot, option)

    def _carry_ball(self, situation: Situation, robot: Robot) -> Order:
        ball = situation.ball.position
        is_near = ball.distance_to(self.target) < DIRECT_CARRY_RANGE_M
        direction = ball.angle_to(self.target)
        if not robot.has_ball:
            return fetch(situation, robot, None if is_near else direction)
        if not is_near and abs(wrap_angle(direction - robot.heading)) > MAX_CARRY_HEADING_ERROR_RAD:
            return turn_with_ball(situation, robot, direction)
        return carry(situation, self.target, robot.heading if is_near else direction)

    def _push_ball(self, situation: Situation, robot: Robot) -> Order:
        """Push the ball slowly enough that rolling friction stops it on the target."""
        ball = situation.ball
        direction, distance = ball.position.angle_to(self.target), ball.position.distance_to(self.target)
        if ball.predict_position(REST_HORIZON_S).distance_to(self.target) < ARRIVAL_TOLERANCE_M:
            return stay(robot)
        order = approach_ball(situation, robot, direction, heading_tolerance=PUSH_HEADING_TOLERANCE_RAD)
        if robot.position.distance_to(ball.position) < PUSH_RANGE_M and order.ball_clearance is None:
            order.max_speed = min(
                MAX_PUSH_SPEED_M_S,
                PUSH_SPEED_FRACTION * math.sqrt(2 * ball.model.roll_deceleration * distance),
            )
        return order

    def _move_ball_off_wall(self, situation: Situation, robot: Robot, wall_direction: Vec) -> Order:
        """Pull the ball away from the wall, or without a dribbler kick it obliquely against the wall."""
        ball = situation.ball.position
        if situation.settings.robot.has_dribbler:
            if robot.has_ball:
                pull_target = ball - wall_direction * WALL_PULL_DISTANCE_M
                return carry(situation, pull_target, robot.heading, speed=WALL_PULL_SPEED_M_S)
            return fetch_slowly(situation, robot, wall_direction.angle)
        tangent = Vec(-wall_direction.y, wall_direction.x)
        is_in_corner = min(abs(wall_direction.x), abs(wall_direction.y)) > MIN_CORNER_COMPONENT
        slope = CORNER_KICK_SLOPE if is_in_corner else 1.0
        kick_direction = wall_direction + tangent * math.copysign(slope, tangent.dot(self.target - ball))
        rebound = BallAction(
            ActionType.CLEARANCE,
            0.0,
            ball + kick_direction,
            WALL_KICK_SPEED_M_S,
            tolerance=WALL_KICK_TOLERANCE_RAD,
        )
        return kick(situation, robot, rebound, may_dribble=False)


def await_placement_pass(situation: Situation, target: Vec) -> Order:
    """Wait for the placer's pass with the dribbler on `target`."""
    heading = target.angle_to(situation.ball.position)
    return Order(target - Vec.polar(heading, situation.contact_distance), heading, takes_restart=True)


def _find_blocking_wall(situation: Situation, direction: float) -> Vec | None:
    """Return the unit vector to the walls or post that block a run-up in `direction`, or None."""
    ball, walls = situation.ball.position, situation.field.walls
    run_up = [
        ball - Vec.polar(direction, distance)
        for distance in (situation.contact_distance, RUN_UP_CLEARANCE_M - ROBOT_RADIUS_M)
    ]
    if all(position.distance_to_segment(*wall) > ROBOT_RADIUS_M for wall in walls for position in run_up):
        return None
    wall_offsets = [ball.project_onto_segment(*wall) - ball for wall in walls]
    near_offsets = [offset for offset in wall_offsets if offset.length < RUN_UP_CLEARANCE_M]
    if situation.settings.robot.has_dribbler:  # approach one wall head-on, if the robot fits beside the other
        blocking_offsets = [offset for offset in near_offsets if offset.length < MIN_WALL_CLEARANCE_M]
        near_offsets = blocking_offsets or near_offsets
    return sum((offset.with_length(1.0) for offset in near_offsets), ZERO).with_length(1.0)


def _retreat_from_ball(situation: Situation, robot: Robot) -> Order:
    """Move away from the placed ball, to the distance that the next referee command requires."""
    is_our_free_kick_next = situation.game.next_phase is Phase.FREE_KICK and situation.game.next_is_ours
    ball = situation.ball.position
    required_distance = 0.0 if is_our_free_kick_next else STOP_BALL_DISTANCE_M
    position = ball.toward(robot.position, ROBOT_RADIUS_M + RETREAT_MARGIN_M + required_distance)
    is_separating = robot.position.distance_to(ball) < situation.contact_distance + SEPARATION_GAP_M
    return Order(
        position,
        robot.position.angle_to(ball),
        max_acceleration=RETREAT_ACCELERATION_M_S2,
        ball_clearance=None if is_separating else RETREAT_BALL_CLEARANCE_M,
    )
