"""The `[robot]` table: the hardware description of each robot, and what the strategy may rely on."""

import math
from functools import cache
from typing import Any, Self

from pydantic import Field, field_serializer, field_validator, model_validator

from golazo.model.settings.section import Section
from golazo_protocol.packet import ROBOT_ID_COUNT
from golazo_protocol.wheels import WHEELS
lazy from golazo.model.kinematics import WheelGeometry

FULL_CELL_V = 4.1  # a charged lithium-polymer cell under a light load
_STRONG_DRIBBLER_ACCELERATION_M_S2 = 6.0
_REFERENCE_DRIBBLER_ACCELERATION_M_S2 = 3.3
_MIN_WHEEL_SEPARATION_DEG = 20.0  # two 30 mm wheels, 90 mm from the centre, touch at 19°
_MAX_WHEEL_GAP_DEG = 170.0  # at 180° the centre of mass leaves the wheels' support polygon
_MIN_WHEEL_COUNTS = 200  # per wheel turn; one count in a tick is then 31 rad/s
_NO_LOAD_SPEED_RANGE_M_S = (1.5, 60.0)
_MIN_ROTOR_TIME_CONSTANT_S = 0.002  # two ticks
_MIN_STALL_FORCE_RATIO = 0.25  # a wheel's force at the current limit, over its share of the weight
_GRAVITY_M_S2 = 9.81
_WHEEL_ORDER = "front left, rear left, rear right, front right"


@cache
def _create_geometry(angles_deg: tuple[float, ...], radius: float, distance: float) -> WheelGeometry:
    return WheelGeometry(angles_deg, radius, distance)


