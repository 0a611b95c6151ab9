"""Speed control of the four wheels, in integers below 2^30, without allocation.

The robot runs this file and the simulator compiles it with Numba, so it uses only what both support. All
state is one `array('i')` from `create_drive_state`. Call `set_target_velocity` for each command and
`step_controller` each millisecond.
"""

from array import array

from golazo_protocol.hints import const, machine_code

# Offsets in the state. Parameters: the first five have one element per wheel.
KP = const(0)  # mV per rad/s
KI = const(4)  # mV per rad
BACK_EMF = const(8)  # mV per 100 rad/s
FRICTION = const(12)  # mV
DEAD_ZONE = const(16)  # duty below which the driver has no output
WHEEL_INERTIA = const(20)  # mV per 10 rad/s²
BODY_INERTIA = const(21)  # mV per 10 rad/s²; three elements: forward, lateral, rotation
RESISTANCE = const(24)  # milliohm, of motor and driver together
RAMP_CURRENT = const(25)  # mA available to a speed ramp: about the traction limit
PUSH_SCALE = const(26)  # %, per wheel: its voltage per torque, relative to the mean
PARAMETER_COUNT = const(30)
# Inputs, written before `step_controller`.
BATTERY = const(30)  # mV
COUNTS = const(31)  # each wheel's encoder counts since the last tick
CURRENT_LIMIT = const(35)  # mA, each wheel
# Outputs, one element per wheel.
DUTY = const(39)  # signed, of FULL_DUTY; 0 coasts
BRAKE = const(43)  # 1: short the winding for this tick
SPEED = const(47)  # mrad/s, filtered
CURRENT = const(51)  # mA, estimated
TARGET = const(55)  # mrad/s
REFERENCE = const(59)  # mrad/s, ramped towards the target
# Internal state.
_RAMP_FEED_FORWARD = const(63)  # mV for the ramp's acceleration
_ERROR = const(67)  # mrad/s, filtered
_INTEGRAL = const(71)  # µV
_BRAKE_ACCUMULATOR = const(75)  # mV
_REMAINING_RAMP_TICKS = const(79)  # ticks
_COMPENSATION = const(80)  # mV
# Constants from the robot's description.
_CONSTANTS = const(84)
_PER_FORWARD = const(84)  # mrad/s of each wheel per m/s
_PER_LEFT = const(88)
_PER_SPIN = const(92)  # mrad/s per rad/s, of all wheels
_MAX_SPEED = const(93)  # mm/s; with _MAX_SPIN, keeps each target below MAX_WHEEL_SPEED_MRAD_S
_MAX_SPIN = const(94)  # mrad/s
_FORCE_DISTRIBUTION = const(95)  # three rows of four, of norm 1000: the wheel forces for each axis
_FORWARD_DIVISOR = const(107)  # converts the product of two projected speeds to rad/s²
_LEFT_DIVISOR = const(108)
_MRAD_S_PER_COUNT = const(109)  # for one count per tick
_MAX_COUNTS = const(110)  # per tick, at MAX_WHEEL_SPEED_MRAD_S: more is a glitch
DRIVE_STATE_SIZE = const(111)

FULL_DUTY = const(10_000)
MAX_WHEEL_SPEED_MRAD_S = const(613_600)  # keeps the ramp's impulses within 31 bits
_MAX_PROJECTED_CHANGE = const(60_000)  # about 12 m/s; keeps its product with an inertia within 31 bits
_MAX_ERROR_MRAD_S = const(100_000)
_FILTER_SHIFT = const(2)  # averages the encoder's steps over four ticks
_RAMP_TICKS = const(16)  # interpolates 60 Hz commands into a smooth ramp, which reduces motor heating
_SHORT_RAMP_TICKS = const(80)
_MAX_ROTATION_DECIRAD_S = const(4000)  # keeps its product with a speed within 31 bits
_MAX_COMPENSATION_MV = const(30_000)  # keeps the compensation products within 31 bits
_FRICTION_FADE_MRAD_S = const(1000)  # mrad/s below which friction's feed-forward fades out
_MIN_BATTERY_MV = const(5000)

