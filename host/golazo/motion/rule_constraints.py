"""The keep-out zones, speed limit and ball access that the rules impose in each game phase."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

from golazo.model import rules
from golazo.model.ball_model import BallModel, BallState
from golazo.model.ball_motion import predict_ball_state
from golazo.model.field import Field
from golazo.model.game import GameState, Phase
from golazo.model.geometry import ZERO
from golazo.model.jit import subkernel
from golazo.model.rules import ROBOT_ID_COUNT, ROBOT_RADIUS_M
from golazo.model.vector_math import clamp, norm, normalize
from golazo.motion.records import ZoneSet
from golazo.motion.zones import append_zone

# Zone types. Plain integer bits, because enum flags cost a microsecond per operation.
(
    WALLS,
    BARE_WALLS,  # without a margin, for the robot that places the ball
    OUR_GOAL,
    THEIR_GOAL,
    OUR_AREA,
    THEIR_AREA,
    NEAR_THEIR_AREA,
    THEIR_HALF,
    CENTER_CIRCLE,
    NEAR_BALL,  # during a placement, the whole corridor
    AHEAD_OF_PENALTY,
) = (1 << bit for bit in range(11))

STOP_SPEED_LIMIT_M_S = (
    rules.STOP_SPEED_M_S - 0.25
)  # leaves a margin for PID corrections and the referee's noise
_RULE_MARGIN_M = 0.05  # on each distance that the referee measures; cameras differ by a few centimetres
_TIGHT_MARGIN_M = 0.02  # for walls and defense areas, where a larger one would hinder play
_BALL_LOOKAHEAD_S = 0.7  # the ball's zone covers its predicted path for this long
_GOAL_WALL_THICKNESS_M = 0.02
_CORRIDOR_RADIUS_M = rules.STOP_BALL_DISTANCE_M + ROBOT_RADIUS_M + rules.BALL_RADIUS_M + _RULE_MARGIN_M
_BYSTANDER_DISTANCE_M = rules.PENALTY_BYSTANDER_DISTANCE_M + ROBOT_RADIUS_M + _RULE_MARGIN_M
_MAX_GOAL_LINE_OFFSET_M = ROBOT_RADIUS_M - _RULE_MARGIN_M  # of a keeper that touches the line
_HALF_PLANE_EXTENT_M = 50.0  # half the side of the box that represents a half-plane

type _ZoneRow = tuple[complex, complex, float, float, float, int]


class MotionConstraints(NamedTuple):
    """The constraints that the rules impose on one robot. `max_speed` is in m/s."""

    closed_zone_mask: int
    transit_zone_mask: int = 0
    can_touch_ball: bool = False
    max_speed: float = math.inf


class ActiveRules:
    """The rules for one game state, as a record that kernels read. `write_rules` fills it."""

    zones: ZoneSet  # those of the field, then those that follow the ball
    field_zone_count: int
    # Indexed by whether the robot is the keeper, and by whether it takes the restart.
    constraints: Annotated[Sequence[Sequence[MotionConstraints]], MotionConstraints, (2, 2)]
    keeper_id: int
    barred_id: int  # `ROBOT_ID_COUNT` if no robot is barred from touching the ball
    is_halted: bool
    is_open_play: bool
    is_our_restart: bool
    is_keeper_confined_to_line: bool
    has_placement_target: bool
    placement_target: complex
    goal_line_x: float
    max_keeper_y: float  # between the posts


_FIELD_PLAYER_ZONES = WALLS | OUR_AREA | THEIR_AREA
_KEEPER_ZONES = WALLS | OUR_GOAL | THEIR_AREA


@lru_cache
def _get_motion_constraints(
    phase: Phase, is_our_restart: bool, is_keeper: bool, takes_restart: bool
) -> MotionConstraints:
    """Return a robot's constraints in `phase`. `takes_restart` has an effect only if `is_our_restart`."""
    base_zones, takes_restart = (
        _KEEPER_ZONES if is_keeper else _FIELD_PLAYER_ZONES,
        takes_restart and is_our_restart,
    )
    has_started = phase in (Phase.KICKOFF, Phase.PENALTY)
    match phase:
        case Phase.PLAY:
            return MotionConstraints(base_zones, can_touch_ball=True)
        case Phase.HALT | Phase.STOP:
            return MotionConstraints(base_zones | NEAR_THEIR_AREA | NEAR_BALL, max_speed=STOP_SPEED_LIMIT_M_S)
        case Phase.FREE_KICK:
            return MotionConstraints(
                base_zones | NEAR_THEIR_AREA | (0 if is_our_restart else NEAR_BALL),
                can_touch_ball=is_our_restart,
            )
        case Phase.PLACEMENT if takes_restart:
            return MotionConstraints(BARE_WALLS | OUR_GOAL | THEIR_GOAL, can_touch_ball=True)
        case Phase.PLACEMENT:
            # Leaving the corridor may require crossing a defense area, but play can resume immediately.
            return MotionConstraints(
                WALLS | OUR_GOAL | THEIR_GOAL | NEAR_BALL, transit_zone_mask=base_zones | NEAR_THEIR_AREA
            )
        case Phase.PREPARE_KICKOFF | Phase.KICKOFF if takes_restart:
            return MotionConstraints(
                base_zones | (0 if has_started else THEIR_HALF), can_touch_ball=has_started
            )
        case Phase.PREPARE_KICKOFF | Phase.KICKOFF:
            return MotionConstraints(
                base_zones | THEIR_HALF | CENTER_CIRCLE | (0 if is_our_restart else NEAR_BALL)
            )
        case Phase.PREPARE_PENALTY | Phase.PENALTY if takes_restart or (is_keeper and not is_our_restart):
            return MotionConstraints(base_zones, can_touch_ball=has_started)
        case Phase.PREPARE_PENALTY | Phase.PENALTY:
            return MotionConstraints(base_zones | AHEAD_OF_PENALTY)


