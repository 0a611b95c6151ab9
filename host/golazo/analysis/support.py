"""RobôCIn's support positioning: generate, filter by sector, evaluate, select with spacing."""

import math
from dataclasses import dataclass

import numpy as np

from golazo import draw
from golazo.analysis.kernel_math import compute_length
from golazo.analysis.options import MIN_NORMALIZING_SCORE, create_pass_parameters
from golazo.analysis.passes import SCORE, VALUE, PassParameters, rate_passes
from golazo.analysis.position_value import FieldLayout, compute_cross_factor, create_field_layout
from golazo.analysis.sectors import get_sector_grid
from golazo.analysis.situation import Situation
from golazo.model.arrays import FloatArray, IntArray, Table
from golazo.model.geometry import Vec
from golazo.model.jit import kernel
from golazo.model.snapshot import ID, X, Y
from golazo.model.vector_math import norm

MAX_ORIGIN_SHIFT_M = 1.2  # a larger displacement of the pass origin triggers a new selection
SELECTION_HYSTERESIS_RATIO = 1.2  # the factor by which a new point must exceed a selected one
HALF_SCORE_DISTANCE_M = 3.0  # this distance from the nearest selected point halves a score
MARKING_RANGE_M = 0.8  # an opponent this close to one of our robots counts as its marker
BLOCKED_POINT_WEIGHT = 1.0  # weights a point that no pass reaches yet: the next pass may open a lane
CROSS_WEIGHT = 0.3  # goals: about half of the crosses arrive, and six in ten of those score
MIN_POACHER_DISTANCE_M = 1.2  # a closer support only attracts a second opponent to a poacher
MIN_BALL_DISTANCE_M = 1.5  # a closer support only attracts an opponent to the ball
SHOOTING_RANGE_M = 3.5  # along x from their goal line; within it, supports keep the shot cone clear
SHOT_CONE_MARGIN_M = 0.35  # beside the cone from the ball to the goal, since our own robots cast no shadows
FORWARD_BIAS_PER_M = 1e-4  # breaks ties between points with a score of 0 in favour of the forward ones
MIN_GOAL_DEPTH_M = 0.1  # prevents division by zero with the ball on their goal line
EXCLUDED_SCORE = -1.0  # such a point is selected only when no other remains
IDLE_PERIOD_FACTOR = 2  # multiplies `support_period` while the opponents have possession
MAX_AGE_FACTOR = 3  # times `support_period`; an older rating is replaced within one frame
BATCH_SIZE = 120  # points that are rated in one frame: about a third of the grid


@dataclass(slots=True)
class _RatingTask:
    """The inputs of one rating of the candidate points, and its scores up to `rated_count`."""

    passer: PassParameters
    targets: Table
    opponents: Table
    scores: FloatArray
    rated_count: int = 0


class SupportPointSelector:
    """Selects the best positions to wait for a pass. Updates are periodic, and span several frames."""

    def __init__(self) -> None:
        self.poacher_positions: list[Vec] = []  # points are rated higher if they allow a cross to these
        self._selected_points: list[Vec] = []
        self._started_at, self._origin = -math.inf, Vec(math.inf, 0.0)
        self._task: _RatingTask | None = None
        self._targets, self._adjusted_scores = np.empty((0, 3)), np.empty(0)
        self._drawn_scores = np.empty(0)
        self._is_selection_stale = False

    def select_points(
        self, situation: Situation, origin: Vec, count: int, has_possession: bool = True
    ) -> list[Vec]:
        """Return `count` points for passes from `origin`, best first, by the last complete rating.

        Unless we have possession, `origin` is a guess, and updates are less frequent.
        """
        strategy = situation.settings.strategy
        if count > 0:
            age = situation.time - self._started_at
            period = strategy.support_period * (1 if has_possession else IDLE_PERIOD_FACTOR)
            has_origin_moved = has_possession and origin.distance_to(self._origin) > MAX_ORIGIN_SHIFT_M
            if (
                not 0 <= age <= MAX_AGE_FACTOR * strategy.support_period
            ):  # there is no recent rating to use meanwhile
                self._rate_batch(situation, task := self._start_rating(situation, origin), len(task.targets))
            elif self._task is None and (age > period or has_origin_moved):
                self._start_rating(situation, origin)
            else:
                self.continue_rating(situation)
            if self._is_selection_stale or count > len(self._selected_points):
                targets, self._is_selection_stale = self._targets, False
                indices = select_spaced_points(
                    targets, self._adjusted_scores, count, strategy.support_spacing
                )
                self._selected_points = [Vec(x, y) for x, y, _ in targets[indices].tolist()]
        if draw.enabled():
            draw.points("attack.support", self._targets, self._drawn_scores)
        return self._selected_points[: max(0, count)]

    def continue_rating(self, situation: Situation) -> None:
        """Rate the next `BATCH_SIZE` points of a pending update, unless the frame's budget is spent."""
        if self._task is not None and not situation.is_budget_spent:
            self._rate_batch(situation, self._task, BATCH_SIZE)

    def _start_rating(self, situation: Situation, origin: Vec) -> _RatingTask:
        """Create the task of rating the points of the sectors allowed for `origin`."""
        grid = get_sector_grid(situation.field)
        targets = grid.get_targets(situation.settings.strategy.support_sectors[grid.find_sector(origin)])
        passer = create_pass_parameters(situation, origin, origin.angle_to(situation.field.their_goal))
        self._task = _RatingTask(passer, targets, _exclude_markers(situation), np.empty(len(targets)))
        self._started_at, self._origin = situation.time, origin
        return self._task

    def _rate_batch(self, situation: Situation, task: _RatingTask, batch_size: int) -> None:
        """Rate the next `batch_size` points of `task`. After the last, its scores replace the stored ones."""
        batch = slice(task.rated_count, task.rated_count + batch_size)
        ratings = rate_passes(
            task.passer, task.targets[batch], task.opponents, situation.shot_parameters, situation.ball.model
        )
        task.scores[batch] = ratings[:, SCORE] + BLOCKED_POINT_WEIGHT * ratings[:, VALUE]
        task.rated_count += batch_size
        if task.rated_count >= len(task.targets):
            if self.poacher_positions:
                poachers = np.array([(*position,) for position in self.poacher_positions])
                _rate_crosses(task.scores, task.targets, poachers, create_field_layout(situation.field))
            self._drawn_scores = task.scores / task.scores.max(initial=MIN_NORMALIZING_SCORE)
            previous_points = np.array([(point.x, point.y) for point in self._selected_points]).reshape(-1, 2)
            goal = situation.field.their_goal.x, situation.field.goal_width
            _adjust_scores(task.scores, task.targets, previous_points, task.passer.x, task.passer.y, *goal)
            self._targets, self._adjusted_scores = task.targets, task.scores
            self._task, self._is_selection_stale = None, True