# The reference robot's values, and the range of each within which no result leaves 31 bits.
_RANGES = (  # element count, default, minimum, maximum
    (4, 900, 0, 10_000),  # KP
    (4, 12_000, 0, 100_000),  # KI
    (4, 2600, 0, 40_000),  # BACK_EMF
    (4, 360, 0, 3000),  # FRICTION
    (4, 760, 0, 3000),  # DEAD_ZONE
    (1, 32, 0, 1500),  # WHEEL_INERTIA
    (1, 337, 0, 4500),  # BODY_INERTIA
    (1, 578, 0, 4500),
    (1, 122, 0, 1500),
    (1, 880, 100, 20_000),  # RESISTANCE
    (1, 6000, 100, 20_000),  # RAMP_CURRENT
    (4, 100, 50, 200),  # PUSH_SCALE
)
DEFAULTS, MIN_VALUES, MAX_VALUES = (
    tuple(row[column] for row in _RANGES for _ in range(row[0])) for column in (1, 2, 3)
)


def create_drive_state(constants: "list[int]") -> "array[int]":
    """Return the state with default parameters. CURRENT_LIMIT is zero until `heat` sets it."""
    return array("i", DEFAULTS + (0,) * (_CONSTANTS - PARAMETER_COUNT) + tuple(constants))


@machine_code
def clamp_magnitude(value: int, bound: int) -> int:
    return bound if value > bound else -bound if value < -bound else value


@machine_code
def reset_controller(drive: "array[int]") -> None:
    """Reset the controller to the measured speeds after a pause. Call `set_target_velocity` next."""
    for wheel in range(4):
        drive[TARGET + wheel] = drive[REFERENCE + wheel] = drive[SPEED + wheel]
        drive[_RAMP_FEED_FORWARD + wheel] = drive[_ERROR + wheel] = 0
        drive[_INTEGRAL + wheel] = drive[_BRAKE_ACCUMULATOR + wheel] = 0
    drive[_REMAINING_RAMP_TICKS] = 0


@machine_code
def short_windings(drive: "array[int]") -> None:
    """Brake all wheels passively.

    Until `reset_controller`, call `update_speed_estimate` instead of `step_controller`.
    """
    for wheel in range(4):
        drive[DUTY + wheel] = drive[CURRENT + wheel] = 0
        drive[BRAKE + wheel] = 1


@machine_code
def set_target_velocity(drive: "array[int]", forward_mm_s: int, left_mm_s: int, spin_mrad_s: int) -> None:
    """Start a ramp to a body velocity, of equal duration for all wheels. Idempotent."""
    forward = clamp_magnitude(forward_mm_s, drive[_MAX_SPEED])
    left = clamp_magnitude(left_mm_s, drive[_MAX_SPEED])
    rotation = drive[_PER_SPIN] * clamp_magnitude(spin_mrad_s, drive[_MAX_SPIN])
    changed = 0
    for wheel in range(4):
        target = (drive[_PER_FORWARD + wheel] * forward + drive[_PER_LEFT + wheel] * left + rotation) // 1000
        if target != drive[TARGET + wheel]:
            drive[TARGET + wheel] = target
            changed = 1
    if changed:
        plan_ramp(drive)


