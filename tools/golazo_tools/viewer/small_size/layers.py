"""Converts the model's field, snapshots and camera frames to the page's view model."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from golazo.model.field import Field
from golazo.model.frames import CameraFrame
from golazo.model.rules import BALL_RADIUS_M, ROBOT_HEIGHT_M, ROBOT_RADIUS_M
from golazo.model.snapshot import Snapshot
from golazo_tools.viewer import field_lines
from golazo_tools.viewer.view_model import BallView, FieldGeometry, RobotView, SceneLayer

type SnapshotKind = Literal["truth", "tracked"]

_LINE_WIDTH_M = 0.02  # doubled, because the real width is invisible in a view of the whole field
_CENTER_AND_TOP_HEIGHTS_M = ROBOT_HEIGHT_M / 2, ROBOT_HEIGHT_M
_DECIMAL_DIGITS = 4  # a resolution of 0.1 mm


@lru_cache(maxsize=4)
def build_field_geometry(field: Field) -> FieldGeometry:
    lines = field_lines.build_boundary_lines(field.length, field.width, field.center_radius)
    lines += field_lines.build_goal_areas(field.length, field.defense_depth, field.defense_width)
    lines += field_lines.build_penalty_marks(field.half_length - field.penalty_distance, _LINE_WIDTH_M)
    margin = field.goal_line_margin, field.touch_line_margin
    goal = field.goal_depth, field.goal_width, field.goal_height
    return FieldGeometry(
        field.length, field.width, margin, goal, lines, _LINE_WIDTH_M, BALL_RADIUS_M, ROBOT_RADIUS_M
    )


def build_snapshot_layer(name: str, kind: SnapshotKind, snapshot: Snapshot) -> SceneLayer:
    robots = [
        RobotView(int(color), int(id), x, y, *_CENTER_AND_TOP_HEIGHTS_M, heading, vx, vy)
        for x, y, heading, vx, vy, _, id, color in snapshot.robots.round(_DECIMAL_DIGITS).tolist()
        if color in (0, 1)
    ]
    ball = snapshot.ball
    balls = [BallView(ball.x, ball.y, ball.z + BALL_RADIUS_M, ball.vx, ball.vy)] if ball else []
    return SceneLayer(name, kind, balls, robots)


def build_detections_layer(frames: Iterable[CameraFrame]) -> SceneLayer:
    layer = SceneLayer("Raw detections", "raw", [], [])
    for frame in frames:
        layer.balls.extend(
            BallView(x, y, BALL_RADIUS_M) for x, y, _ in frame.balls.round(_DECIMAL_DIGITS).tolist()
        )
        layer.robots.extend(
            RobotView(
                int(color), int(id), x, y, *_CENTER_AND_TOP_HEIGHTS_M, 0.0 if math.isnan(heading) else heading
            )
            for color, id, x, y, heading, _ in frame.robots.round(_DECIMAL_DIGITS).tolist()
        )
    return layer
