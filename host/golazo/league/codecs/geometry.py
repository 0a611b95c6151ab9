"""Codec for geometry packets: field dimensions, camera calibrations and the ball model."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from golazo.league.codecs.common import MAX_DISTANCE_M, MM_PER_M, PacketDecodeError
from golazo.league.proto import vision_pb2
from golazo.model.ball_model import BallModel
from golazo.model.field import FIELD_A, FIELD_B, Field
from golazo.model.frames import CameraProjection, Geometry, rotate_vector
from golazo.model.rules import BALL_RADIUS_M, ROBOT_RADIUS_M

_MIN_FIELD_SIZE_M = 1.0  # length and width; a laboratory field may be much smaller than the rules require
_MIN_CAMERA_HEIGHT_M = 1.0  # a lower height is a placeholder, not a calibration
_LINE_WIDTH_MM = 10
_FOCAL_LENGTH_PX = 390.0  # a required field, unused without pixel positions

type Position = tuple[float, float, float]


def decode_geometry(geometry: vision_pb2.Geometry) -> Geometry:
    projections = {camera.camera_id: _decode_projection(camera) for camera in geometry.calib}
    return Geometry(
        _decode_field(geometry.field),
        _decode_camera_positions(geometry.calib),
        _decode_ball_model(geometry.models),
        projections,
    )


def decode_legacy_geometry(geometry: vision_pb2.LegacyVisionPacket.LegacyGeometry) -> Geometry:
    """Decode geometry from before 2014. Its rounded defense area becomes the bounding rectangle."""
    legacy_size = geometry.field
    size = vision_pb2.FieldSize(
        field_length=legacy_size.field_length,
        field_width=legacy_size.field_width,
        goal_width=legacy_size.goal_width,
        goal_depth=legacy_size.goal_depth,
        boundary_width=legacy_size.boundary_width,
        center_circle_radius=legacy_size.center_circle_radius,
        penalty_area_depth=legacy_size.defense_radius,
        penalty_area_width=min(
            legacy_size.field_width, max(0, legacy_size.defense_stretch + 2 * legacy_size.defense_radius)
        ),
    )
    return Geometry(_decode_field(size), _decode_camera_positions(geometry.calib))


def _decode_field(size: vision_pb2.FieldSize) -> Field:
    length = size.field_length / MM_PER_M
    width = size.field_width / MM_PER_M
    goal_width = size.goal_width / MM_PER_M
    if not (
        min(length, width) >= _MIN_FIELD_SIZE_M
        and max(length, width) < MAX_DISTANCE_M
        and 0 < goal_width < width
    ):
        raise PacketDecodeError(
            f"invalid field size {length:g} by {width:g} m with goal_width {goal_width:g} m: expected sides "
            f"of {_MIN_FIELD_SIZE_M:g} to {MAX_DISTANCE_M:g} m and 0 < goal_width < field_width"
        )
    defaults = min(FIELD_A, FIELD_B, key=lambda field: abs(field.length - length))
    scale = min(1.0, length / defaults.length, width / defaults.width)
    line_depth, line_width = _measure_defense_area(size)

    def select_dimension(limit: float, fallback: float, *candidates_mm: float) -> float:
        """Return the first of `candidates_mm` in (0, `limit`), in m, or `fallback`. Unset fields are 0."""
        return next((value / MM_PER_M for value in candidates_mm if 0 < value / MM_PER_M < limit), fallback)

    margin = select_dimension(width, 0.0, size.boundary_width)
    center_radii = [arc.radius for arc in size.field_arcs if arc.name == b"CenterCircle"]
    return Field(
        length,
        width,
        goal_width,
        defense_depth=select_dimension(
            length / 2, defaults.defense_depth * scale, size.penalty_area_depth, line_depth
        ),
        defense_width=select_dimension(
            width, defaults.defense_width * scale, size.penalty_area_width, line_width
        ),
        penalty_distance=select_dimension(
            length, defaults.penalty_distance * scale, size.goal_center_to_penalty_mark
        ),
        touch_line_margin=margin,
        goal_line_margin=select_dimension(width, margin, size.boundary_width_goal_line),
        goal_depth=select_dimension(width, defaults.goal_depth, size.goal_depth),
        goal_height=select_dimension(width, defaults.goal_height, size.goal_height),
        center_radius=select_dimension(
            width / 2, defaults.center_radius, size.center_circle_radius, *center_radii
        ),
    )


def _measure_defense_area(size: vision_pb2.FieldSize) -> tuple[float, float]:
    """Return the defense area's depth and width in mm from its front line, or zeros if that is absent."""
    for line in size.field_lines:
        if line.name in (b"LeftPenaltyStretch", b"RightPenaltyStretch"):
            # Before 2018, quarter circles joined that line to the goal line.
            corner_radius = max(
                (arc.radius for arc in size.field_arcs if b"PenaltyArc" in arc.name), default=0.0
            )
            return size.field_length / 2 - abs(line.p1.x), abs(line.p1.y - line.p2.y) + 2 * corner_radius
    return 0.0, 0.0


def _decode_camera_positions(calibrations: Iterable[vision_pb2.Calibration]) -> dict[int, Position]:
    positions = {camera.camera_id: _decode_camera_position(camera) for camera in calibrations}
    return {
        camera_id: (x, y, z)
        for camera_id, (x, y, z) in positions.items()
        if z >= _MIN_CAMERA_HEIGHT_M and math.hypot(x, y, z) < MAX_DISTANCE_M
    }


