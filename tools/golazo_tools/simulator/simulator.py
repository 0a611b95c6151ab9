"""The simulator's public interface, used by matches, tests and benchmarks."""

import copy
import math
import random
from collections.abc import MutableSequence, Sequence
from typing import Any, Self

import numpy as np

from golazo.model.area import Area
from golazo.model.ball_model import BallState
from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.errors import UserError
from golazo.model.field import Field
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.geometry import ZERO, Vec
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.snapshot import ROBOT_COLUMNS, Snapshot
from golazo.model.structs import allocate_records
from golazo_tools.simulator import physics
from golazo_tools.simulator.ball_contact import ROLL_RATIO
from golazo_tools.simulator.cameras import VisionSimulator
from golazo_tools.simulator.collisions import GOAL_WALL_THICKNESS_M
from golazo_tools.simulator.pins import Pins
from golazo_tools.simulator.radio import RadioSimulator
from golazo_tools.simulator.realism import REALISTIC, Realism
from golazo_tools.simulator.spec import REFERENCE_ROBOT, RobotSpec
from golazo_tools.simulator.state import (
    SLOT_COUNT,
    TICKS_PER_SECOND,
    SimulatorState,
    StateArray,
    initialize_robot,
)
from golazo_tools.simulator.telemetry import TelemetryPoller


