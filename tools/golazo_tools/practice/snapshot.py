"""Converts the team's `World` to the snapshot that the practice referee checks."""

import math

import numpy as np

from golazo.model.area import Area
from golazo.model.snapshot import HEADING, VX, VY, Snapshot, X, Y
from golazo.model.world import World
from golazo.plays.lost_ball import DROPOUT_TIME_S, LOST_TIMEOUT_S, OCCLUDED_TIMEOUT_S, OCCLUSION_RANGE_M


def build_snapshot(world: World, is_flipped: bool, area: Area) -> Snapshot:
    """Return `world` in the cameras' frame. The ball is None if it is lost or has left `area`."""
    ball = None if is_ball_missing(world, area.flip(is_flipped)) else world.ball.state
    snapshot = Snapshot(world.time, ball, np.concatenate((world.our_table, world.their_table)))
    return flip_snapshot(snapshot) if is_flipped else snapshot


def flip_snapshot(snapshot: Snapshot) -> Snapshot:
    """Return `snapshot` rotated by 180° around the origin."""
    robots, ball = snapshot.robots.copy(), snapshot.ball
    robots[:, (X, Y, VX, VY)] *= -1
    robots[:, HEADING] = robots[:, HEADING] % math.tau - math.pi
    ball = ball and ball._replace(x=-ball.x, y=-ball.y, vx=-ball.vx, vy=-ball.vy)
    return Snapshot(snapshot.time, ball, robots)


def is_ball_missing(world: World, area: Area) -> bool:
    """Return whether the ball is lost or has left `area`, which is in the frame of `world`."""
    ball = world.ball
    if ball.unseen <= DROPOUT_TIME_S or any(robot.has_ball for robot in world.ours.values()):
        return False
    robots = (*world.ours.values(), *world.theirs.values())
    is_occluded = any(robot.position.distance_to(ball.position) < OCCLUSION_RANGE_M for robot in robots)
    timeout_s = OCCLUDED_TIMEOUT_S if is_occluded else LOST_TIMEOUT_S
    return not area.contains(ball.position) or ball.unseen > timeout_s
