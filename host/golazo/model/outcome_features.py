"""The inputs of the logistic models that predict the outcome of a kick. `golazo train` fits their weights."""

from typing import NamedTuple


class ShotFeatures(NamedTuple):
    """The inputs for the probability that a shot scores."""

    chance: float  # the paper's estimate, from the opponents' shadows on the goal
    static_gap: float  # probability of hitting the widest gap between opponents that do not move
    reactive_gap: float  # the same, between opponents that start to move at the kick
    goal_angle: float  # rad
    distance: float  # m
    blocker_clearance: float  # m from the shot line to the nearest field player, up to 1
    blocker_risk: float  # from 0 to 1: whether that player reaches the line before the kick
    preparation_time: float  # s until the kick
    pressure: float  # the paper's factor
    is_one_touch: float
    is_running: float
    margin: float  # m by which the best aim passes the opponents' reach, from -1 to 0.4
    is_clear: float  # from 0 to 1: whether that margin is positive
    is_on_edge: float  # whether the kicker stands on the edge of their defense area


class DragFeatures(NamedTuple):
    """The inputs for the probability that a drag shot scores."""

    drag: float  # from 0 to 1: whether the edge of their defense area is in reach, with a wide goal behind it
    distance: float  # m to their goal
    marking: float  # from 0 to 1: how near the nearest opponent is
    preparation_time: float  # s until the robot has the ball
    carry_duration: float  # s for which it has had the ball


class PassFeatures(NamedTuple):
    """The inputs for the probability that a teammate receives a flat pass or a chip, and keeps the ball."""

    lane: float  # the paper's factors; for a chip, this is its `chip` factor
    reception: float
    space: float
    pressure: float
    block_risk: float  # from 0 to 1: whether an opponent is on the line without moving
    intercept_risk: float  # whether one can reach the line in time
    easy_intercept_risk: float  # whether one can do so with a margin
    near_intercept_risk: float  # whether one is at most slightly too late
    lateness: float  # s by which the receiver reaches the target after the ball, from -0.6
    run_time: float  # s that the receiver needs to reach the target
    flight_time: float  # s
    shortness: float  # from 0 to 1: how little time a short pass leaves the receiver
    line_proximity: float  # from 0 to 1: how near the target is to a field line or their defense area
    preparation_time: float  # s until the kick
    is_one_touch: float
    is_cross: float  # whether it passes through their defense area to a receiver on its edge
    is_to_edge: float  # whether it reaches such a receiver from outside the area
    marking: float  # from 0 to 1: how near the nearest opponent is to the target
    close_block_risk: float  # from 0 to 1: whether an opponent on the line is too near to chip over
    # Products of two inputs, since a logistic model cannot represent their interaction.
    contested_run_time: float  # `run_time` times the metres by which an opponent's reach passes the line
    deep_lane: float  # `lane` times the fraction of the opponents that are nearer to their goal
    cut_back_risk: float  # `intercept_risk` times the paper's `turn`, which is high for a pass back


class ReceptionFeatures(NamedTuple):
    """The inputs for the value of a completed pass."""

    their_goal_proximity: float  # from 0 to 1
    our_goal_proximity: float
    x_fraction: float  # of the half length
    y_fraction: float  # of the half width, without its sign
    goal_angle: float  # rad
    shot: float  # the paper's factors
    turn: float
    opponent_distance: float  # m, up to 2
    defender_fraction: float  # of the opponents, that are nearer to their goal
    finish: float  # from 0 to 1: whether a one-touch shot is possible, and beats a keeper
    unblocked_finish: float  # `finish`, unless a field player is near the shot line
    flight_time: float  # s
    is_on_edge: float  # whether the receiver stands on the edge of their defense area
    edge_finish: float  # `finish` of such a receiver
    cross: float  # from 0 to 1: whether the receiver can cross to such a teammate
    drag: float  # as in `DragFeatures`, if our dribbler allows a drag shot
    can_drag: float  # whether our dribbler allows it, which makes any possession more valuable


class LossFeatures(NamedTuple):
    """The inputs for the value of a pass or a shot that fails."""

    origin_their_goal_proximity: float
    origin_our_goal_proximity: float
    target_x_fraction: float
    preparation_time: float  # s until the kick; a shot that is far off may still be replaced by another kick
    can_drag: float  # as in `ReceptionFeatures`


type Features = ShotFeatures | DragFeatures | PassFeatures | ReceptionFeatures | LossFeatures

BIAS = "bias"  # the name of each model's constant term
# The models, in the order of the rows of a weight table. The last six give the probability of a goal soon.
MODEL_FEATURES: frozendict[str, type[Features]] = frozendict(
    shot=ShotFeatures,
    drag_shot=DragFeatures,
    flat_pass=PassFeatures,
    chip_pass=PassFeatures,
    score_after_pass=ReceptionFeatures,
    concede_after_pass=ReceptionFeatures,
    score_after_turnover=LossFeatures,
    concede_after_turnover=LossFeatures,
    score_after_miss=LossFeatures,
    concede_after_miss=LossFeatures,
)
