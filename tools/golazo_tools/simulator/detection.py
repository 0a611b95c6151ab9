"""The detections of one camera, with noise, occlusion, false balls and misread ids."""

import math
from typing import NamedTuple

from golazo.model.arrays import FloatArray, Table
from golazo.model.geometry import wrap_angle
from golazo.model.jit import kernel, subkernel
from golazo.model.rules import BALL_RADIUS_M, ROBOT_HEIGHT_M, ROBOT_ID_COUNT
from golazo_tools.simulator.ball_contact import compute_hull_distance
from golazo_tools.simulator.drivetrain import rotate_to_field_frame, rotate_to_robot_frame
from golazo_tools.simulator.rng import sample_normal, sample_uniform
from golazo_tools.simulator.state import SLOT_COUNT, RobotRecord, SimulatorState, StateArray

_wrap_angle = subkernel(wrap_angle)
_OCCLUSION_SAMPLE_COUNT = 6  # along the line of sight, up to the height of a robot
_MAX_OCCLUSION_DISTANCE_M = 0.6  # from a robot's center
DETECTION_CONFIDENCE = 0.95  # also for false detections, so that it does not identify them
_ID_BIT_COUNT = 4
_MAX_BALL_HEIGHT_FRACTION = 0.9  # of the camera's height


class CameraParameters(NamedTuple):
    """A camera's position, view bounds and detection offset, in meters.

    Kernels receive it as an array, which is ten times cheaper to pass.
    """

    x: float
    y: float
    z: float
    min_x: float
    max_x: float
    min_y: float
    max_y: float
    offset_x: float
    offset_y: float


@subkernel
def _is_in_view(camera: CameraParameters, x: float, y: float) -> bool:
    return camera.min_x <= x <= camera.max_x and camera.min_y <= y <= camera.max_y


@subkernel
def _is_ball_occluded(state: SimulatorState, camera: CameraParameters) -> bool:
    """Return whether a robot intersects the line from `camera` to the ball's center."""
    ball = state.ball
    height = ball.z + BALL_RADIUS_M
    if height >= ROBOT_HEIGHT_M:
        return False
    sample_spacing = (ROBOT_HEIGHT_M - height) / (camera.z - height) / _OCCLUSION_SAMPLE_COUNT
    for slot in range(SLOT_COUNT):
        robot = state.robots[slot]
        dx, dy = ball.x - robot.x, ball.y - robot.y
        if robot.is_present and abs(dx) < _MAX_OCCLUSION_DISTANCE_M and abs(dy) < _MAX_OCCLUSION_DISTANCE_M:
            for sample in range(1, _OCCLUSION_SAMPLE_COUNT + 1):
                x, y = (
                    dx + (camera.x - ball.x) * sample_spacing * sample,
                    dy + (camera.y - ball.y) * sample_spacing * sample,
                )
                if compute_hull_distance(robot, *rotate_to_robot_frame(robot, x, y))[0] < 0:
                    return True
    return False


@subkernel
def _write_ball_detection(
    state: SimulatorState, camera: CameraParameters, x: float, y: float, balls: Table, row: int
) -> None:
    balls[row, 0] = x + camera.offset_x + sample_normal(state.camera_rng, state.realism.ball_noise)
    balls[row, 1] = y + camera.offset_y + sample_normal(state.camera_rng, state.realism.ball_noise)
    balls[row, 2] = DETECTION_CONFIDENCE


@subkernel
def _update_misread_id(state: SimulatorState, robot: RobotRecord) -> None:
    """Start, continue or end a run of detections in which one blob of `robot`'s pattern is misread."""
    realism, sample = state.realism, sample_uniform(state.camera_rng)
    if robot.misread_id_mask:
        if sample < 1 / realism.misread_id_frames:
            robot.misread_id_mask = 0
    elif sample < realism.misread_id_fraction / realism.misread_id_frames:
        robot.misread_id_mask = 1 << int(_ID_BIT_COUNT * sample_uniform(state.camera_rng))


@kernel
def detect_objects(
    state_array: StateArray, parameters: FloatArray, balls: Table, robots: Table
) -> tuple[int, int]:
    """Fill the `CameraFrame` tables `balls` and `robots`, and return their row counts.

    `parameters` holds the values of a `CameraParameters`.
    """
    state = state_array[0]
    camera = CameraParameters(
        parameters[0],
        parameters[1],
        parameters[2],
        parameters[3],
        parameters[4],
        parameters[5],
        parameters[6],
        parameters[7],
        parameters[8],
    )
    realism, rng, ball = state.realism, state.camera_rng, state.ball
    ball_count = row = 0
    for slot in range(SLOT_COUNT):
        robot = state.robots[slot]
        if not robot.is_present or not _is_in_view(camera, robot.x, robot.y):
            continue
        if sample_uniform(rng) < realism.ghost_rate / realism.frame_rate:  # the breakbeam's red LED
            x, y = rotate_to_field_frame(
                robot, robot.center_to_dribbler + BALL_RADIUS_M, robot.dribbler_width / 2
            )
            _write_ball_detection(state, camera, robot.x + x, robot.y + y, balls, ball_count)
            ball_count += 1
        if sample_uniform(rng) > realism.robot_loss:
            _update_misread_id(state, robot)
            robots[row, 0], robots[row, 1] = divmod(slot ^ robot.misread_id_mask, ROBOT_ID_COUNT)
            heading_error = (
                math.tau * sample_uniform(rng)
                if robot.misread_id_mask
                else sample_normal(rng, realism.heading_noise)
            )
            robots[row, 2] = robot.x + camera.offset_x + sample_normal(rng, realism.robot_noise)
            robots[row, 3] = robot.y + camera.offset_y + sample_normal(rng, realism.robot_noise)
            robots[row, 4] = _wrap_angle(math.atan2(robot.sin_heading, robot.cos_heading) + heading_error)
            robots[row, 5] = DETECTION_CONFIDENCE
            row += 1
    if ball.z < _MAX_BALL_HEIGHT_FRACTION * camera.z and sample_uniform(rng) > realism.ball_loss:
        # An airborne ball is projected onto the floor along the line of sight.
        projection_scale = (camera.z - BALL_RADIUS_M) / (camera.z - BALL_RADIUS_M - ball.z)
        x, y = (
            camera.x + (ball.x - camera.x) * projection_scale,
            camera.y + (ball.y - camera.y) * projection_scale,
        )
        if _is_in_view(camera, x, y) and not (realism.occlusion and _is_ball_occluded(state, camera)):
            _write_ball_detection(state, camera, x, y, balls, ball_count)
            ball_count += 1
    return ball_count, row
