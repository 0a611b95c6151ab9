"""Ball actions, and the RobôCIn paper's selection between a pass and a kick."""

import math
from dataclasses import dataclass, field
from enum import Enum, auto

from golazo.analysis import passes
from golazo.analysis.adaptation import PassKind
from golazo.analysis.pass_targets import generate_pass_targets
from golazo.analysis.passes import (
    RECEIVER_ID,
    PassParameters,
    compute_position_value,
    compute_pressure_factor,
    rate_passes,
)
from golazo.analysis.sectors import LINE_MARGIN_M
from golazo.analysis.shots import rate_shot
from golazo.analysis.situation import Situation
from golazo.model.arrays import FloatArray, Table
from golazo.model.ball_motion import compute_chip_speed, compute_kick_speed
from golazo.model.geometry import Vec, clamp, wrap_angle
from golazo.model.outcome_features import Features
from golazo.model.snapshot import VX, VY, X, Y
from golazo.model.world import Robot

SCORE_HYSTERESIS_RATIO = 1.5  # the factor by which another action must exceed the current one
MIN_NORMALIZING_SCORE = 1e-9  # prevents division by zero
MIN_AIM_TOLERANCE_RAD, MAX_AIM_TOLERANCE_RAD = 0.02, 0.05  # of shots and passes: aiming time against accuracy

REBOUND_PROBABILITY = 0.35  # that a saved or blocked shot returns to us, as a loose ball or a corner
GAP_TO_TOLERANCE_RATIO = 6  # a shot is aimed within the middle third of its gap

ONE_TOUCH_SPEED_GAIN = 1.15  # on a pass that will be shot with one touch, above these three factors:
MIN_ONE_TOUCH_TURN, MIN_ONE_TOUCH_SHOT, MIN_ONE_TOUCH_RECEPTION = 0.9, 0.25, 0.9
RETURN_PASS_DISCOUNT = 0.6  # factor on a pass back to the last passer, which only gives their defence time
PASS_TOLERANCE_M = 0.1  # the lateral error that a receiver easily corrects
MIN_PASS_DISTANCE_M = 0.1  # keeps the speed and the tolerance defined for a target at the origin

CLEARANCE_AREA_MARGIN_M = 0.5  # so that the ball stops before their defense area
MIN_CLEARANCE_PROGRESS_M = 1.0  # along x; a target with less progress is not used
CLEARANCE_BLOCK_DISTANCE_M = 0.3  # an opponent this close to the ball's line requires a chip
CLEARANCE_HOP_FRACTION = 0.4  # of the distance; the ball bounces and rolls the remainder
CLEARANCE_ARRIVAL_SPEED_M_S = 0.3  # so that the ball stops near the target
CLEARANCE_RECOVERY_PROBABILITY = 0.2  # we recover one loose ball in five
CLEARANCE_TOLERANCE_RAD = 0.15  # wide, because an early kick matters more than its accuracy


class ActionType(Enum):
    """The purpose of a kick."""

    SHOT = auto()
    PASS = auto()
    CLEARANCE = auto()
    DRIBBLE = auto()
    DRAG_SHOT = auto()  # its robot first takes the ball, and then finds its own target


@dataclass(slots=True)
class BallAction:
    """A rated kick. The last three attributes are also drawn, to explain the selection.

    Attributes:
        action_type: The purpose of the kick.
        score: Approximately the probability that a goal results.
        target: The aim point, in metres.
        speed: Kick speed, in m/s.
        tolerance: Acceptable heading error to either side of `target`, in radians.
        chip: True for a chip kick, False for a flat kick.
        receiver: ID of the robot that receives a pass, or None.
        running_origin: For a one-touch shot on the move, the point where the robot meets the ball.
        is_aim_final: True once a one-touch shot has made its late change of `target`.
        pass_kind: For a pass with the factor `probability`, the estimate that its outcome adapts.
        factors: The components of `score`, by name.
        features: The inputs of the fitted models, from which `golazo train` refits them.
        candidates: All evaluated targets of a pass, and their scores relative to the best.
        alternatives: The actions that were not selected.
    """

    action_type: ActionType
    score: float
    target: Vec
    speed: float
    tolerance: float
    chip: bool = False
    receiver: int | None = None
    running_origin: Vec | None = None
    is_aim_final: bool = False
    pass_kind: PassKind | None = None
    factors: dict[str, float] = field(default_factory=dict)
    features: list[Features] = field(default_factory=list)
    candidates: tuple[Table, FloatArray] | None = None
    alternatives: tuple[BallAction, ...] = ()


