"""The simulator state: one NumPy record, laid out from these classes, that kernels access by field name."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.settings.robot import RobotDescription
from golazo.model.structs import get_array_type
from golazo_firmware.robot.heat import PEAK_CURRENT, THERMAL_STATE_SIZE, create_thermal_state
from golazo_firmware.robot.wheel_control import (
    CURRENT_LIMIT,
    DRIVE_STATE_SIZE,
    PARAMETER_COUNT,
    create_drive_state,
)
from golazo_protocol.wheels import WHEELS
from golazo_tools.simulator.derivation import derive_constants, derive_count_shift
from golazo_tools.simulator.realism import Realism
from golazo_tools.simulator.spec import RobotSpec

TICKS_PER_SECOND = 1000
TICK_S = 1 / TICKS_PER_SECOND
SLOT_COUNT = 2 * ROBOT_ID_COUNT  # a robot's slot is color × ROBOT_ID_COUNT + id
AMBIENT_TEMPERATURE_C = 25.0


class _MotorFields:
    """The fields that `initialize_robot` copies from a `Motor`."""

    torque_constant: float
    resistance: float
    dead_zone: float
    inertia: float
    friction: float
    drag: float
    peak_current: float


class WheelRecord(_MotorFields):
    """The parameters and state of one motor with its driver, encoder and wheel."""

    direction_forward: float  # the unit vector along which a positive speed drives, in the robot frame
    direction_left: float

    # Precomputed, to keep divisions out of the tick.
    conductance: float  # 1/ohm at the current winding temperature
    speed_per_torque: float  # rad/s that 1 Nm adds in one tick
    contact_mass: float  # kg; the effective mass at the contact between wheel and carpet

    duty: float  # -1 to 1
    is_braking: bool
    is_jammed: bool
    speed: float  # rad/s
    angle_counts: float  # wheel angle in encoder counts, with the fractional part
    encoder_count: int
    current: float  # A
    squared_current_sum: float  # A², since the last temperature update
    winding_c: float
    housing_c: float


class _RobotSpecFields:
    """The fields that `initialize_robot` copies from a `RobotSpec`."""

    battery: float
    mass: float
    yaw_inertia: float
    traction: float
    carpet_friction: float
    carpet_drag: float
    center_to_dribbler: float
    dribbler_width: float
    dribbler_acceleration: float
    has_dribbler: bool
    has_chipper: bool
    max_kick_speed: float
    max_chip_speed: float
    recharge_time: float


class _DescriptionFields:
    """The fields that `initialize_robot` copies from a `RobotDescription`."""

    wheel_radius: float
    wheel_distance: float
    motor_resistance: float
    winding_thermal_resistance: float
    housing_thermal_resistance: float
    winding_time_constant: float
    housing_time_constant: float
    kicker_voltage: float


class RobotRecord(_RobotSpecFields, _DescriptionFields):
    """The parameters and state of one robot, in SI units and the field frame."""

    counts_per_radian: float  # of a wheel
    count_shift: int  # the low bits of the encoder count that the firmware drops
    is_present: bool
    is_pin_controlled: bool  # controlled through `Pins` instead of the radio
    is_suspended: bool
    x: float
    y: float
    cos_heading: float
    sin_heading: float
    vx: float
    vy: float
    angular_velocity: float
    wheels: Annotated[Sequence[WheelRecord], WheelRecord, WHEELS]
    controller: Annotated[Any, np.int32, DRIVE_STATE_SIZE]  # state of the firmware's wheel controller
    thermal: Annotated[Any, np.int32, THERMAL_STATE_SIZE]  # state of the firmware's thermal protection
    command_age_ms: int  # the firmware's command timer, which saturates at DISARM_MS
    last_command_tick: int
    command_count: int
    recharged_tick: int
    kick_count: int
    kick_speed: float
    is_chip: bool
    dribbler_level: float  # fraction of full speed
    is_beam_broken: bool
    beam_dropout_end_tick: int
    misread_id_mask: int  # the bit of the id that the cameras currently misread, or 0


class BallRecord:
    """The fields of `BallState`, in the same order."""

    x: float
    y: float
    z: float
    vx: float
    vy: float
    vz: float
    rolling_transition_speed: float
    bounces: float


class WallGeometry:
    """Wall coordinates in meters, for the +x, +y quadrant. The other quadrants are mirror images."""

    boundary_x: float
    boundary_y: float
    goal_line_x: float
    goal_back_x: float
    goal_side_y: float
    goal_height: float


class RngState:
    """The state of one random number generator."""

    state: np.uint64


class SimulatorState:
    """All state that kernels read or write."""

    tick: int
    robots: Annotated[Sequence[RobotRecord], RobotRecord, SLOT_COUNT]
    ball: BallRecord
    walls: WallGeometry
    realism: Realism
    # Separate streams, so that an extra camera or a lost packet does not change the kick noise.
    kick_rng: RngState
    camera_rng: RngState
    radio_rng: RngState


# Python passes the state to a kernel as an array of length 1.
type StateArray = Annotated[NDArray[Any], get_array_type(SimulatorState)]


def initialize_robot(robot: Any, spec: RobotSpec) -> None:
    """Initialize the zeroed `RobotRecord` `robot` from `spec`, at ambient temperature.

    Raises TypeError if the fields of `spec` or of one of its motors differ from those of the record.
    """
    _copy_fields(
        spec, robot, _RobotSpecFields, excluded=("motors", "drive_parameters", "description", "by_id")
    )
    _apply_description(robot, spec.description)
    for motor, wheel in zip(spec.motors, robot["wheels"], strict=True):
        _copy_fields(motor, wheel, _MotorFields)
    robot["wheels"]["winding_c"] = robot["wheels"]["housing_c"] = AMBIENT_TEMPERATURE_C
    robot["controller"][:PARAMETER_COUNT] = spec.drive_parameters


def _apply_description(robot: Any, description: RobotDescription) -> None:
    for name in _DescriptionFields.__annotations__:
        robot[name] = getattr(description, name)
    angles = [math.radians(angle) for angle in description.wheel_angles_deg]
    robot["wheels"]["direction_forward"] = [-math.sin(angle) for angle in angles]
    robot["wheels"]["direction_left"] = [math.cos(angle) for angle in angles]
    robot["counts_per_radian"] = description.wheel_counts / math.tau
    robot["count_shift"] = derive_count_shift(description)
    constants = derive_constants(description)
    # The robot was switched on long before it is placed, so the power-on estimate has decayed.
    robot["thermal"] = create_thermal_state(constants["thermal"], may_be_hot=False)
    robot["controller"] = create_drive_state(constants["drive"])
    robot["controller"][CURRENT_LIMIT : CURRENT_LIMIT + WHEELS] = robot["thermal"][PEAK_CURRENT]


def _copy_fields(source: object, record: Any, layout: type, excluded: tuple[str, ...] = ()) -> None:
    """Copy the fields of `layout` from `source` to `record`. `source` may have no others but `excluded`."""
    actual, expected = vars(source).keys() - excluded, layout.__annotations__.keys()
    if actual != expected:
        raise TypeError(
            f"the fields of {type(source).__name__} do not match {layout.__name__}: "
            f"missing {sorted(expected - actual)}, unexpected {sorted(actual - expected)}"
        )
    for name in expected:
        record[name] = getattr(source, name)