def _exclude_markers(situation: Situation) -> Table:
    """Return the opponents without the markers: a marker's shadow follows a support to any point."""
    player, world = situation.ball_player, situation.world
    teammate_mask = sum(1 << robot.id for robot in situation.field_players if robot is not player)
    return _select_non_markers(world.their_table, situation.game.their_keeper, world.our_table, teammate_mask)


@kernel
def _select_non_markers(opponents: Table, keeper_id: int, our_table: Table, teammate_mask: int) -> Table:
    """Return their keeper, and the `opponents` beyond `MARKING_RANGE_M` of each robot in `teammate_mask`."""
    selected, selected_count = np.empty(opponents.shape), 0
    for row in range(len(opponents)):
        is_marker = False
        for our_row in range(len(our_table)):
            if teammate_mask >> int(our_table[our_row, ID]) & 1:
                dx, dy = our_table[our_row, X] - opponents[row, X], our_table[our_row, Y] - opponents[row, Y]
                is_marker |= compute_length(dx, dy) <= MARKING_RANGE_M
        if not is_marker or opponents[row, ID] == keeper_id:
            for column in range(opponents.shape[1]):
                selected[selected_count, column] = opponents[row, column]
            selected_count += 1
    return selected[:selected_count]


@kernel
def _rate_crosses(scores: FloatArray, points: Table, poachers: Table, layout: FieldLayout) -> None:
    """Add the value of a cross to `scores`, and clear those of points that would crowd the `poachers`."""
    for row in range(len(points)):
        point = complex(points[row, 0], points[row, 1])
        scores[row] += CROSS_WEIGHT * compute_cross_factor(point, poachers, layout)
        for index in range(len(poachers)):
            if norm(complex(poachers[index, X], poachers[index, Y]) - point) < MIN_POACHER_DISTANCE_M:
                scores[row] = 0.0


@kernel
def _adjust_scores(
    scores: FloatArray,
    points: Table,
    previous_points: Table,
    x: float,
    y: float,
    goal_x: float,
    goal_width: float,
) -> None:
    """Apply hysteresis to `scores`, and exclude points near the ball at (`x`, `y`) or in its shot cone."""
    for row in range(len(points)):
        point_x, point_y = points[row, 0], points[row, 1]
        scores[row] += FORWARD_BIAS_PER_M * (point_x + goal_x)
        run_distance = math.inf
        for previous_row in range(len(previous_points)):
            run_distance = min(
                run_distance,
                compute_length(
                    previous_points[previous_row, 0] - point_x, previous_points[previous_row, 1] - point_y
                ),
            )
        if run_distance == 0:
            scores[row] *= SELECTION_HYSTERESIS_RATIO
        else:
            scores[row] *= 1 / (1 + min(run_distance, 2 * HALF_SCORE_DISTANCE_M) / HALF_SCORE_DISTANCE_M)
        fraction = (point_x - x) / max(goal_x - x, MIN_GOAL_DEPTH_M)
        is_in_shot_cone = (
            goal_x - x < SHOOTING_RANGE_M
            and fraction > 0
            and abs(point_y - y * (1 - fraction)) < fraction * goal_width / 2 + SHOT_CONE_MARGIN_M
        )
        if is_in_shot_cone or compute_length(point_x - x, point_y - y) < MIN_BALL_DISTANCE_M:
            scores[row] = EXCLUDED_SCORE


@kernel
def select_spaced_points(points: Table, scores: FloatArray, count: int, spacing: float) -> IntArray:
    """Greedily select the indices of the best `count` points that are at least `spacing` metres apart.

    If too few points satisfy `spacing`, select the remainder by the largest separation.
    """
    indices = np.zeros(min(count, len(points)), np.int64)
    separations = np.full(len(points), spacing)
    for rank in range(len(indices)):
        best_index = 0
        for row in range(len(points)):
            best_key = scores[best_index] >= 0, separations[best_index], scores[best_index]
            if (scores[row] >= 0, separations[row], scores[row]) > best_key:
                best_index = row
        indices[rank] = best_index
        for row in range(len(points)):
            distance = compute_length(
                points[row, 0] - points[best_index, 0], points[row, 1] - points[best_index, 1]
            )
            separations[row] = min(separations[row], distance)
    return indices