def get_rules_key(field: Field, game: GameState) -> tuple[object, ...]:
    """Return the inputs of `write_rules`, which must be called again when they change."""
    return (
        field,
        game.phase,
        game.ours,
        game.ball_in_play,
        game.our_keeper,
        game.barred_robot,
        game.placement_target,
    )


def write_rules(record: Any, field: Field, game: GameState) -> None:
    """Fill the `ActiveRules` `record` for `field` and `game`."""
    phase, zone_rows = game.phase, _build_field_zones(field)
    record["zones"]["items"][: len(zone_rows)] = zone_rows
    record["field_zone_count"] = len(zone_rows)
    record["constraints"][:] = [
        [
            _get_motion_constraints(phase, game.ours, is_keeper, takes_restart)
            for takes_restart in (False, True)
        ]
        for is_keeper in (False, True)
    ]
    record["keeper_id"] = game.our_keeper
    record["barred_id"] = ROBOT_ID_COUNT if game.barred_robot is None else game.barred_robot
    record["is_halted"], record["is_open_play"] = phase is Phase.HALT, phase is Phase.PLAY
    record["is_our_restart"] = game.ours
    record["is_keeper_confined_to_line"] = (
        phase in (Phase.PREPARE_PENALTY, Phase.PENALTY) and not game.ours and not game.ball_in_play
    )
    record["has_placement_target"] = game.placement_target is not None
    record["placement_target"] = complex(*(game.placement_target or ZERO))
    record["goal_line_x"] = -field.half_length
    record["max_keeper_y"] = field.goal_width / 2 - ROBOT_RADIUS_M - _TIGHT_MARGIN_M


@subkernel
def project_to_goal_line(active_rules: ActiveRules, target: complex) -> complex:
    """Return the point nearest to `target` at which the keeper touches our goal line between the posts."""
    line_x, max_y = active_rules.goal_line_x, active_rules.max_keeper_y
    x = clamp(target.real, line_x - _MAX_GOAL_LINE_OFFSET_M, line_x + _MAX_GOAL_LINE_OFFSET_M)
    return complex(x, clamp(target.imag, -max_y, max_y))


@subkernel
def _append_corridor(zones: ZoneSet, start: complex, end: complex) -> None:
    span = end - start
    append_zone(
        zones, (start + end) * 0.5, normalize(span), norm(span) / 2, 0.0, _CORRIDOR_RADIUS_M, NEAR_BALL
    )


