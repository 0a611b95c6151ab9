"""The simulated vision system: camera layout, capture schedule and frame latency."""

import math
import random
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from golazo.model.area import Area
from golazo.model.arrays import FloatArray
from golazo.model.errors import UserError
from golazo.model.field import Field
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.geometry import ZERO, Vec
from golazo_tools.simulator.ball_contact import BALL_MODEL
from golazo_tools.simulator.detection import DETECTION_CONFIDENCE, CameraParameters, detect_objects
from golazo_tools.simulator.realism import Realism
from golazo_tools.simulator.state import SLOT_COUNT, TICKS_PER_SECOND, StateArray

_GRID_SIZES = {1: (1, 1), 2: (2, 1), 4: (2, 2), 8: (4, 2)}  # cameras along and across the field
_MAX_RATE_ERROR = 0.001  # relative frame rate error, so that the cameras' phases drift
_MAX_QUEUED_MESSAGES = 10_000  # bounds the memory use if the caller rarely polls


@dataclass(slots=True)
class _SimulatedCamera:
    id: int
    parameters: FloatArray
    period_ticks: float
    next_capture_tick: float
    clock_offset: float  # s
    frame_count: int = 0
    false_ball: Vec | None = None  # during a burst


def _lay_out_cameras(field: Field, realism: Realism, view: Area | None) -> Iterator[CameraParameters]:
    if view:
        x, y = view.center
        yield CameraParameters(
            x, y, realism.camera_height, view.x_min, view.x_max, view.y_min, view.y_max, 0.0, 0.0
        )
        return
    if realism.cameras not in _GRID_SIZES:
        raise UserError(f"realism.cameras = {realism.cameras} is not supported: expected 1, 2, 4 or 8")
    column_count, row_count = _GRID_SIZES[realism.cameras]
    for x, min_x, max_x in _partition_axis(
        field.length, column_count, realism.overlap, field.goal_line_margin
    ):
        for y, min_y, max_y in _partition_axis(
            field.width, row_count, realism.overlap, field.touch_line_margin
        ):
            offset = Vec(x, y).with_length(realism.position_offset) if x or y else ZERO
            yield CameraParameters(x, y, realism.camera_height, min_x, max_x, min_y, max_y, *offset)


def _partition_axis(
    size: float, count: int, overlap: float, margin: float
) -> Iterator[tuple[float, float, float]]:
    """Yield the center, minimum and maximum of each of `count` views along an axis of `size` meters."""
    half_size = size / count / 2
    for index in range(count):
        center = (2 * index + 1) * half_size - size / 2
        lower_margin, upper_margin = margin * (index == 0), margin * (index == count - 1)
        yield center, center - half_size - overlap - lower_margin, center + half_size + overlap + upper_margin


class VisionSimulator:
    """Captures camera frames on schedule, and queues them and the geometry until their arrival time."""

    def __init__(
        self,
        state_array: StateArray,
        field: Field,
        realism: Realism,
        rng: random.Random,
        view: Area | None = None,
    ) -> None:
        self._state_array, self._realism, self._rng = state_array, realism, rng
        self._cameras: list[_SimulatedCamera] = []
        reported_positions = {}
        for id, parameters in enumerate(_lay_out_cameras(field, realism, view)):
            rate_error = rng.uniform(-_MAX_RATE_ERROR, _MAX_RATE_ERROR) if id else 0.0
            period_ticks = TICKS_PER_SECOND / realism.frame_rate * (1 + rate_error)
            phase = period_ticks * rng.random() if id else 0.0
            clock_offset = realism.clock_offset if parameters.x > 0 else 0.0
            self._cameras.append(
                _SimulatedCamera(id, np.array(parameters), period_ticks, phase, clock_offset)
            )
            error = Vec.polar(rng.uniform(0, math.tau), realism.camera_position_error)
            reported_positions[id] = (parameters.x + error.x, parameters.y + error.y, parameters.z)
        self.geometry = Geometry(field, reported_positions, BALL_MODEL)
        self._next_geometry_tick = 0
        self._pending_messages: deque[tuple[float, CameraFrame | Geometry]] = deque(
            maxlen=_MAX_QUEUED_MESSAGES
        )
        self._last_arrival_time = 0.0

    def capture_due_frames(self, tick: int) -> int:
        """Capture the frames that are due at `tick`, and return the tick of the next capture."""
        if tick >= self._next_geometry_tick:
            self._pending_messages.append((0.0, self.geometry))
            self._next_geometry_tick += TICKS_PER_SECOND
        next_tick = math.inf
        for camera in self._cameras:
            if camera.next_capture_tick < tick + 0.5:
                camera.next_capture_tick += camera.period_ticks
                camera.frame_count += 1
                if self._rng.random() >= self._realism.frame_loss:
                    self._capture_frame(camera, tick / TICKS_PER_SECOND)
            next_tick = min(next_tick, camera.next_capture_tick)
        return max(tick + 1, int(next_tick + 0.5))

    def _capture_frame(self, camera: _SimulatedCamera, time: float) -> None:
        realism = self._realism
        balls, robots = np.empty((SLOT_COUNT + 2, 3)), np.empty((SLOT_COUNT, 6))
        ball_count, robot_count = detect_objects(self._state_array, camera.parameters, balls, robots)
        if false_ball := self._update_false_ball(camera):
            x, y = (self._rng.gauss(mean, realism.ball_noise) for mean in false_ball)
            balls[ball_count] = x, y, DETECTION_CONFIDENCE
            ball_count += 1
        send_time = time + realism.vision_delay
        arrival_time = max(self._last_arrival_time, send_time + realism.vision_jitter * self._rng.random())
        send_time += camera.clock_offset
        capture_time = send_time - realism.stated_delay
        frame = CameraFrame(
            camera.id,
            camera.frame_count,
            capture_time,
            send_time,
            arrival_time,
            balls[:ball_count],
            robots[:robot_count],
        )
        self._pending_messages.append((arrival_time, frame))
        self._last_arrival_time = arrival_time

    def _update_false_ball(self, camera: _SimulatedCamera) -> Vec | None:
        """Start, continue or end a burst of false detections. Return its position, or None between bursts."""
        realism, rng = self._realism, self._rng
        if camera.false_ball:
            if rng.random() < 1 / realism.false_ball_frames:
                camera.false_ball = None
        elif rng.random() < realism.false_ball_rate / realism.frame_rate / realism.cameras:
            parameters = CameraParameters(*camera.parameters.tolist())
            camera.false_ball = Vec(
                rng.uniform(parameters.min_x, parameters.max_x),
                rng.uniform(parameters.min_y, parameters.max_y),
            )
        return camera.false_ball

    def pop_arrived_messages(self, time: float) -> list[CameraFrame | Geometry]:
        """Remove and return the messages that have arrived by `time`, in order of arrival."""
        messages = []
        while self._pending_messages and self._pending_messages[0][0] <= time:
            messages.append(self._pending_messages.popleft()[1])
        return messages
