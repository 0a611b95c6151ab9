"""Estimates the rectangle that the cameras see, from their positions and from where robots disappear."""

import math

import numpy as np

from golazo.model.area import UNBOUNDED_AREA, Area
from golazo.model.field import Field
from golazo.model.frames import Geometry
from golazo.model.geometry import Vec
from golazo.model.world import ROBOT_DTYPE, Robot, World

_UPDATE_PERIOD_S = 0.25
_CAMERA_TIMEOUT_S = 1.0  # without a frame, after which a camera's view counts as lost
_MIN_CAMERA_OFFSET_FRACTION = 0.15  # of the field's size; a camera above one half is at 0.25
_MAX_DETECTION_AGE_S = 0.05  # of an object that shows that its position is visible
_PREDICTION_HORIZON_S = 0.05  # typical time by which the world is ahead of the last camera frame
_MIN_EXIT_SPEED_M_S = 0.2  # a slower robot that disappears was occluded or lifted
_EDGE_TOLERANCE_M = 0.25  # the error of a position that is extrapolated from a moving robot
_SIDE_NORMALS = Vec(-1.0, 0.0), Vec(0.0, -1.0), Vec(1.0, 0.0), Vec(0.0, 1.0)  # in the order of `Area`
_EMPTY_AREA = Area(math.inf, math.inf, -math.inf, -math.inf)


class CameraCoverage:
    """`area` is the visible rectangle in the cameras' frame, or None if no side is known to be limited.

    The caller sets `geometry`, and stores each frame's arrival time in `frame_times` by camera id.
    """

    def __init__(self) -> None:
        self.area: Area | None = None
        self.geometry: Geometry | None = None
        self.frame_times: dict[int, float] = {}
        self._active_cameras: set[int] = set()
        self._observed = _EMPTY_AREA  # the bounding box of the objects that the active cameras have seen
        self._edges = list(UNBOUNDED_AREA)  # where robots left the view
        self._update_time: float | None = None

    def update_area(self, world: World, is_flipped: bool) -> None:
        """Update `area` from `world`, at most every `_UPDATE_PERIOD_S` seconds."""
        if self._update_time is None:  # every camera needs time to send its first frame
            self._update_time = world.time
        if 0 <= world.time - self._update_time < _UPDATE_PERIOD_S:
            return
        self._update_time = world.time
        latest_time = max(self.frame_times.values(), default=0.0)
        cameras = {id for id, time in self.frame_times.items() if latest_time - time < _CAMERA_TIMEOUT_S}
        if not cameras >= self._active_cameras:
            self._observed = _EMPTY_AREA
        self._active_cameras = cameras
        self._add_observations(world, is_flipped)
        self._combine_estimates(world.field)

    def record_loss(self, world: World, robot: Robot, is_flipped: bool) -> Vec | None:
        """Learn an edge if the undetected `robot` was leaving the observed area.

        Return the outward normal of that edge in the team's frame, or None if the loss has another cause.
        """
        sign = -1.0 if is_flipped else 1.0
        velocity = robot.velocity * sign
        position = robot.position * sign - velocity * (robot.unseen + _PREDICTION_HORIZON_S)
        half_size = world.field.half_length, world.field.half_width
        for side, normal in sorted(enumerate(_SIDE_NORMALS), key=lambda entry: -entry[1].dot(velocity)):
            axis, distance = side % 2, position.dot(normal)
            if (
                velocity.dot(normal) > _MIN_EXIT_SPEED_M_S
                and distance > self._observed[side] * normal[axis] - _EDGE_TOLERANCE_M
                and distance < half_size[axis]
                and self._observed != _EMPTY_AREA
            ):
                self._edges[side] = position[axis]
                self._combine_estimates(world.field)
                return normal * sign
        return None

    def _add_observations(self, world: World, is_flipped: bool) -> None:
        robots = np.frombuffer(world.robot_records, ROBOT_DTYPE, len(world.our_ids) + len(world.their_ids))
        positions = robots["position"][robots["unseen"] < _MAX_DETECTION_AGE_S]
        xs, ys = positions.real.tolist(), positions.imag.tolist()
        if world.ball.unseen < _MAX_DETECTION_AGE_S:
            ball_position = world.ball.position - world.ball.velocity * _PREDICTION_HORIZON_S
            xs.append(ball_position.x)
            ys.append(ball_position.y)
        if not xs:
            return
        box = Area(min(xs), min(ys), max(xs), max(ys)).flip(is_flipped)
        self._observed = self._observed.include(Vec(*box[:2])).include(Vec(*box[2:]))
        for side, normal in enumerate(_SIDE_NORMALS):
            if (box[side] - self._edges[side]) * normal[side % 2] > _EDGE_TOLERANCE_M:
                self._edges[side] = UNBOUNDED_AREA[side]  # a detection beyond it shows that it is no edge

    def _combine_estimates(self, field: Field) -> None:
        sides = list(self._estimate_from_positions(field))
        half_size = field.half_length, field.half_width
        for side, normal in enumerate(_SIDE_NORMALS):
            direction = normal[side % 2]
            distance = max(sides[side] * direction, self._observed[side] * direction)
            if distance > half_size[side % 2] * (1 - 2 * _MIN_CAMERA_OFFSET_FRACTION):
                distance = math.inf  # objects were seen near that line, so the camera is tilted
            sides[side] = direction * min(distance, self._edges[side] * direction)
        area = Area(*sides)
        self.area = None if area == UNBOUNDED_AREA else area

    def _estimate_from_positions(self, field: Field) -> Area:
        """Assume that the active cameras' view is symmetric about them, and reaches the nearer field line."""
        cameras = self.geometry.cameras if self.geometry else {}
        if not self._active_cameras or not self._active_cameras <= cameras.keys():
            return UNBOUNDED_AREA
        sides = list(UNBOUNDED_AREA)
        for axis, size in enumerate((field.length, field.width)):
            coordinates = [cameras[camera][axis] for camera in self._active_cameras]
            center = (min(coordinates) + max(coordinates)) / 2
            if _MIN_CAMERA_OFFSET_FRACTION < abs(center) / size < 0.5 - _MIN_CAMERA_OFFSET_FRACTION / 2:
                sides[axis if center > 0 else axis + 2] = 2 * center - math.copysign(size / 2, center)
        return Area(*sides)
