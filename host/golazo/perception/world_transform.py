"""Derives the `World` of a practice from the tracked one: fewer robots of ours, and a reduced field."""

from collections.abc import Container
from dataclasses import replace

import numpy as np

from golazo.model.area import ReducedField
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.snapshot import ID, X, Y
from golazo.model.world import Robot, World


def select_own_robots(world: World, robot_ids: Container[int]) -> World:
    """Return `world` with only `robot_ids` in `ours`. The others are obstacles, with free ids in `theirs`."""
    is_own = [robot_id in robot_ids for robot_id in world.ours]
    if all(is_own):
        return world
    ours, theirs, rows = {}, dict(world.theirs), [world.their_table]
    for robot, row in zip(world.ours.values(), world.our_table, strict=True):
        if robot.id in robot_ids:
            ours[robot.id] = robot
        elif free_ids := [id for id in (robot.id, *range(ROBOT_ID_COUNT)) if id not in theirs]:
            theirs[free_ids[0]] = replace(robot, id=free_ids[0])
            rows.append(row[None].copy())
            rows[-1][0, ID] = free_ids[0]
    return replace(
        world, ours=ours, theirs=theirs, our_table=world.our_table[is_own], their_table=np.concatenate(rows)
    )


def translate_world(world: World, reduced: ReducedField) -> World:
    """Return `world` on `reduced.field`, with positions relative to `reduced.origin`."""
    origin, ball, game = reduced.origin, world.ball, world.game

    def translate_robots(robots: dict[int, Robot]) -> dict[int, Robot]:
        return {id: replace(robot, position=robot.position - origin) for id, robot in robots.items()}

    offset = np.zeros(world.our_table.shape[1])
    offset[X], offset[Y] = origin
    if game.placement_target is not None:
        game = replace(game, placement_target=reduced.field.clamp(game.placement_target - origin))
    return replace(
        world,
        field=reduced.field,
        game=game,
        ball=replace(
            ball,
            position=ball.position - origin,
            state=ball.state._replace(x=ball.state.x - origin.x, y=ball.state.y - origin.y),
            kick=ball.kick and replace(ball.kick, origin=ball.kick.origin - origin),
        ),
        ours=translate_robots(world.ours),
        theirs=translate_robots(world.theirs),
        our_table=world.our_table - offset,
        their_table=world.their_table - offset,
    )