@subkernel
def update_ball_zones(active_rules: ActiveRules, ball: BallState, model: BallModel) -> None:
    """Replace the zones of `active_rules` that follow `ball`."""
    zones = active_rules.zones
    zones.count = active_rules.field_zone_count
    if active_rules.is_open_play:
        return
    x, y = predict_ball_state(ball, model, _BALL_LOOKAHEAD_S)[:2]
    position, predicted_position = complex(ball.x, ball.y), complex(x, y)
    if active_rules.has_placement_target:
        # Without the predicted corridor, a robot would keep retreating just ahead of a rotating one.
        if norm(predicted_position - position) > _RULE_MARGIN_M:
            _append_corridor(zones, predicted_position, active_rules.placement_target)
        _append_corridor(zones, position, active_rules.placement_target)
    _append_corridor(zones, position, predicted_position)
    direction, extent = (1 + 0j if active_rules.is_our_restart else -1 + 0j), _HALF_PLANE_EXTENT_M
    append_zone(
        zones, ball.x + direction * extent, direction, extent, extent, _BYSTANDER_DISTANCE_M, AHEAD_OF_PENALTY
    )


def _create_half_plane_zone(distance: float, direction: complex, radius: float, zone_type: int) -> _ZoneRow:
    """Return the half-plane that starts `distance` metres from the field center along `direction`."""
    return (
        direction * (distance + _HALF_PLANE_EXTENT_M),
        direction,
        _HALF_PLANE_EXTENT_M,
        _HALF_PLANE_EXTENT_M,
        radius,
        zone_type,
    )


@lru_cache(maxsize=4)
def _build_field_zones(field: Field) -> list[_ZoneRow]:
    """Return the zones that depend only on `field`."""
    tight_radius = ROBOT_RADIUS_M + _TIGHT_MARGIN_M
    end_wall_x, side_wall_y = (
        field.half_length + field.goal_line_margin,
        field.half_width + field.touch_line_margin,
    )
    rows = [
        _create_half_plane_zone(distance, direction, radius, zone_type)
        for radius, zone_type in ((tight_radius, WALLS), (ROBOT_RADIUS_M - _TIGHT_MARGIN_M, BARE_WALLS))
        for distance, direction in ((end_wall_x, 1), (end_wall_x, -1), (side_wall_y, 1j), (side_wall_y, -1j))
    ]

    def append_strip(
        side: int, start: float, y: float, half_width: float, radius: float, zone_type: int
    ) -> None:
        """Append a box that extends from `start` metres behind the goal line on `side` through the wall."""
        rows.append(
            (
                complex(side * (field.half_length + start + _HALF_PLANE_EXTENT_M), y),
                1,
                _HALF_PLANE_EXTENT_M,
                half_width,
                radius,
                zone_type,
            )
        )

    post_y = (field.goal_width + _GOAL_WALL_THICKNESS_M) / 2
    for side, goal_type in ((-1, OUR_GOAL), (1, THEIR_GOAL)):
        append_strip(
            side, 0, post_y, _GOAL_WALL_THICKNESS_M / 2, ROBOT_RADIUS_M + _TIGHT_MARGIN_M / 2, goal_type
        )
        append_strip(
            side, 0, -post_y, _GOAL_WALL_THICKNESS_M / 2, ROBOT_RADIUS_M + _TIGHT_MARGIN_M / 2, goal_type
        )
        append_strip(side, field.goal_depth, 0, post_y, tight_radius, goal_type)
    stop_distance = rules.STOP_DEFENSE_AREA_DISTANCE_M + ROBOT_RADIUS_M + _RULE_MARGIN_M
    for side, radius, area_type in (
        (-1, tight_radius, OUR_AREA),
        (1, tight_radius, THEIR_AREA),
        (1, stop_distance, NEAR_THEIR_AREA),
    ):
        append_strip(side, -field.defense_depth, 0, field.defense_width / 2, radius, area_type)
    rows.append(_create_half_plane_zone(0, 1, ROBOT_RADIUS_M + _RULE_MARGIN_M, THEIR_HALF))
    rows.append((0, 1, 0, 0, field.center_radius + ROBOT_RADIUS_M + _RULE_MARGIN_M, CENTER_CIRCLE))
    return rows
