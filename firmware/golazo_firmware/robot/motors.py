"""Encoder input and motor output in braked, closed-loop or open-loop mode, with a sample history."""

from array import array

from golazo_firmware.robot.wheel_control import (
    BACK_EMF,
    BATTERY,
    BRAKE,
    COUNTS,
    CURRENT,
    CURRENT_LIMIT,
    DEAD_ZONE,
    DUTY,
    FULL_DUTY,
    RESISTANCE,
    SPEED,
    TARGET,
    clamp_magnitude,
    create_drive_state,
    plan_ramp,
    reset_controller,
    set_target_velocity,
    short_windings,
    step_controller,
    update_speed_estimate,
)
from golazo_protocol.command_codec import VALUES
from golazo_protocol.hints import const, machine_code
from golazo_protocol.samples import BRAKING, FIELD_COUNT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from golazo_firmware.boards.interface import RobotBoard
    from golazo_protocol.hints import Shorts

HISTORY_TICKS = const(2048)  # a power of two
_MAX_WHEEL_SPEED_MRAD_S = const(500_000)
_BRAKED = const(0)
_CLOSED_LOOP = const(1)
_OPEN_LOOP = const(2)

# Offsets in the wiring constants from the robot's description. The first four have one element per wheel.
_MOTOR_CONNECTOR = const(0)
_MOTOR_DIRECTION = const(4)  # 1 or -1
_ENCODER_CONNECTOR = const(8)
_ENCODER_DIRECTION = const(12)
_COUNT_SHIFT = const(16)  # the low bits of a fine encoder that are dropped, so that a sample fits its field


class Motors:
    def __init__(self, board: "RobotBoard", drive_constants: "list[int]", wiring: "Sequence[int]") -> None:
        self._set_motor = board.set_motor
        self._wiring = array("i", wiring)
        self._encoders = tuple(board.encoders[wiring[_ENCODER_CONNECTOR + wheel]] for wheel in range(4))
        self.drive = create_drive_state(drive_constants)
        self.positions = array("i", (0, 0, 0, 0))  # the encoders' 16-bit counters, before the wiring applies
        self.read_encoders()
        self.history = array("h", bytearray(2 * FIELD_COUNT * HISTORY_TICKS))
        self._duties = array("i", (0, 0, 0, 0))
        self.brake_wheels()

    def brake_wheels(self) -> None:
        self._mode = _BRAKED
        short_windings(self.drive)

    def stop_wheels(self) -> None:
        """Decelerate under speed control if it is active: that stops far sooner than shorted windings."""
        if self._mode == _CLOSED_LOOP:
            set_target_velocity(self.drive, 0, 0, 0)
        else:
            self.brake_wheels()

    def set_velocity(self, command: "array[int]") -> None:
        if self._mode != _CLOSED_LOOP:
            self._enter_closed_loop()
        set_target_velocity(self.drive, command[VALUES], command[VALUES + 1], command[VALUES + 2])

    def set_wheel_speeds(self, command: "array[int]") -> None:
        if self._mode != _CLOSED_LOOP:
            self._enter_closed_loop()
        changed = False
        for wheel in range(4):
            target = clamp_magnitude(command[VALUES + wheel], _MAX_WHEEL_SPEED_MRAD_S)
            changed = changed or target != self.drive[TARGET + wheel]
            self.drive[TARGET + wheel] = target
        if changed:
            plan_ramp(self.drive)

    def set_duties(self, command: "array[int]") -> None:
        self._mode = _OPEN_LOOP
        for wheel in range(4):
            self._duties[wheel] = clamp_magnitude(command[VALUES + wheel], FULL_DUTY)

    def read_encoders(self) -> None:
        _read_encoder_deltas(self.drive, self.positions, self._encoders, self._wiring)

    def update_outputs(self, tick: int) -> None:
        drive = self.drive
        if self._mode == _CLOSED_LOOP:
            step_controller(drive)
        else:
            for wheel in range(4):
                update_speed_estimate(drive, wheel)
                if self._mode == _OPEN_LOOP:
                    _apply_duty(drive, wheel, self._duties[wheel])
        _write_outputs(drive, self._set_motor, self.history, tick, self._wiring)

    def _enter_closed_loop(self) -> None:
        self._mode = _CLOSED_LOOP
        reset_controller(self.drive)


@machine_code
def _read_encoder_deltas(
    drive: "array[int]",
    positions: "array[int]",
    encoders: "tuple[Callable[[], int], ...]",
    wiring: "array[int]",
) -> None:
    shift, counts_offset = wiring[_COUNT_SHIFT], COUNTS  # an imported constant is a dictionary lookup
    for wheel in range(4):
        position = encoders[wheel]() >> shift << shift
        delta = (((position - positions[wheel]) & 0xFFFF) ^ 0x8000) - 0x8000
        drive[counts_offset + wheel] = (delta >> shift) * wiring[_ENCODER_DIRECTION + wheel]
        positions[wheel] = position


@machine_code
def _write_outputs(
    drive: "array[int]",
    set_motor: "Callable[[int, int, int], None]",
    history: "Shorts",
    tick: int,
    wiring: "array[int]",
) -> None:
    """Set the motor pins, and record the counts since the last tick and the duty until the next."""
    offset = (tick & (HISTORY_TICKS - 1)) * FIELD_COUNT
    duty_offset, brake_offset, counts_offset = DUTY, BRAKE, COUNTS
    for wheel in range(4):
        duty, brake = drive[duty_offset + wheel], drive[brake_offset + wheel]
        set_motor(wiring[_MOTOR_CONNECTOR + wheel], duty * wiring[_MOTOR_DIRECTION + wheel], brake)
        history[offset + wheel] = BRAKING if brake else duty
        history[offset + wheel + 4] = drive[counts_offset + wheel]


@machine_code
def _apply_duty(drive: "array[int]", wheel: int, requested_duty: int) -> None:
    """Set the duty of `wheel` to `requested_duty`, reduced if necessary to meet the current limit."""
    sign = -1 if requested_duty < 0 else 1
    battery, dead_zone, resistance = max(drive[BATTERY], 1), drive[DEAD_ZONE + wheel], drive[RESISTANCE]
    emf = sign * drive[BACK_EMF + wheel] * (drive[SPEED + wheel] // 100) // 1000
    max_voltage = clamp_magnitude(emf + drive[CURRENT_LIMIT + wheel] * resistance // 1000, battery)
    duty = (
        min(sign * requested_duty, dead_zone + max_voltage * FULL_DUTY // battery) if max_voltage > 0 else 0
    )
    voltage = (duty - dead_zone) * battery // FULL_DUTY
    drive[CURRENT + wheel] = sign * (voltage - emf) * 1000 // resistance if voltage > max(emf, 0) else 0
    drive[DUTY + wheel] = sign * duty
    drive[BRAKE + wheel] = 0
