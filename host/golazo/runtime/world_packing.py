"""Converts a `World` to built-in types and back: pickle is several times slower for arrays and classes."""

from dataclasses import fields
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np

from golazo.model.ball_model import BallModel, BallState
from golazo.model.field import Field
from golazo.model.game import GameState
from golazo.model.geometry import Vec
from golazo.model.snapshot import ROBOT_COLUMNS
from golazo.model.tracked_world import TrackedWorld
from golazo.model.world import Ball, Kick, World

_get_field_values = attrgetter(*(field.name for field in fields(Field)))
_get_game_values = attrgetter(*(field.name for field in fields(GameState)))
_get_ball_values = attrgetter("position.x", "position.y", "velocity.x", "velocity.y", "unseen")
_get_kick_values = attrgetter(
    "time", "origin.x", "origin.y", "velocity.x", "velocity.y", "chipped", "by_us", "robot"
)
_create_field = lru_cache(maxsize=1)(Field)  # keeps its cached properties from frame to frame


def pack_world(world: World) -> tuple[Any, ...]:
    ball = world.ball
    return (
        (world.time, world.our_ids, world.their_ids, world.our_max_unseen, world.robot_records),
        (world.our_table.tobytes(), world.their_table.tobytes()),
        _get_field_values(world.field),
        _get_game_values(world.game),
        (*_get_ball_values(ball), tuple(ball.state), tuple(ball.model)),
        ball.kick and _get_kick_values(ball.kick),
    )


def unpack_world(values: tuple[Any, ...]) -> World:
    """Return the world of `values`, a result of `pack_world`."""
    attributes, tables, field_values, game_values, ball_values, kick_values = values
    world = TrackedWorld.create_empty()
    world.time, world.our_ids, world.their_ids, world.our_max_unseen, world.robot_records = attributes
    world.our_table, world.their_table = (
        np.frombuffer(bytearray(table)).reshape(-1, ROBOT_COLUMNS) for table in tables
    )
    world.field, world.game = _create_field(*field_values), GameState(*game_values)
    x, y, vx, vy, unseen, state, model = ball_values
    world.ball = Ball(Vec(x, y), Vec(vx, vy), BallState(*state), BallModel(*model), unseen)
    if kick_values:
        time, x, y, vx, vy, *other_fields = kick_values
        world.ball.kick = Kick(time, Vec(x, y), Vec(vx, vy), *other_fields)
    return world