@machine_code
def project_wheel_speeds(drive: "array[int]", offset: int, axis: int) -> int:
    """Return the four speeds at `offset` projected on `axis` (forward, lateral, rotation), in 0.01 rad/s."""
    total = 0
    for wheel in range(4):
        total += drive[_FORCE_DISTRIBUTION + 4 * axis + wheel] * (drive[offset + wheel] // 10)
    return total // 1000


@machine_code
def store_rotation_compensation(drive: "array[int]", forward: int, left: int, rotation: int) -> None:
    """Store each wheel's rotation compensation in mV in `_COMPENSATION`.

    `forward`, `left` and `rotation` are from `project_wheel_speeds`. A robot that rotates while it drives
    straight changes its wheel speeds but not its field velocity. The voltage that would curve its path along
    with its heading cancels that part of the ramp's voltage.
    """
    angular_velocity = clamp_magnitude(rotation // 10, _MAX_ROTATION_DECIRAD_S)
    forward_rate = clamp_magnitude(-angular_velocity * left // drive[_FORWARD_DIVISOR], _MAX_PROJECTED_CHANGE)
    left_rate = clamp_magnitude(angular_velocity * forward // drive[_LEFT_DIVISOR], _MAX_PROJECTED_CHANGE)
    forward_mv = clamp_magnitude(forward_rate * drive[BODY_INERTIA] // 10, _MAX_COMPENSATION_MV)
    left_mv = clamp_magnitude(left_rate * drive[BODY_INERTIA + 1] // 10, _MAX_COMPENSATION_MV)
    for wheel in range(4):
        drive[_COMPENSATION + wheel] = (
            forward_mv * drive[_FORCE_DISTRIBUTION + wheel] + left_mv * drive[_FORCE_DISTRIBUTION + 4 + wheel]
        ) // 1000


@machine_code
def store_ramp_impulses(drive: "array[int]", forward: int, left: int, rotation: int) -> None:
    """Store in `_RAMP_FEED_FORWARD` each wheel's impulse in mV·ms from this body velocity to `TARGET`."""
    forward_change = clamp_magnitude(project_wheel_speeds(drive, TARGET, 0) - forward, _MAX_PROJECTED_CHANGE)
    left_change = clamp_magnitude(project_wheel_speeds(drive, TARGET, 1) - left, _MAX_PROJECTED_CHANGE)
    rotation_change = project_wheel_speeds(drive, TARGET, 2) - rotation
    for wheel in range(4):
        impulse = drive[WHEEL_INERTIA] * ((drive[TARGET + wheel] - drive[REFERENCE + wheel]) // 10)
        impulse += drive[BODY_INERTIA] * (forward_change * drive[_FORCE_DISTRIBUTION + wheel] // 1000)
        impulse += drive[BODY_INERTIA + 1] * (left_change * drive[_FORCE_DISTRIBUTION + 4 + wheel] // 1000)
        impulse += drive[BODY_INERTIA + 2] * (
            rotation_change * drive[_FORCE_DISTRIBUTION + 8 + wheel] // 1000
        )
        drive[_RAMP_FEED_FORWARD + wheel] = impulse


@machine_code
def compute_ramp_ticks(drive: "array[int]") -> int:
    """Return the duration in ticks that the impulses in `_RAMP_FEED_FORWARD` need at `RAMP_CURRENT`."""
    ramp_mv = drive[RAMP_CURRENT] * drive[RESISTANCE] // 1000
    ticks = 0
    for wheel in range(4):
        target, impulse = drive[TARGET + wheel], drive[_RAMP_FEED_FORWARD + wheel]
        compensation_mv = drive[_COMPENSATION + wheel]
        # Deceleration may use a third more current.
        max_mv = ramp_mv + ramp_mv // 3 if (impulse > 0) != (target > 0) or target == 0 else ramp_mv
        available_mv = max_mv - compensation_mv if impulse > 0 else max_mv + compensation_mv
        ticks = max(ticks, abs(impulse) // max(max_mv // 2, available_mv))
    # A short ramp may use 50 % more current, so that the reference catches up after a lost command.
    return max(_RAMP_TICKS, min(ticks, max(ticks * 2 // 3, 2 * ticks - _SHORT_RAMP_TICKS)))


@machine_code
def plan_ramp(drive: "array[int]") -> None:
    """Set the duration of the ramp from `REFERENCE` to `TARGET`, and each wheel's feed-forward in mV."""
    forward, left = project_wheel_speeds(drive, REFERENCE, 0), project_wheel_speeds(drive, REFERENCE, 1)
    rotation = project_wheel_speeds(drive, REFERENCE, 2)
    store_rotation_compensation(drive, forward, left, rotation)
    store_ramp_impulses(drive, forward, left, rotation)
    ticks = compute_ramp_ticks(drive)
    for wheel in range(4):
        feed_forward_mv = drive[_RAMP_FEED_FORWARD + wheel] // ticks + drive[_COMPENSATION + wheel]
        drive[_RAMP_FEED_FORWARD + wheel] = feed_forward_mv * drive[PUSH_SCALE + wheel] // 100
    drive[_REMAINING_RAMP_TICKS] = ticks


@machine_code
def update_speed_estimate(drive: "array[int]", wheel: int) -> int:
    """Update the filtered SPEED of `wheel`, and return its unfiltered speed in mrad/s.

    In open loop, call this instead of `step_controller`.
    """
    speed = clamp_magnitude(drive[COUNTS + wheel], drive[_MAX_COUNTS]) * drive[_MRAD_S_PER_COUNT]
    drive[SPEED + wheel] += (speed - drive[SPEED + wheel]) >> _FILTER_SHIFT
    return speed


@machine_code
def step_controller(drive: "array[int]") -> None:
    """Run one tick of PI control with feed-forward, from the inputs to the outputs in `drive`."""
    battery = max(drive[BATTERY], _MIN_BATTERY_MV)
    remaining_ticks = drive[_REMAINING_RAMP_TICKS]
    if remaining_ticks:
        drive[_REMAINING_RAMP_TICKS] = remaining_ticks - 1
    for wheel in range(4):
        reference = drive[REFERENCE + wheel]
        error = clamp_magnitude(reference - update_speed_estimate(drive, wheel), _MAX_ERROR_MRAD_S)
        error = drive[_ERROR + wheel] + ((error - drive[_ERROR + wheel]) >> _FILTER_SHIFT)
        drive[_ERROR + wheel] = error

        feed_forward = drive[BACK_EMF + wheel] * (reference // 100) // 1000
        feed_forward += (
            drive[FRICTION + wheel]
            * clamp_magnitude(reference, _FRICTION_FADE_MRAD_S)
            // _FRICTION_FADE_MRAD_S
        )
        if remaining_ticks:
            feed_forward += drive[_RAMP_FEED_FORWARD + wheel]
            drive[REFERENCE + wheel] = reference + (drive[TARGET + wheel] - reference) // remaining_ticks
        requested_voltage = (
            feed_forward + drive[KP + wheel] * error // 1000 + drive[_INTEGRAL + wheel] // 1000
        )

        emf = drive[BACK_EMF + wheel] * (drive[SPEED + wheel] // 100) // 1000
        headroom = drive[CURRENT_LIMIT + wheel] * drive[RESISTANCE] // 1000
        voltage = emf + clamp_magnitude(requested_voltage - emf, headroom)
        voltage = clamp_magnitude(voltage, battery * (FULL_DUTY - drive[DEAD_ZONE + wheel]) // FULL_DUTY)
        if voltage == requested_voltage or (requested_voltage > voltage) != (error > 0):  # anti-windup
            drive[_INTEGRAL + wheel] += drive[KI + wheel] // 10 * error // 100
        drive[CURRENT + wheel] = (voltage - emf) * 1000 // drive[RESISTANCE]
        apply_voltage(drive, wheel, voltage, emf, battery)


@machine_code
def apply_voltage(drive: "array[int]", wheel: int, voltage: int, emf: int, battery: int) -> None:
    """Set the DUTY and BRAKE of `wheel` for `voltage`, given its back `emf` and `battery`, all in mV.

    Below the back EMF the driver only coasts, so a proportional fraction of the ticks short the winding.
    """
    duty = brake = 0
    if 0 <= voltage < emf or emf < voltage <= 0:
        accumulated_mv = drive[_BRAKE_ACCUMULATOR + wheel] + abs(emf - voltage)
        if 2 * accumulated_mv >= abs(emf):
            accumulated_mv -= abs(emf)
            brake = 1
        drive[_BRAKE_ACCUMULATOR + wheel] = accumulated_mv
    elif voltage:
        duty = drive[DEAD_ZONE + wheel] + abs(voltage) * FULL_DUTY // battery
    drive[DUTY + wheel] = duty if voltage > 0 else -duty
    drive[BRAKE + wheel] = brake
