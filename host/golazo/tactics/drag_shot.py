"""The drag shot: the robot weaves toward their defense area with the ball, and shoots when a gap opens.

Defenders follow each reversal with a delay, and none fits between the area and a robot on its edge.
"""

import math

from golazo.analysis.aim import AimLimits, find_aim
from golazo.analysis.area_edge import EDGE_GAP_M, move_outside_area_edge
from golazo.analysis.options import BallAction
from golazo.analysis.situation import Situation
from golazo.model.geometry import Vec
from golazo.model.rules import CRASH_SPEED_M_S, ROBOT_RADIUS_M
from golazo.model.world import Robot
from golazo.motion.order import Order
from golazo.skills.kick import KICK_LEAD_TIME_S, arm_kicker, compute_kick_heading

# From the start of the carry, across and along the line to their goal. Together they stay below its limit.
WEAVE_AMPLITUDE_M, ADVANCE_DISTANCE_M = 0.4, 0.55
TARGET_LEAD_M = 0.8  # across the line to their goal, far enough to request full acceleration
MAX_SPEED_M_S = CRASH_SPEED_M_S - 0.05  # for a faster robot, the planner detours around its marker
GRIP_FRACTION = 0.8  # of `robot.dribbler_acceleration`; the remainder is for turning
REVERSAL_DELAY_S = 0.05  # added to the braking time
MIN_GOAL_LINE_DISTANCE_M = 0.8  # nearer to it, the goal is too narrow
OBSTRUCTION_RANGE_M = 0.2  # ahead of the robot, within which an opponent causes a reversal
AIM_LEAD_S, HEADING_LEAD_S = 0.08, 0.13  # the delays until a kick, and of the heading controller
AIM_TOLERANCE_RAD = 0.03
POST_CLEARANCE_M = 0.1
# The `Aim.margin` that triggers the kick, and its decrease with the duration of the carry.
REQUIRED_MARGIN_M, MARGIN_DECAY_M_S = 0.35, 0.12
# The weights with which the first direction is selected, relative to a metre of clearance.
MOMENTUM_WEIGHT_S, CENTRALITY_WEIGHT, SUFFICIENT_CLEARANCE_M = 0.06, 0.06, 0.3


class DragShot:
    """Executes one drag shot with a robot that has the ball. `start` is where its carry began."""

    def __init__(self, situation: Situation, robot: Robot, start: Vec) -> None:
        self._start = start
        self._aim_direction = robot.position.angle_to(situation.field.their_goal)
        left = Vec.polar(self._aim_direction + math.pi / 2)
        self._side = max(-1, 1, key=lambda side: _rate_run(situation, robot, left * side))

    def compute_order(self, situation: Situation, robot: Robot, option: BallAction) -> Order:
        """Return the order for this frame, and set `option.target` to the current aim."""
        goal, settings = situation.field.their_goal, situation.settings
        acceleration = min(
            settings.motion.acceleration * settings.motion.sprint_factor,
            GRIP_FRACTION * settings.robot.dribbler_acceleration,
        )
        forward = (goal - robot.position).with_length(1.0)
        left = Vec(-forward.y, forward.x)
        if self._is_reversal_due(situation, robot, left * self._side, acceleration):
            self._side = -self._side
        run = left * self._side
        ball = robot.position + Vec.polar(robot.heading, situation.contact_distance)
        origin = ball + robot.velocity * AIM_LEAD_S
        aim = find_aim(situation, origin, AIM_LEAD_S, AimLimits(self._aim_direction, math.pi))
        option.target = aim.target if aim else goal
        self._aim_direction = origin.angle_to(option.target)
        heading = compute_kick_heading(
            (ball + robot.velocity * HEADING_LEAD_S).angle_to(option.target),
            option.speed,
            robot.velocity + run * (acceleration * HEADING_LEAD_S),
        )
        advance = (
            self._start.distance_to(goal) - robot.position.distance_to(goal) + situation.contact_distance
        )
        target = robot.position + run * TARGET_LEAD_M + forward * (ADVANCE_DISTANCE_M - advance)
        target = move_outside_area_edge(situation.field, target)
        order = Order(
            target,
            heading,
            max_speed=MAX_SPEED_M_S,
            max_acceleration=acceleration,
            ball_clearance=None,
            contests=True,
            dribble=1.0,
        )
        if _is_shot_open(situation, robot, ball, option.speed):
            arm_kicker(situation, order, robot, option)
        return order

    def _is_reversal_due(self, situation: Situation, robot: Robot, run: Vec, acceleration: float) -> bool:
        """Return whether `robot` must stop moving along the unit vector `run`."""
        field = situation.field
        stop = robot.predict_stop(acceleration) + robot.velocity * REVERSAL_DELAY_S
        is_at_limit = (
            (stop - self._start).dot(run) > WEAVE_AMPLITUDE_M
            or field.get_distance_to_their_area(stop) < EDGE_GAP_M / 2
            or stop.x > field.half_length - MIN_GOAL_LINE_DISTANCE_M
        )
        if is_at_limit and robot.velocity.dot(run) > 0:
            return True
        if (stop - self._start).dot(run) < 0:  # it is returning, and a reversal would lengthen the carry
            return False
        ahead, behind = (
            _compute_clearance(situation, robot, run * sign, OBSTRUCTION_RANGE_M) for sign in (1, -1)
        )
        return ahead < 2 * ROBOT_RADIUS_M < behind


def _is_shot_open(situation: Situation, robot: Robot, ball: Vec, speed: float) -> bool:
    """Return whether a kick in this frame, at `speed` (m/s), passes the opponents and the posts."""
    forward = Vec.polar(robot.heading + robot.spin * KICK_LEAD_TIME_S)
    lateral_speed = forward.cross(robot.velocity) + robot.spin * situation.contact_distance
    direction = forward.angle + math.atan2(lateral_speed, speed)
    aim = find_aim(situation, ball, 0.0, AimLimits(direction, AIM_TOLERANCE_RAD))
    return (
        aim is not None
        and abs(aim.target.y) < situation.field.goal_width / 2 - POST_CLEARANCE_M
        and aim.margin > REQUIRED_MARGIN_M - MARGIN_DECAY_M_S * situation.blackboard.carry_duration
    )


def _compute_clearance(situation: Situation, robot: Robot, run: Vec, length: float) -> float:
    """Return the metres from the nearest opponent to a run of `length` along the unit vector `run`."""
    return situation.compute_opponent_clearance(
        robot.position + run * ROBOT_RADIUS_M, robot.position + run * length
    )


def _rate_run(situation: Situation, robot: Robot, run: Vec) -> float:
    clearance = min(SUFFICIENT_CLEARANCE_M, _compute_clearance(situation, robot, run, WEAVE_AMPLITUDE_M))
    end = robot.position + run * WEAVE_AMPLITUDE_M
    return clearance + MOMENTUM_WEIGHT_S * robot.velocity.dot(run) - CENTRALITY_WEIGHT * abs(end.y)