class RobotDescription(Section):
    """One robot's hardware. The defaults are the reference robot, and stored descriptions rely on them."""

    board: str = Field(
        default="nucleo_f767zi", min_length=1, description="a supported board's name, or a board file's path"
    )
    wheel_angles_deg: tuple[float, ...] = Field(
        default=(60.0, 135.0, -135.0, -60.0),
        description=f"position of each wheel, counter-clockwise from the dribbler: {_WHEEL_ORDER}",
    )
    wheel_radius: float = Field(default=0.031, ge=0.015, le=0.06, description="m")
    wheel_distance: float = Field(
        default=0.08, ge=0.04, le=0.12, description="m, from the centre to a wheel's contact point"
    )
    gear_ratio: float = Field(default=1.0, ge=0.5, le=30, description="motor turns per wheel turn")
    encoder_counts: float = Field(
        default=4096, ge=6, le=131_072, description="per motor turn: four times the encoder's lines"
    )
    motor_directions: tuple[int, ...] = Field(
        default=(1,) * WHEELS, description="1 if a positive duty turns the robot counter-clockwise, else -1"
    )
    encoder_directions: tuple[int, ...] = Field(
        default=(1,) * WHEELS, description="1 if it counts up as the robot turns counter-clockwise, else -1"
    )
    motor_connectors: tuple[int, ...] = Field(
        default=(0, 1, 2, 3), description="the row of the pin map that each wheel's motor is wired to"
    )
    encoder_connectors: tuple[int, ...] = Field(
        default=(0, 1, 2, 3), description="the row of the pin map that each wheel's encoder is wired to"
    )
    mass: float = Field(default=2.5, ge=0.5, le=10, description="kg, with the battery")
    battery_cells: int = Field(default=4, ge=2, le=8, description="lithium-polymer cells in series")
    motor_torque_constant: float = Field(default=0.0251, ge=0.002, le=0.3, description="Nm/A")
    motor_resistance: float = Field(default=0.464, ge=0.05, le=15, description="ohm, between two terminals")
    motor_inertia: float = Field(default=1.35e-5, ge=1e-8, le=2e-4, description="kg·m²; 1 g·cm² is 1e-7")
    winding_thermal_resistance: float = Field(default=8.28, ge=0.1, le=50, description="K/W, to the housing")
    housing_thermal_resistance: float = Field(default=1.57, ge=0.1, le=50, description="K/W, to the air")
    winding_time_constant: float = Field(default=28.8, ge=1, le=300, description="s, thermal")
    housing_time_constant: float = Field(default=78.3, ge=10, le=3000, description="s, thermal")
    max_winding_temperature: float = Field(default=125.0, ge=80, le=180, description="°C, the motor's rating")
    current_limit: float = Field(default=10.0, ge=0.5, le=20, description="A, the peak for each motor")
    driver_resistance: float = Field(default=0.416, ge=0.05, le=5, description="ohm, of driver and cables")
    driver_dead_zone: float = Field(
        default=0.076, ge=0, le=0.3, description="fraction of full duty below which the driver has no output"
    )
    kicker_voltage: int = Field(default=200, ge=100, le=250, description="V, the charged capacitor")
    max_kick_pulse: float = Field(default=0.01, ge=0.003, le=0.015, description="s, the longest coil pulse")
    dribbler_duty: float = Field(
        default=1.0, ge=0.05, le=1, description="fraction of the battery voltage at full dribbler speed"
    )

    @field_validator("wheel_angles_deg")
    @classmethod
    def _validate_angles(cls, angles: tuple[float, ...]) -> tuple[float, ...]:
        if len(angles) != WHEELS or max(map(abs, angles)) > 360:
            raise ValueError(f"should be {WHEELS} angles from -360 to 360 degrees")
        ordered = sorted(angle % 360 for angle in angles)
        gaps = [end - start for start, end in zip(ordered, [*ordered[1:], ordered[0] + 360], strict=True)]
        if min(gaps) < _MIN_WHEEL_SEPARATION_DEG or max(gaps) > _MAX_WHEEL_GAP_DEG:
            raise ValueError(
                f"cannot drive and steer in every direction: expected {_MIN_WHEEL_SEPARATION_DEG:g} to "
                f"{_MAX_WHEEL_GAP_DEG:g} degrees between adjacent wheels"
            )
        # Faults and the stand check name a wheel by its index, so another order would misidentify the wiring.
        if (expected := sorted(angles, key=lambda angle: angle % 360)) != list(angles):
            raise ValueError(
                f"is not in counter-clockwise order from the dribbler: expected {expected} for these wheels"
            )
        return angles

    @field_validator("motor_directions", "encoder_directions")
    @classmethod
    def _validate_directions(cls, directions: tuple[int, ...]) -> tuple[int, ...]:
        if len(directions) != WHEELS or not set(directions) <= {1, -1}:
            raise ValueError(f"should be {WHEELS} values, each 1 or -1")
        return directions

    @field_validator("motor_connectors", "encoder_connectors")
    @classmethod
    def _validate_connectors(cls, connectors: tuple[int, ...]) -> tuple[int, ...]:
        if sorted(connectors) != list(range(WHEELS)):
            raise ValueError("should contain each of 0, 1, 2 and 3 once")
        return connectors

    @property
    def geometry(self) -> WheelGeometry:
        return _create_geometry(self.wheel_angles_deg, self.wheel_radius, self.wheel_distance)

    @property
    def wheel_counts(self) -> float:
        """Encoder counts per wheel turn."""
        return self.encoder_counts * self.gear_ratio

    @property
    def wheel_torque_constant(self) -> float:
        """The torque constant at the wheel in Nm/A, which equals the back-EMF constant in V·s/rad."""
        return self.motor_torque_constant * self.gear_ratio

    @property
    def battery_v(self) -> float:
        return FULL_CELL_V * self.battery_cells

    @property
    def no_load_speed(self) -> float:
        """The rim speed in m/s at which the back EMF equals the battery voltage."""
        return self.battery_v / self.wheel_torque_constant * self.wheel_radius

    @property
    def force_ratio_per_amp(self) -> float:
        """A wheel's force for each ampere, over its share of the robot's weight."""
        return self.wheel_torque_constant / self.wheel_radius / (self.mass * _GRAVITY_M_S2 / WHEELS)

    @property
    def continuous_current(self) -> float:
        """The current in A that holds the winding at its rated temperature in air at 25 °C."""
        rise_k = self.max_winding_temperature - 25
        thermal_resistance = self.winding_thermal_resistance + self.housing_thermal_resistance
        return math.sqrt(rise_k / thermal_resistance / (self.motor_resistance * (1 + rise_k / 255)))

    def find_conflict(self) -> str | None:
        """Return a message that starts with a key, if the values are impossible in combination."""
        if self.wheel_counts < _MIN_WHEEL_COUNTS:
            return (
                f"encoder_counts = {self.encoder_counts:g} is too coarse for speed control: expected at "
                f"least {math.ceil(_MIN_WHEEL_COUNTS / self.gear_ratio)} at this gear_ratio"
            )
        min_speed, max_speed = _NO_LOAD_SPEED_RANGE_M_S
        if not min_speed <= self.no_load_speed <= max_speed:
            product = self.gear_ratio * self.no_load_speed
            return (
                f"gear_ratio = {self.gear_ratio:g} gives a no-load speed of {self.no_load_speed:.2g} m/s: "
                f"expected {product / max_speed:.2g} to {product / min_speed:.2g} with this "
                "motor_torque_constant, wheel_radius and battery_cells"
            )
        if self.current_limit < (min_current := _MIN_STALL_FORCE_RATIO / self.force_ratio_per_amp):
            return (
                f"current_limit = {self.current_limit:g} cannot accelerate the robot: expected at least "
                f"{min_current:.2g} with this motor_torque_constant, gear_ratio, wheel_radius and mass"
            )
        resistance = self.motor_resistance + self.driver_resistance
        min_inertia = _MIN_ROTOR_TIME_CONSTANT_S * self.motor_torque_constant**2 / resistance
        if self.motor_inertia < min_inertia:
            return (
                f"motor_inertia = {self.motor_inertia:g} is too low for speed control at 1 kHz: expected at "
                f"least {min_inertia:.2g} with this motor_torque_constant and motor_resistance"
            )
        return None

    def list_differences(self, other: RobotDescription) -> list[str]:
        """Return the keys whose values differ from those of `other`, except `board`."""
        return [key for key in HARDWARE_KEYS if getattr(self, key) != getattr(other, key)]


