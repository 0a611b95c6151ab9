"""The ball placement drill: a full team, with any start and target that the rules allow."""

import math
import random

from golazo.model.events import EventType
from golazo.model.field import Field
from golazo.model.geometry import Vec
from golazo.model.referee import Command
from golazo.model.rules import BALL_RADIUS_M, PLACEMENT_TIME_S
from golazo_tools.arena.drills.observer import Steps, TrialObserver
from golazo_tools.arena.drills.sampling import sample_position
from golazo_tools.arena.drills.trial import DrillConfig, Pose, Trial
from golazo_tools.arena.rehearsal import OUR_COLOR
from golazo_tools.referee.restart_positions import (
    get_corner_kick_position,
    get_free_kick_position,
    get_goal_kick_position,
    is_ball_in_position,
    is_ball_unreachable,
)

# A third of the balls touch a wall, as most do that leave the field at speed.
_START_TYPES = ("wall", "wall", "margin", "field", "field", "rolling")
_FORCE_START_PROBABILITY = 0.25  # a force start requires the placer to retreat farther
_MAX_ROLLING_SPEED_M_S = 1.0  # at the time of the command


class PlacementTrial(Trial):
    uses_whole_team = True

    def __init__(self, seed: int, config: DrillConfig) -> None:
        super().__init__(seed, config)
        rng, field, setup = self.rng, self.field, self.setup
        start, target = rng.choice(_START_TYPES), _sample_target(rng, field)
        ball = _sample_ball_position(rng, field, start)
        while is_ball_unreachable(field, ball) or is_ball_in_position(field, ball, target):
            ball = _sample_ball_position(rng, field, start)
        speed = rng.uniform(0.0, _MAX_ROLLING_SPEED_M_S) if start == "rolling" else 0.0
        setup.ball, setup.rolling_velocity = ball, (sample_position(rng, field) - ball).with_length(speed)
        if config.robot_count != 1:
            setup.our_keeper_id = config.our_ids[0]
            setup.ours[setup.our_keeper_id] = Pose(field.our_goal + Vec(0.4, math.copysign(0.3, -ball.y)))
        self._add_teammates(field.division.robots)
        setup.command, setup.placement_target = Command.BALL_PLACEMENT_BLUE, target
        is_force_start = rng.random() < _FORCE_START_PROBABILITY
        setup.next_command = Command.FORCE_START if is_force_start else Command.DIRECT_FREE_BLUE
        self.description = f"{start} ({ball.x:.2f}, {ball.y:.2f}) to ({target.x:.2f}, {target.y:.2f})"

    def _find_failure(self, observer: TrialObserver) -> Steps[str]:
        yield from observer.wait_for(PLACEMENT_TIME_S)
        return "" if observer.find_event(EventType.PLACEMENT_SUCCEEDED, OUR_COLOR) else "not placed"


def _sample_target(rng: random.Random, field: Field) -> Vec:
    point = sample_position(rng, field)
    throw_in = get_free_kick_position(field, Vec(point.x, math.copysign(field.half_width, point.y)))
    on_goal_line = rng.choice((get_corner_kick_position, get_goal_kick_position))(field, point)
    return rng.choice((throw_in, on_goal_line, get_free_kick_position(field, point)))


def _sample_ball_position(rng: random.Random, field: Field, start: str) -> Vec:
    if start in ("field", "rolling"):
        return sample_position(rng, field)
    x, y = sample_position(rng, field, field.touch_line_margin - BALL_RADIUS_M)
    margin_fraction = 1.0 if start == "wall" else rng.random()
    if rng.random() < field.length / (field.length + field.width):
        return Vec(
            x,
            math.copysign(field.half_width + margin_fraction * (field.touch_line_margin - BALL_RADIUS_M), y),
        )
    wall_distance = field.goal_depth if abs(y) < field.goal_width / 2 else field.goal_line_margin
    return Vec(math.copysign(field.half_length + margin_fraction * (wall_distance - BALL_RADIUS_M), x), y)