def _decode_camera_position(camera: vision_pb2.Calibration) -> Position:
    if camera.HasField("derived_camera_world_tz"):
        x = camera.derived_camera_world_tx
        y = camera.derived_camera_world_ty
        z = camera.derived_camera_world_tz
        return x / MM_PER_M, y / MM_PER_M, z / MM_PER_M
    # The camera is at the origin of its own frame: invert the translation, then the rotation.
    inverse_rotation = -camera.q0, -camera.q1, -camera.q2, camera.q3
    with np.errstate(all="ignore"):  # a placeholder gives NaN, which the caller drops
        x, y, z = rotate_vector(
            inverse_rotation, -np.array([camera.tx, camera.ty, camera.tz]) / MM_PER_M
        ).tolist()
    return x, y, z


def _decode_projection(camera: vision_pb2.Calibration) -> CameraProjection:
    return CameraProjection(
        (camera.q0, camera.q1, camera.q2, camera.q3),
        _decode_camera_position(camera),
        camera.focal_length,
        complex(camera.principal_point_x, camera.principal_point_y),
        camera.distortion,
    )


def _decode_ball_model(models: vision_pb2.BallModels) -> BallModel | None:
    """Return the ball model, or None. An unset or implausible rolling or chip part gets the defaults."""
    flat, chip = models.straight_two_phase, models.chip_fixed_loss
    rolling_parameters = -flat.acc_slide, -flat.acc_roll, flat.k_switch
    chip_parameters = chip.damping_xy_first_hop, chip.damping_xy_other_hops, chip.damping_z
    is_rolling_valid = 0 < -flat.acc_roll <= -flat.acc_slide < math.inf and 0 < flat.k_switch <= 1
    is_chip_valid = all(0 < damping <= 1 for damping in chip_parameters) and chip.damping_z < 1
    if not (is_rolling_valid or is_chip_valid):
        return None
    defaults = BallModel()
    return BallModel(
        *(rolling_parameters if is_rolling_valid else defaults[:3]),
        *(chip_parameters if is_chip_valid else defaults[3:]),
    )


def encode_geometry(geometry: Geometry, packet: vision_pb2.Geometry) -> None:
    _encode_field_size(geometry.field, packet.field)
    for camera_id, (x, y, z) in geometry.cameras.items():
        packet.calib.add(
            camera_id=camera_id,
            focal_length=_FOCAL_LENGTH_PX,
            **dict.fromkeys(("principal_point_x", "principal_point_y", "distortion", "q1", "q2", "q3"), 0),
            q0=1,  # a rotation of 180° about x: the camera points straight down
            tx=-x * MM_PER_M,
            ty=y * MM_PER_M,
            tz=z * MM_PER_M,
            derived_camera_world_tx=x * MM_PER_M,
            derived_camera_world_ty=y * MM_PER_M,
            derived_camera_world_tz=z * MM_PER_M,
        )
    if ball := geometry.ball_model:
        flat, chip = packet.models.straight_two_phase, packet.models.chip_fixed_loss
        flat.acc_slide, flat.acc_roll = -ball.slide_deceleration, -ball.roll_deceleration
        flat.k_switch, chip.damping_z = ball.rolling_speed_fraction, ball.vertical_damping
        chip.damping_xy_first_hop, chip.damping_xy_other_hops = ball.first_hop_damping, ball.later_hop_damping


def _encode_field_size(field: Field, size: vision_pb2.FieldSize) -> None:
    dimensions_m = {
        "field_length": field.length,
        "field_width": field.width,
        "goal_width": field.goal_width,
        "goal_depth": field.goal_depth,
        "goal_height": field.goal_height,
        "boundary_width": field.touch_line_margin,
        "boundary_width_goal_line": field.goal_line_margin,
        "penalty_area_depth": field.defense_depth,
        "penalty_area_width": field.defense_width,
        "center_circle_radius": field.center_radius,
        "goal_center_to_penalty_mark": field.penalty_distance,
    }
    for name, value in dimensions_m.items():
        setattr(size, name, round(value * MM_PER_M))
    size.line_thickness = _LINE_WIDTH_MM
    size.ball_radius = BALL_RADIUS_M * MM_PER_M
    size.max_robot_radius = ROBOT_RADIUS_M * MM_PER_M
    for name, x1, y1, x2, y2 in _generate_field_lines(field):
        endpoints = {
            "p1": {"x": x1 * MM_PER_M, "y": y1 * MM_PER_M},
            "p2": {"x": x2 * MM_PER_M, "y": y2 * MM_PER_M},
        }
        size.field_lines.add(name=name.encode(), thickness=_LINE_WIDTH_MM, **endpoints)
    circle = {"center": {"x": 0, "y": 0}, "radius": field.center_radius * MM_PER_M, "a1": 0, "a2": math.tau}
    size.field_arcs.add(name=b"CenterCircle", thickness=_LINE_WIDTH_MM, **circle)


def _generate_field_lines(field: Field) -> Iterator[tuple[str, float, float, float, float]]:
    """Yield the field lines with ssl-vision's names, from which many teams derive the field size."""
    x, y = field.half_length, field.half_width
    front_x, side_y = x - field.defense_depth, field.defense_width / 2
    yield "TopTouchLine", -x, y, x, y
    yield "BottomTouchLine", -x, -y, x, -y
    yield "HalfwayLine", 0, -y, 0, y
    yield "CenterLine", -x, 0, x, 0
    for half, sign in ("Left", -1), ("Right", 1):
        yield f"{half}GoalLine", sign * x, -y, sign * x, y
        yield f"{half}PenaltyStretch", sign * front_x, -side_y, sign * front_x, side_y
        yield f"{half}FieldLeftPenaltyStretch", sign * x, sign * side_y, sign * front_x, sign * side_y
        yield f"{half}FieldRightPenaltyStretch", sign * x, -sign * side_y, sign * front_x, -sign * side_y
