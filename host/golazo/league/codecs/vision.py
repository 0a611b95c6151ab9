"""Codec for vision packets: camera frames and geometry."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from golazo.league.codecs import geometry
from golazo.league.codecs.common import (
    MAX_DISTANCE_M,
    MM_PER_M,
    PacketDecodeError,
    parse_packet,
    require_finite,
)
from golazo.league.proto import vision_pb2
from golazo.model.color import Color
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.rules import ROBOT_ID_COUNT

MAX_BALL_COUNT = 64  # per frame; ssl-vision sends at most 20
MAX_ROBOT_COUNT = 64  # per frame and color, including duplicate ids
_MAX_DISTANCE_MM = MAX_DISTANCE_M * MM_PER_M


def decode_packet(payload: bytes, received_at: float, source: str = "") -> list[CameraFrame | Geometry]:
    """Return the geometry and frame in `payload`, in that order. `received_at` is local time in seconds."""
    packet = parse_packet(vision_pb2.VisionPacket, payload)
    items: list[CameraFrame | Geometry] = []
    if packet.HasField("detection"):
        items.append(_decode_frame(packet.detection, received_at, source))
    if packet.HasField("geometry"):
        try:
            items.insert(0, replace(_decode_cached_geometry(packet.geometry.SerializePartialToString())))
        except PacketDecodeError:
            # Some simulators attach geometry to every frame, so invalid geometry must not discard the frame.
            if not items:
                raise
    return items


def decode_legacy_packet(payload: bytes, received_at: float) -> list[CameraFrame | Geometry]:
    """Return the geometry and frame in `payload`, which has the format used before 2014."""
    packet = parse_packet(vision_pb2.LegacyVisionPacket, payload)
    items: list[CameraFrame | Geometry] = []
    if packet.HasField("geometry"):
        items.append(geometry.decode_legacy_geometry(packet.geometry))
    if packet.HasField("detection"):
        items.append(_decode_frame(packet.detection, received_at, ""))
    return items


def encode_packet(message: CameraFrame | Geometry, epoch: float = 0.0) -> bytes:
    """Serialize `message` as one packet, adding `epoch` seconds to its timestamps."""
    packet = vision_pb2.VisionPacket()
    if isinstance(message, Geometry):
        geometry.encode_geometry(message, packet.geometry)
    else:
        _encode_frame(packet.detection, message, epoch)
    return packet.SerializeToString()


@lru_cache(maxsize=4)
def _decode_cached_geometry(payload: bytes) -> Geometry:
    """Decode `payload` once: some simulators repeat it in every packet, doubling the decoding time."""
    return geometry.decode_geometry(parse_packet(vision_pb2.Geometry, payload))


def _decode_frame(detection: vision_pb2.Detection, received_at: float, source: str) -> CameraFrame:
    """Convert `detection` to a frame, omitting detections with an invalid id or out-of-range values."""
    captured_at, sent_at = detection.t_capture, detection.t_sent
    require_finite(captured_at, sent_at)
    balls: list[float] = []
    for ball in detection.balls[:MAX_BALL_COUNT]:
        x, y, confidence = ball.x, ball.y, ball.confidence
        if abs(x) + abs(y) + abs(confidence) < _MAX_DISTANCE_MM:  # false for NaN too
            balls += x / MM_PER_M, y / MM_PER_M, confidence
    robots: list[float] = []
    detections_by_color = detection.robots_blue[:MAX_ROBOT_COUNT], detection.robots_yellow[:MAX_ROBOT_COUNT]
    for color, detections in enumerate(detections_by_color):  # in the order of `Color`
        for robot in detections:
            robot_id, x, y, confidence = robot.robot_id, robot.x, robot.y, robot.confidence
            if robot_id < ROBOT_ID_COUNT and math.hypot(x, y, confidence) < _MAX_DISTANCE_MM:
                heading = robot.orientation
                heading += heading * 0.0  # turns an infinite value into NaN
                robots += color, robot_id, x / MM_PER_M, y / MM_PER_M, heading, confidence
    return CameraFrame(
        detection.camera_id,
        detection.frame_number,
        captured_at,
        sent_at,
        received_at,
        np.fromiter(balls, np.float64, len(balls)).reshape(-1, 3),
        np.fromiter(robots, np.float64, len(robots)).reshape(-1, 6),
        source,
        _get_pixel_sample(detections_by_color[0] or detections_by_color[1]),
    )


def _get_pixel_sample(
    robots: Sequence[vision_pb2.Detection.Robot],
) -> tuple[float, float, float, float] | None:
    """Return one robot's field and pixel position, or None if there is none, as from most simulators."""
    if robots and (robot := robots[0]).pixel_x:
        return robot.x / MM_PER_M, robot.y / MM_PER_M, robot.pixel_x, robot.pixel_y
    return None


def _encode_frame(detection: vision_pb2.Detection, frame: CameraFrame, epoch: float) -> None:
    detection.camera_id, detection.frame_number = frame.camera, frame.number % 2**32
    detection.t_capture, detection.t_sent = frame.captured + epoch, frame.sent + epoch
    for x, y, confidence in frame.balls.tolist():
        detection.balls.add(confidence=confidence, x=x * MM_PER_M, y=y * MM_PER_M, pixel_x=0, pixel_y=0)
    add_blue, add_yellow = detection.robots_blue.add, detection.robots_yellow.add
    for color, robot_id, x, y, heading, confidence in frame.robots.tolist():
        robot = add_blue() if color == Color.BLUE else add_yellow()
        robot.robot_id = int(robot_id)
        robot.x = x * MM_PER_M
        robot.y = y * MM_PER_M
        robot.confidence = confidence
        robot.pixel_x = robot.pixel_y = 0
        if not math.isnan(heading):
            robot.orientation = heading