def shot(situation: Situation, origin: Vec, heading: float, delay: float = 0.0) -> BallAction:
    """Create a rated shot at the best gap in their goal.

    Args:
        situation: The current frame.
        origin: The position of the ball at the kick, in metres.
        heading: The current heading of the kicker, in radians.
        delay: Seconds until the ball is at `origin`. If it is not 0, the opponents are extrapolated.

    Returns:
        The shot, with the factors `chance` and `pressure`.
    """
    opponents, shot_parameters = situation.world.their_table, situation.shot_parameters
    if delay:
        opponents = opponents.copy()
        opponents[:, X : Y + 1] += opponents[:, VX : VY + 1] * min(delay, passes.OPPONENT_PREDICTION_TIME_S)
    target = situation.field.their_goal
    turn_time = abs(wrap_angle(origin.angle_to(target) - heading)) / passes.TURN_RATE_RAD_S
    anticipation_time = max(turn_time, delay) / 2
    goal_probability, direction, gap = rate_shot(
        origin.x, origin.y, heading, opponents, shot_parameters, situation.ball.model, anticipation_time
    )
    if gap > 0:
        target = Vec(target.x, origin.y + (target.x - origin.x) * math.tan(direction))
    pressure = compute_pressure_factor(origin.x, origin.y, heading, direction, opponents)
    rebound_value = 0.0
    if goal_probability > 0:
        rebound_value = REBOUND_PROBABILITY * compute_position_value(origin.x, origin.y, shot_parameters)
    score = (goal_probability + rebound_value) * pressure
    tolerance = clamp(gap / GAP_TO_TOLERANCE_RATIO, MIN_AIM_TOLERANCE_RAD, MAX_AIM_TOLERANCE_RAD)
    factors = {"chance": goal_probability, "pressure": pressure}
    return BallAction(ActionType.SHOT, score, target, shot_parameters.speed, tolerance, factors=factors)


@dataclass(slots=True)
class PassCandidates:
    """All rated passes of one robot."""

    passer: PassParameters
    targets: Table  # columns TARGET_X, TARGET_Y, RECEIVER_TIME and RECEIVER_ID
    ratings: Table  # the result of `rate_passes`
    has_current_pass: bool  # True if the last row is the pass that is currently selected

    def select_best(self, situation: Situation) -> BallAction:
        """Return the pass with the highest score."""
        scores = self.ratings[:, passes.SCORE]
        best_index = int(scores.argmax())
        x, y, _, receiver_id = self.targets[best_index].tolist()
        rating = self.ratings[best_index].tolist()
        origin = Vec(self.passer.x, self.passer.y)
        action = pass_to(situation, origin, Vec(x, y), int(receiver_id), chip=bool(rating[passes.IS_CHIP]))
        action.score = rating[passes.SCORE]
        action.factors = dict(zip(passes.FACTOR_NAMES, rating, strict=False))
        action.candidates = self.targets[:, :2], scores.clip(0) / max(action.score, MIN_NORMALIZING_SCORE)
        return action


def generate_pass_candidates(
    situation: Situation, robot: Robot, origin: Vec, current_action: BallAction | None
) -> PassCandidates | None:
    """Rate passes to and around each teammate with a working kicker. Return None if there is no target."""
    field, world = situation.field, situation.world
    receivers = {
        teammate.id: teammate
        for teammate in situation.field_players
        if teammate is not robot and teammate.is_kicker_functional
    }
    teammates = world.our_table.compress([robot_id in receivers for robot_id in world.our_ids], axis=0)
    targets = generate_pass_targets(
        teammates, situation.limits, field.half_length, field.half_width, field.area_corner
    )
    receiver = None
    if current_action and current_action.receiver is not None:
        receiver = receivers.get(current_action.receiver)
    if current_action and receiver:
        target = current_action.target
        targets[-1] = target.x, target.y, situation.travel_time(receiver, target), receiver.id
    else:
        targets = targets[:-1]
    if not len(targets):
        return None
    passer = create_pass_parameters(situation, origin, robot.heading)
    ratings = rate_passes(passer, targets, world.their_table, situation.shot_parameters, situation.ball.model)
    return PassCandidates(passer, targets, ratings, has_current_pass=receiver is not None)


def select_best_pass(
    situation: Situation, robot: Robot, origin: Vec, current_action: BallAction | None
) -> BallAction | None:
    """Return the best pass by the seven factors, with hysteresis for `current_action`, or None."""
    candidates = generate_pass_candidates(situation, robot, origin, current_action)
    if candidates is None:
        return None
    if situation.blackboard.last_passer_id is not None:
        is_return_pass = candidates.targets[:, RECEIVER_ID] == situation.blackboard.last_passer_id
        candidates.ratings[is_return_pass, passes.SCORE] *= RETURN_PASS_DISCOUNT
    if candidates.has_current_pass:
        candidates.ratings[-1, passes.SCORE] *= SCORE_HYSTERESIS_RATIO
    action = candidates.select_best(situation)
    if (
        not action.chip
        and action.factors["turn"] > MIN_ONE_TOUCH_TURN
        and action.factors["shot"] > MIN_ONE_TOUCH_SHOT
        and action.factors["reception"] > MIN_ONE_TOUCH_RECEPTION
    ):
        # A one-touch shot does not stop the ball, and a faster pass leaves the keeper less time.
        action.speed = min(situation.shot_parameters.speed, action.speed * ONE_TOUCH_SPEED_GAIN)
    return action