REFERENCE_DESCRIPTION = RobotDescription()
# What a robot stores. `board` can be a path, which differs between computers.
HARDWARE_KEYS = tuple(key for key in RobotDescription.model_fields if key != "board")


class RobotSettings(RobotDescription):
    """The description that the team's robots share, their differences by id, and their ball handling."""

    center_to_dribbler: float = Field(default=0.075, gt=0.03, le=0.09, description="m, to the flat front")
    dribbler_width: float = Field(default=0.07, gt=0.02, le=0.15, description="m")
    has_dribbler: bool = Field(default=True, description="false: never rely on holding the ball")
    dribbler_acceleration: float = Field(
        default=_REFERENCE_DRIBBLER_ACCELERATION_M_S2,
        ge=0.5,
        le=30,
        description="m/s² of the ball, above which the dribbler loses it",
    )
    has_chipper: bool = Field(default=True, description="false: only flat kicks")
    max_kick_speed: float = Field(default=6.0, gt=1, le=6.5, description="m/s; the rules allow the ball 6.5")
    sideways_kept: float = Field(
        default=0.35,
        ge=0,
        le=1,
        description="fraction of the ball's speed along the dribbler that remains after a one-touch kick",
    )
    by_id: dict[int, RobotDescription] = Field(
        default={}, description="one robot's own value of a key from board to dribbler_duty: by_id.3.mass"
    )

    @field_serializer("by_id")
    def _serialize_overrides(self, by_id: dict[int, RobotDescription]) -> dict[int, dict[str, Any]]:
        return {robot_id: overrides.model_dump(exclude_unset=True) for robot_id, overrides in by_id.items()}

    @model_validator(mode="after")
    def _validate_robots(self) -> Self:
        if conflict := self.find_conflict():
            raise ValueError(conflict)
        for robot_id in self.by_id:
            if not 0 <= robot_id < ROBOT_ID_COUNT:
                raise ValueError(f"by_id.{robot_id} is not a robot id: expected 0 to {ROBOT_ID_COUNT - 1}")
            if conflict := self.get_description(robot_id).find_conflict():
                raise ValueError(f"by_id.{robot_id}.{conflict}")
        return self

    @property
    def dribbler_scale(self) -> float:
        """`dribbler_acceleration` relative to that of the reference robot."""
        return self.dribbler_acceleration / _REFERENCE_DRIBBLER_ACCELERATION_M_S2

    @property
    def has_strong_dribbler(self) -> bool:
        """Whether the dribbler holds the ball while the robot accelerates sideways and turns."""
        return self.has_dribbler and self.dribbler_acceleration >= _STRONG_DRIBBLER_ACCELERATION_M_S2

    @property
    def is_reference(self) -> bool:
        """Whether every robot has the default hardware."""
        return not self.by_id and not self.list_differences(REFERENCE_DESCRIPTION)

    def scale_turn_rate(self, reference_rate: float) -> float:
        """Return our turn rate with the ball in rad/s, given `reference_rate` for the reference dribbler."""
        return reference_rate * math.sqrt(self.dribbler_scale)

    def get_description(self, robot_id: int | None = None) -> RobotDescription:
        """Return the description of robot `robot_id`, or the shared one if it is None."""
        values = self.model_dump(include=set(RobotDescription.model_fields), exclude_unset=True)
        if robot_id is not None and robot_id in self.by_id:
            values |= self.by_id[robot_id].model_dump(exclude_unset=True)
        return RobotDescription.model_construct(**values)

    def list_descriptions(self) -> list[RobotDescription]:
        """Return the shared description, followed by that of each robot in `by_id`."""
        return [self.get_description(robot_id) for robot_id in (None, *self.by_id)]

    def replace_description(self, robot_id: int, description: RobotDescription) -> RobotSettings:
        """Return these settings with overrides that give robot `robot_id` the hardware of `description`."""
        keys = description.list_differences(self)
        overrides = {key: getattr(description, key) for key in keys}
        if (board := self.get_description(robot_id).board) != self.board:
            overrides["board"] = board
        by_id = {key: value for key, value in self.by_id.items() if key != robot_id}
        if overrides:
            by_id[robot_id] = RobotDescription(**overrides)
        return self.model_copy(update={"by_id": by_id})
