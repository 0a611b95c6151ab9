"""Codec for tracker packets."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from golazo.league.codecs.common import (
    COLORS_BY_TEAM_NUMBER,
    TEAM_NUMBERS,
    decode_text,
    parse_packet,
    require_finite,
    round_to_resolution,
)
from golazo.league.proto import tracker_pb2
from golazo.model.arrays import IntArray, Table
from golazo.model.ball_model import BallState
from golazo.model.color import Color
from golazo.model.rules import BALL_RADIUS_M, ROBOT_ID_COUNT
from golazo.model.snapshot import ID, ROBOT_COLUMNS, Snapshot

# Trackers report z of the ball's underside or of its center, so one radius plus 1 % counts as on the ground.
_MAX_GROUNDED_HEIGHT_M = BALL_RADIUS_M * 1.01
_TEAM_NUMBERS_BY_COLOR_INDEX = [TEAM_NUMBERS[color] for color in Color]
# The resolution of a recorded robot's x, y, heading, vx, vy, angular velocity, id and color. It is finer than
# the error of each estimate.
_RECORDED_RESOLUTION = 2.0 ** np.array([-10, -10, -8, -7, -7, -5, 0, 0])


@dataclass(slots=True)
class Tracked:
    """One tracker's state estimate. Several trackers may share a log or a port, so filter by `source`."""

    snapshot: Snapshot
    number: int = 0
    source: str = "golazo"
    name: str = "Golazo"


def round_for_recording(snapshot: Snapshot) -> Snapshot:
    """Return `snapshot` with its robots rounded, which saves 40 % of a compressed tracker packet."""
    return Snapshot(snapshot.time, snapshot.ball, round_to_resolution(snapshot.robots, _RECORDED_RESOLUTION))


def decode_packet(payload: bytes) -> Tracked | None:
    """Return the tracked frame in `payload`, or None if the packet only identifies its sender."""
    packet = parse_packet(tracker_pb2.TrackerPacket, payload)
    if not packet.HasField("tracked_frame"):
        return None
    frame = packet.tracked_frame
    robot_values: list[float] = []
    for robot in frame.robots:
        robot_key, position, velocity = robot.robot_id, robot.pos, robot.vel
        if robot_key.id < ROBOT_ID_COUNT and (color := COLORS_BY_TEAM_NUMBER.get(robot_key.team)) is not None:
            robot_values += position.x, position.y, robot.orientation
            robot_values += velocity.x, velocity.y, robot.vel_angular, robot_key.id, color
    ball = _decode_ball(frame.balls[0]) if frame.balls else None
    require_finite(frame.timestamp, *robot_values, *(ball[:6] if ball else ()))
    snapshot = Snapshot(frame.timestamp, ball, np.array(robot_values, np.float64).reshape(-1, ROBOT_COLUMNS))
    return Tracked(snapshot, frame.frame_number, decode_text(packet.uuid), decode_text(packet.source_name))


def encode_packet(tracked: Tracked, epoch: float = 0.0) -> bytes:
    packet = tracker_pb2.TrackerPacket(uuid=tracked.source.encode(), source_name=tracked.name.encode())
    frame, snapshot = packet.tracked_frame, tracked.snapshot
    frame.frame_number, frame.timestamp = tracked.number % 2**32, snapshot.time + epoch
    if state := snapshot.ball:
        ball = frame.balls.add()
        ball.pos.x, ball.pos.y, ball.pos.z, ball.vel.x, ball.vel.y, ball.vel.z = state[:6]
    frame.MergeFromString(_encode_robots(snapshot.robots))
    return packet.SerializeToString()


def _encode_robots(robots: Table) -> bytes:
    """Return the `robots` field of a `TrackedFrame`. A template is faster than setting each field."""
    template, value_offsets = _create_template(robots[:, ID:].tobytes())
    wire_bytes = template.copy()
    wire_bytes[value_offsets] = robots[:, :ID].astype("<f4", order="C").view(np.uint8).ravel()
    return wire_bytes.tobytes()


@lru_cache(maxsize=8)
def _create_template(ids_and_colors: bytes) -> tuple[NDArray[np.uint8], IntArray]:
    """Return serialized robots, and the offsets of the bytes of their floats, which are in column order."""

    def serialize_robots(value: float) -> NDArray[np.uint8]:
        frame = tracker_pb2.TrackedFrame()
        for robot_id, color in np.frombuffer(ids_and_colors).reshape(-1, 2).tolist():
            robot = frame.robots.add(orientation=value, vel_angular=value)
            robot.robot_id.id, robot.robot_id.team = int(robot_id), _TEAM_NUMBERS_BY_COLOR_INDEX[int(color)]
            robot.pos.x = robot.pos.y = robot.vel.x = robot.vel.y = value
        return np.frombuffer(frame.SerializePartialToString(), np.uint8)

    template = serialize_robots(0.0)
    return template, np.flatnonzero(template != serialize_robots(0.1))  # 0.1 has no zero byte


def _decode_ball(ball: tracker_pb2.TrackedFrame.Ball) -> BallState:
    position, velocity = ball.pos, ball.vel
    is_grounded = position.z <= _MAX_GROUNDED_HEIGHT_M and velocity.z == 0
    return BallState(
        position.x, position.y, 0.0 if is_grounded else position.z, velocity.x, velocity.y, velocity.z
    )