def pass_to(
    situation: Situation, origin: Vec, target: Vec, receiver: int | None, chip: bool = False
) -> BallAction:
    """Create an unrated pass to a given target.

    Args:
        situation: The current frame.
        origin: The position of the ball at the kick, in metres.
        target: The end point of the pass, in metres.
        receiver: ID of the receiving robot, or None.
        chip: True for a chip kick, False for a flat kick.

    Returns:
        The pass, with a `score` of 0.
    """
    distance = max(origin.distance_to(target), MIN_PASS_DISTANCE_M)
    if chip:
        speed = compute_chip_speed(passes.compute_hop_length(distance, situation.ball.model))
    else:
        speed = compute_kick_speed(
            distance, situation.settings.strategy.pass_arrival_speed, situation.ball.model
        )
    speed = min(speed, situation.shot_parameters.speed)
    tolerance = clamp(PASS_TOLERANCE_M / distance, MIN_AIM_TOLERANCE_RAD, MAX_AIM_TOLERANCE_RAD)
    return BallAction(ActionType.PASS, 0.0, target, speed, tolerance, chip, receiver)


def clearance(situation: Situation, origin: Vec, heading: float) -> BallAction:
    """Create the fallback action: a forward kick that stops before their defense area.

    Args:
        situation: The current frame.
        origin: The position of the ball at the kick, in metres.
        heading: The current heading of the kicker, in radians.

    Returns:
        The rated clearance. It is a chip if an opponent blocks its line and our robots have a chipper.
    """
    field, shot_parameters = situation.field, situation.shot_parameters
    target = Vec(field.half_length - field.defense_depth - CLEARANCE_AREA_MARGIN_M, origin.y / 2)
    heading_target = origin + Vec.polar(heading, origin.distance_to(target))
    is_forward = heading_target.x > origin.x + MIN_CLEARANCE_PROGRESS_M
    if is_forward and field.contains(heading_target, -LINE_MARGIN_M):
        target = heading_target
    if origin.x > target.x - MIN_CLEARANCE_PROGRESS_M:
        target = Vec(target.x, -math.copysign(field.defense_width / 2, origin.y))
    distance, direction = origin.distance_to(target), origin.angle_to(target)
    is_blocked = situation.compute_opponent_clearance(origin, target) < CLEARANCE_BLOCK_DISTANCE_M
    is_chip = is_blocked and situation.settings.robot.has_chipper
    if is_chip:
        speed = compute_chip_speed(min(passes.MAX_HOP_LENGTH_M, CLEARANCE_HOP_FRACTION * distance))
    else:
        speed = compute_kick_speed(distance, CLEARANCE_ARRIVAL_SPEED_M_S, situation.ball.model)
    value = CLEARANCE_RECOVERY_PROBABILITY * compute_position_value(target.x, target.y, shot_parameters)
    pressure = compute_pressure_factor(origin.x, origin.y, heading, direction, situation.world.their_table)
    speed, factors = min(speed, shot_parameters.speed), {"pressure": pressure}
    return BallAction(
        ActionType.CLEARANCE,
        value * pressure,
        target,
        speed,
        CLEARANCE_TOLERANCE_RAD,
        is_chip,
        factors=factors,
    )


def choose(situation: Situation, robot: Robot, origin: Vec, current_action: BallAction | None) -> BallAction:
    """Select a shot, a pass or a clearance by the method of the RobôCIn paper.

    Args:
        situation: The current frame.
        robot: Our robot that will kick.
        origin: The position of the ball at the kick, in metres.
        current_action: The previous selection, which gets a hysteresis bonus, or None.

    Returns:
        The action with the highest score.
    """
    actions = [shot(situation, origin, robot.heading), clearance(situation, origin, robot.heading)]
    for action in actions:
        if current_action and current_action.action_type is action.action_type:
            action.score *= SCORE_HYSTERESIS_RATIO
    if best_pass := select_best_pass(situation, robot, origin, current_action):
        actions.append(best_pass)
    return select_best_action(actions)


def select_best_action(actions: list[BallAction]) -> BallAction:
    """Return the action with the highest score, and store the other `actions` as its `alternatives`."""
    best_action = max(actions, key=lambda action: action.score)
    best_action.alternatives = tuple(action for action in actions if action is not best_action)
    return best_action


def create_pass_parameters(situation: Situation, origin: Vec, heading: float) -> PassParameters:
    """Return the kernel parameters of a passer at `origin` with `heading` in radians."""
    chip_reliability = passes.CHIP_RELIABILITY * situation.settings.robot.has_chipper
    arrival_speed, max_speed = situation.settings.strategy.pass_arrival_speed, situation.shot_parameters.speed
    return PassParameters(
        float(origin.x), float(origin.y), float(heading), arrival_speed, max_speed, chip_reliability
    )
