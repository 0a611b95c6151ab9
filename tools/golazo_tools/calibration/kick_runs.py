"""Extracts one calibration kick from the raw camera frames, and fits the speeds of flat kicks together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from golazo.model.arrays import FloatArray
from golazo.model.ball_model import BallModel
from golazo.model.ball_motion import compute_chip_speed, predict_ground_motion
from golazo.model.frames import CameraFrame
from golazo.model.geometry import Vec
from golazo.motion.ball_run import iterate_corridor_detections
from golazo.motion.chip_distance import measure_first_hop
from golazo.motion.kick_speed import measure_kick_speed
from golazo_tools.calibration.procedure import StepContext

_POSE_DURATION_S = 0.06  # before and after the launch, over which the robot's pose is averaged
_MIN_LAUNCH_DISTANCE_M, _MAX_LAUNCH_DISTANCE_M = 0.04, 0.35  # of the first detection from the dribbler
_MAX_LAUNCH_OFFSET_M = 0.25  # to the side; a rising ball's projection moves away from the camera
_CORRIDOR_SLOPE = 0.1  # m of half width per m
_FIRST_ESTIMATE_DURATION_S, _RUN_DURATION_S = 0.2, 0.5
_WALL_MARGIN_M = 0.06  # the end of a run that is not used: the ball's radius, and the cameras' error
_NOISE_M = 0.002  # of a detection
_FRICTION_BOUNDS = ((0.5, 0.05, 0.4), (25.0, 3.0, 0.9))  # the first three fields of `BallModel`


class Launch(NamedTuple):
    """A kick in the cameras' frame, as one camera saw it."""

    frames: list[CameraFrame]  # of all cameras, from the first that shows the moving ball
    origin: Vec
    direction: Vec
    robot_speed: float  # m/s, as commanded


class Run(NamedTuple):
    speed: float  # m/s; a first estimate, without `robot_speed`
    robot_speed: float
    times: FloatArray  # s since the first detection
    distances: FloatArray  # m from the origin
    model: BallModel  # the tracker's


def find_launch(context: StepContext, armed_at: float) -> Launch | None:
    """Return the first kick of the robot in the frames since `armed_at`, or None if they show none.

    The origin is from the robot's detections by the same camera, since cameras differ by centimetres.
    """
    robot_id, recording = context.robot.id, context.recording
    frames = [frame for frame in recording.frames if frame.received > armed_at - _POSE_DURATION_S]
    poses = [
        (frame, Vec(x, y), Vec.polar(heading))
        for frame in frames
        for color, id, x, y, heading, _ in frame.robots.tolist()
        if (color, id) == (context.color, robot_id) and not np.isnan(heading)
    ]
    contact_distance = context.situation.contact_distance
    for frame, position, forward in poses:
        offsets = (Vec(x, y) - position - forward * contact_distance for x, y, _ in frame.balls.tolist())
        if frame.received < armed_at + _POSE_DURATION_S or not any(
            _MIN_LAUNCH_DISTANCE_M < offset.dot(forward) < _MAX_LAUNCH_DISTANCE_M
            and abs(forward.cross(offset)) < _MAX_LAUNCH_OFFSET_M
            for offset in offsets
        ):
            continue
        nearby = [
            (*other_position, *other_forward)
            for other, other_position, other_forward in poses
            if other.camera == frame.camera and 0 <= frame.received - other.received < 2 * _POSE_DURATION_S
        ]
        x, y, forward_x, forward_y = np.median(nearby, axis=0).tolist()
        direction = Vec(forward_x, forward_y).with_length(1.0)
        speeds = [
            command.forward
            for now, commands in recording.commands
            for command in commands
            if command.id == robot_id and command.kick_speed and now < frame.received
        ]
        later_frames = [frame, *(other for other in frames if other.received > frame.received)]
        robot_speed = float(np.median(speeds[-10:] or [0.0]))
        return Launch(later_frames, Vec(x, y) + direction * contact_distance, direction, robot_speed)
    return None


def measure_chip(context: StepContext, launch: Launch) -> float | None:
    """Return the speed that is equivalent to the first hop of `launch`, or None if it is not measurable."""
    get_position, model = context.recording.cameras.get_camera_position, context.situation.ball.model
    hop = measure_first_hop(launch.frames, launch.origin, launch.direction, get_position, model)
    return hop and compute_chip_speed(max(0.0, hop.distance - launch.robot_speed * hop.flight_time))


def measure_flat_kick(context: StepContext, launch: Launch, wall_distance: float) -> Run | None:
    """Return the run of `launch` before a wall at `wall_distance` metres, or None if it is disturbed."""
    first, model = launch.frames[0], context.situation.ball.model
    camera_frames = (
        frame for frame in launch.frames if (frame.source, frame.camera) == (first.source, first.camera)
    )
    frames, distances = [], [0.0]
    for frame, distance, _ in iterate_corridor_detections(
        camera_frames, launch.origin, launch.direction, _CORRIDOR_SLOPE
    ):
        is_over = frame.captured - first.captured > _RUN_DURATION_S or distance < distances[-1]
        if is_over or distance > wall_distance - _WALL_MARGIN_M:
            break
        frames.append(frame)
        distances.append(distance)
    speed = measure_kick_speed(frames, launch.origin, launch.direction, model, _FIRST_ESTIMATE_DURATION_S)
    if speed is None or speed <= launch.robot_speed:
        return None
    times = np.array([frame.captured - first.captured for frame in frames])
    return Run(speed - launch.robot_speed, launch.robot_speed, times, np.array(distances[1:]), model)


def fit_run_speeds(runs: Sequence[Run]) -> list[float]:
    """Return the kicker's speed in each of `runs`, from one fit in which they share the carpet's friction.

    On its own, a slow run cannot separate its initial speed from its deceleration.
    """

    def compute_residuals(parameters: FloatArray) -> list[float]:
        model = BallModel(*parameters[:3].tolist())
        return [
            predict_ground_motion(speed, model.rolling_speed_fraction * speed, model, time + delay_s)[0]
            - distance
            for run, (speed, delay_s) in zip(runs, parameters[3:].reshape(-1, 2).tolist(), strict=True)
            for time, distance in zip(run.times.tolist(), run.distances.tolist(), strict=True)
        ]

    initial = [*np.clip(runs[-1].model[:3], *_FRICTION_BOUNDS)]
    for run in runs:
        speed = run.speed + run.robot_speed
        initial += speed, run.distances[0] / speed
    lower, upper = _FRICTION_BOUNDS
    bounds = lower + (0.0,) * 2 * len(runs), upper + (np.inf,) * 2 * len(runs)
    solution = least_squares(
        compute_residuals, initial, bounds=bounds, loss="soft_l1", f_scale=_NOISE_M, x_scale="jac"
    ).x
    return [speed - run.robot_speed for speed, run in zip(solution[3::2].tolist(), runs, strict=True)]