class Simulator:
    """A deterministic simulation that starts with the ball at the field center and no robots.

    A copy or an unpickled simulator is independent, and continues exactly as the original would.

    Args:
        field: The field dimensions.
        seed: The seed of all random draws.
        realism: The error model of cameras, radio and kicker.
        robot: The default parameters of placed robots.
        camera_view: If set, one camera sees this area, instead of the cameras of `realism`.

    Attributes:
        time: The simulated time in seconds.
    """

    def __init__(
        self,
        field: Field,
        *,
        seed: int,
        realism: Realism = REALISTIC,
        robot: RobotSpec = REFERENCE_ROBOT,
        camera_view: Area | None = None,
    ) -> None:
        self.field, self.realism, self.robot = field, realism, robot
        self.team_specs: dict[Color, RobotSpec] = {}  # replaces `robot` for robots that are placed later
        self.time = 0.0  # always a whole number of ticks
        self._tick = 0
        self._requested_time = 0.0
        self._state_array = allocate_records(SimulatorState, 1)
        self._create_views()
        self._state_array["realism"] = tuple(realism)
        self._state_array["walls"] = _compute_wall_geometry(field)
        rng = random.Random(seed)
        for name in ("kick_rng", "camera_rng", "radio_rng"):
            self._state_array[name]["state"] = rng.getrandbits(64)
        self._radio = RadioSimulator(self._state_array, realism)
        self._pollers = [TelemetryPoller() for _ in Color]
        self._cameras = VisionSimulator(self._state_array, field, realism, rng, camera_view)
        self._next_capture_tick = 0
        self.geometry = self._cameras.geometry
        self.place_ball(ZERO)

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._create_views()  # copying and pickling turn views into separate arrays

    def _create_views(self) -> None:
        self._robots, self._ball = self._state_array["robots"][0], self._state_array["ball"]

    def advance(self, seconds: float) -> None:
        """Advance the simulation.

        Args:
            seconds: The duration, rounded to the nearest millisecond. The remainder carries over, so 60
                steps of 1/60 s total one second.
        """
        self._requested_time += seconds
        tick, end_tick = self._tick, round(self._requested_time * TICKS_PER_SECOND)
        while tick < end_tick:
            if tick >= self._next_capture_tick:
                self._next_capture_tick = self._cameras.capture_due_frames(tick)
            next_event_tick = int(
                min(end_tick, self._next_capture_tick, self._radio.deliver_due_commands(tick))
            )
            physics.run_ticks(self._state_array, next_event_tick - tick)
            tick = next_event_tick
        self._tick, self.time = tick, tick / TICKS_PER_SECOND

    def copy_state(self) -> StateArray:
        """Return a copy of the physical state, for kernels that step it without radio and cameras."""
        state_array: StateArray = self._state_array.copy()
        return state_array

    def truth(self) -> Snapshot:
        """Read the ground truth.

        Returns:
            The exact state of the ball and of all present robots at `time`, in the field frame.
        """
        robots = np.empty((SLOT_COUNT, ROBOT_COLUMNS))
        robot_count = physics.read_robot_states(self._state_array, robots)
        return Snapshot(self.time, BallState._make(self._ball.item()), robots[:robot_count])

    def command(self, color: Color, commands: Sequence[RobotCommand]) -> None:
        """Send commands over the simulated radio.

        Args:
            color: The team that receives them.
            commands: The commands. One for an absent robot, or with a non-finite value, is dropped.
        """
        self._radio.send_commands(self._tick, color, commands)

    def vision(self) -> list[CameraFrame | Geometry]:
        """Receive vision messages.

        Returns:
            The camera frames and geometry messages that have arrived since the previous call.
        """
        return self._cameras.pop_arrived_messages(self.time)

    def feedback(self, color: Color) -> MutableSequence[RobotFeedback]:
        """Receive robot feedback.

        Args:
            color: The team whose replies are read.

        Returns:
            The replies to commands that have arrived since the previous call.
        """
        return self._radio.pop_arrived_replies(self._tick, color)

    def attach_telemetry(self, color: Color, feedback: Sequence[RobotFeedback]) -> list[RobotFeedback]:
        """Poll robots as a base station does, for a recording. It does not affect the simulation.

        Args:
            color: The team whose robots are polled.
            feedback: The latest result of `feedback`.

        Returns:
            `feedback`, in which the replies of the polled robots are last, and have their telemetry packet.
        """
        robots = self._robots[_get_slot(color, 0) :]
        return self._pollers[color].attach_packets(self._tick, robots, feedback)

    def place_ball(
        self, position: Vec, velocity: Vec = ZERO, *, z: float = 0.0, vz: float = 0.0, rolling: bool = False
    ) -> None:
        """Teleport the ball.

        Args:
            position: The position in meters.
            velocity: The horizontal velocity in m/s.
            z: The height above the floor in meters.
            vz: The vertical velocity in m/s.
            rolling: Whether the ball already rolls. Otherwise it slides first, as after a kick.
        """
        _check_finite("ball", *position, *velocity, z, vz)
        rolling_transition_speed = (
            math.inf if rolling or not velocity.length else ROLL_RATIO * velocity.length
        )
        self._ball[0] = (*position, max(z, 0.0), *velocity, vz, rolling_transition_speed, 0.0)

    def place_robot(
        self,
        color: Color,
        id: int,
        position: Vec,
        heading: float = 0.0,
        velocity: Vec = ZERO,
        *,
        spec: RobotSpec | None = None,
    ) -> None:
        """Add a robot, or teleport one that is present.

        Args:
            color: The robot's team.
            id: The robot id, 0 to 15.
            position: The position in meters.
            heading: The heading in radians.
            velocity: The velocity in m/s, in the field frame.
            spec: The robot's parameters. If None, a present robot keeps its parameters and temperatures.
        """
        _check_finite("robot", *position, heading, *velocity)
        slot = _get_slot(color, id)
        if spec or not self._robots[slot]["is_present"]:
            self._robots[slot] = np.zeros((), self._robots.dtype)
            initialize_robot(self._robots[slot], (spec or self.get_team_spec(color)).select_robot(id))
        physics.teleport_robot(
            self._state_array, slot, position.x, position.y, heading, velocity.x, velocity.y
        )

    def get_team_spec(self, color: Color) -> RobotSpec:
        """Return the parameters with which robots of `color` are placed by default."""
        return self.team_specs.get(color, self.robot)

    def remove_robot(self, color: Color, id: int) -> None:
        """Remove a robot from the field.

        Args:
            color: The robot's team.
            id: The robot id, 0 to 15.
        """
        self._robots[_get_slot(color, id)]["is_present"] = False

    def get_winding_temperature(self, color: Color, id: int) -> float:
        """Return the maximum winding temperature in °C of robot `id` of `color`."""
        return float(self._robots[_get_slot(color, id)]["wheels"]["winding_c"].max())

    def pins(self, color: Color, id: int, *, take_over: bool = True) -> Pins:
        """Access the electrical interface of a present robot.

        Args:
            color: The robot's team.
            id: The robot id, 0 to 15.
            take_over: Whether to disable the robot's built-in controller and radio.

        Returns:
            Views of the robot's inputs and outputs.
        """
        slot = _get_slot(color, id)
        if not self._robots[slot]["is_present"]:
            raise UserError(f"{color.label} robot {id} is not on the field: call place_robot first")
        pins = Pins(self._robots[slot : slot + 1])
        if take_over:
            pins.is_pin_controlled = True
            pins.duty[:] = pins.brake[:] = 0
        return pins


def _get_slot(color: Color, id: int) -> int:
    if not 0 <= id < ROBOT_ID_COUNT:
        raise UserError(f"robot id {id} is out of range: expected 0 to {ROBOT_ID_COUNT - 1}")
    return color * ROBOT_ID_COUNT + id


def _check_finite(object_name: str, *values: float) -> None:
    if not all(map(math.isfinite, values)):
        raise UserError(f"invalid {object_name} position and velocity {values}: expected finite numbers")


def _compute_wall_geometry(field: Field) -> tuple[float, ...]:
    """Return the values of a `WallGeometry` record for `field`."""
    return (
        field.half_length + field.goal_line_margin,
        field.half_width + field.touch_line_margin,
        field.half_length,
        field.half_length + field.goal_depth + GOAL_WALL_THICKNESS_M / 2,
        (field.goal_width + GOAL_WALL_THICKNESS_M) / 2,
        field.goal_height,
    )
