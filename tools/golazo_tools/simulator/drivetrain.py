"""The drivetrain model: the firmware's wheel controller, drivers, motors, temperatures and traction."""

import math

from numba.extending import register_jitable

from golazo.model.ball_model import GRAVITY_M_S2
from golazo.model.jit import subkernel
from golazo_firmware.robot import command_timeout, heat
from golazo_firmware.robot import wheel_control as firmware
from golazo_protocol.wheels import WHEELS
from golazo_tools.simulator.state import AMBIENT_TEMPERATURE_C, TICK_S, RobotRecord, WheelRecord

# The firmware does not import Numba. Registering its functions lets kernels call them unmodified.
for _function in (
    firmware.clamp_magnitude,
    firmware.reset_controller,
    firmware.set_target_velocity,
    firmware.project_wheel_speeds,
    firmware.store_rotation_compensation,
    firmware.store_ramp_impulses,
    firmware.compute_ramp_ticks,
    firmware.plan_ramp,
    firmware.update_speed_estimate,
    firmware.step_controller,
    firmware.apply_voltage,
    firmware.short_windings,
    heat.update_thermal_limit,
    command_timeout.get_timeout_action,
):
    register_jitable(error_model="numpy", _nrt=False, forceinline=True)(_function)

_STICTION_SPEED_M_S = 0.002  # friction scales down below this, so that it cannot reverse a robot
_MAX_COMMAND_MAGNITUDE = 1000.0  # m/s or rad/s: keeps the conversion to integers defined
_FLUSH_THRESHOLD = 1e-12  # m/s or rad/s
_THERMAL_STAGGER_TICKS = heat.STEP_MS // WHEELS  # the firmware updates one wheel at a time

THERMAL_PERIOD_TICKS = 100  # of the true temperatures, which the firmware only estimates
_COPPER_COEFFICIENT_PER_K = 0.0039


@subkernel
def apply_velocity_command(robot: RobotRecord, forward: float, left: float, angular_velocity: float) -> None:
    """Set the velocity setpoint of `robot` (m/s and rad/s, robot frame) and restart its command timer."""
    if robot.command_age_ms == command_timeout.DISARM_MS:
        firmware.reset_controller(robot.controller)
    robot.command_age_ms = 0
    firmware.set_target_velocity(
        robot.controller,
        _convert_to_thousandths(forward),
        _convert_to_thousandths(left),
        _convert_to_thousandths(angular_velocity),
    )


@subkernel
def _convert_to_thousandths(value: float) -> int:
    return round(1000 * max(-_MAX_COMMAND_MAGNITUDE, min(value, _MAX_COMMAND_MAGNITUDE)))


@subkernel
def initialize_drivetrain(robot: RobotRecord) -> None:
    """Precompute the wheel constants of `robot`, and match its wheels and controller to its velocity."""
    forward, left = rotate_to_robot_frame(robot, robot.vx, robot.vy)
    for index in range(WHEELS):
        wheel = robot.wheels[index]
        wheel.speed_per_torque = TICK_S / wheel.inertia
        inverse_mass = (
            robot.wheel_radius**2 / wheel.inertia
            + 1 / robot.mass
            + robot.wheel_distance**2 / robot.yaw_inertia
        )
        # All four impulses act on the body at once, which must not overshoot if the wheels are heavy.
        wheel.contact_mass = 1 / max(inverse_mass, WHEELS * robot.wheel_distance**2 / robot.yaw_inertia)
        wheel.conductance = 1 / (wheel.resistance + _compute_resistance_increase(robot, wheel))
        wheel.speed = (
            _compute_ground_speed(robot, wheel, forward, left, robot.angular_velocity) / robot.wheel_radius
        )
        robot.controller[firmware.SPEED + index] = round(1000 * wheel.speed)
        robot.controller[firmware.COUNTS + index] = (
            round(wheel.speed * TICK_S * robot.counts_per_radian) >> robot.count_shift
        )
    robot.controller[firmware.BATTERY] = round(1000 * robot.battery)
    robot.command_age_ms = 0
    firmware.reset_controller(robot.controller)


@subkernel
def rotate_to_robot_frame(robot: RobotRecord, x: float, y: float) -> tuple[float, float]:
    """Return the field-frame vector (`x`, `y`) as (forward, left) in the frame of `robot`."""
    return x * robot.cos_heading + y * robot.sin_heading, y * robot.cos_heading - x * robot.sin_heading


@subkernel
def rotate_to_field_frame(robot: RobotRecord, forward: float, left: float) -> tuple[float, float]:
    """Return the vector (`forward`, `left`) in the frame of `robot` as (x, y) in the field frame."""
    return (
        forward * robot.cos_heading - left * robot.sin_heading,
        forward * robot.sin_heading + left * robot.cos_heading,
    )


@subkernel
def _compute_ground_speed(
    robot: RobotRecord, wheel: WheelRecord, forward: float, left: float, angular_velocity: float
) -> float:
    """Return the ground speed in m/s along the drive direction of `wheel`, for a body velocity."""
    return (
        wheel.direction_forward * forward
        + wheel.direction_left * left
        + robot.wheel_distance * angular_velocity
    )


@subkernel
def run_firmware(robot: RobotRecord, tick: int) -> None:
    """Run the command timeout, the wheel controller and the thermal protection for one tick."""
    controller = robot.controller
    if robot.command_age_ms < command_timeout.DISARM_MS:
        robot.command_age_ms += 1
        action = command_timeout.get_timeout_action(robot.command_age_ms)
        if action == command_timeout.STOP:
            firmware.set_target_velocity(controller, 0, 0, 0)
            robot.kick_speed = robot.dribbler_level = 0.0
        elif action == command_timeout.DISARM:
            firmware.short_windings(controller)
    if robot.command_age_ms < command_timeout.DISARM_MS:
        firmware.step_controller(controller)
    else:
        for index in range(WHEELS):
            firmware.update_speed_estimate(controller, index)
    if tick % _THERMAL_STAGGER_TICKS == 0:
        heat.update_thermal_limit(robot.thermal, controller, tick // _THERMAL_STAGGER_TICKS % WHEELS)
    for index in range(WHEELS):
        robot.wheels[index].duty = controller[firmware.DUTY + index] * (1 / firmware.FULL_DUTY)
        robot.wheels[index].is_braking = controller[firmware.BRAKE + index] != 0


@subkernel
def _compute_current(wheel: WheelRecord, battery_v: float) -> float:
    """Return the motor current in A.

    The driver conducts only in the direction of the duty, so a wheel with a higher back EMF coasts.
    """
    emf = wheel.torque_constant * wheel.speed
    voltage = (min(abs(wheel.duty), 1.0) - wheel.dead_zone) * battery_v
    if wheel.is_braking:
        current = -emf * wheel.conductance
    elif voltage <= 0:
        current = 0.0
    elif wheel.duty > 0:
        current = max(0.0, voltage - emf) * wheel.conductance
    else:
        current = min(0.0, -voltage - emf) * wheel.conductance
    return max(-wheel.peak_current, min(current, wheel.peak_current))


@subkernel
def _compute_carpet_damping(robot: RobotRecord) -> float:
    """Return the carpet's damping coefficient in N per m/s, at the mean ground speed of the wheels."""
    speed = math.sqrt(robot.vx**2 + robot.vy**2 + (robot.wheel_distance * robot.angular_velocity) ** 2)
    return robot.carpet_drag + robot.carpet_friction / max(speed, _STICTION_SPEED_M_S)


@subkernel
def step_dynamics(robot: RobotRecord) -> None:
    """Integrate the wheels and body of `robot` over one tick, with impulses limited by traction."""
    load_factor = 0.0 if robot.is_suspended else 1.0
    max_impulse = load_factor * robot.traction * robot.mass * (GRAVITY_M_S2 / WHEELS * TICK_S)
    forward, left = rotate_to_robot_frame(robot, robot.vx, robot.vy)
    damping = _compute_carpet_damping(robot) * TICK_S
    impulse_forward, impulse_left = -damping * forward, -damping * left
    angular_impulse = -damping * robot.wheel_distance**2 * robot.angular_velocity
    for index in range(WHEELS):
        wheel = robot.wheels[index]
        wheel.current = _compute_current(wheel, robot.battery)
        wheel.squared_current_sum += wheel.current * wheel.current
        torque = wheel.torque_constant * wheel.current - wheel.drag * wheel.speed
        speed = wheel.speed + torque * wheel.speed_per_torque
        friction_loss = wheel.friction * wheel.speed_per_torque
        speed = 0.0 if wheel.is_jammed else speed - max(-friction_loss, min(speed, friction_loss))

        ground_speed = _compute_ground_speed(robot, wheel, forward, left, robot.angular_velocity)
        slip_speed = speed * robot.wheel_radius - ground_speed
        impulse = max(-max_impulse, min(slip_speed * wheel.contact_mass, max_impulse))
        impulse_forward += impulse * wheel.direction_forward
        impulse_left += impulse * wheel.direction_left
        angular_impulse += impulse * robot.wheel_distance
        speed = (
            0.0
            if wheel.is_jammed
            else speed - impulse * wheel.speed_per_torque * (robot.wheel_radius / TICK_S)
        )

        wheel.angle_counts += (wheel.speed + speed) * (TICK_S / 2 * robot.counts_per_radian)
        wheel.speed = speed
        encoder_count = math.floor(wheel.angle_counts)
        robot.controller[firmware.COUNTS + index] = (encoder_count >> robot.count_shift) - (
            wheel.encoder_count >> robot.count_shift
        )
        wheel.encoder_count = encoder_count
    impulse_x, impulse_y = rotate_to_field_frame(robot, impulse_forward, impulse_left)
    robot.vx = _flush_to_zero(robot.vx + impulse_x / robot.mass) * load_factor
    robot.vy = _flush_to_zero(robot.vy + impulse_y / robot.mass) * load_factor
    robot.angular_velocity = (
        _flush_to_zero(robot.angular_velocity + angular_impulse / robot.yaw_inertia) * load_factor
    )
    robot.x += robot.vx * TICK_S
    robot.y += robot.vy * TICK_S
    _rotate_heading(robot, robot.angular_velocity * TICK_S)


@subkernel
def _flush_to_zero(speed: float) -> float:
    """Return 0 for a negligible `speed`, which would decay into denormals that are 100 times slower."""
    return speed if abs(speed) > _FLUSH_THRESHOLD else 0.0


@subkernel
def _rotate_heading(robot: RobotRecord, angle: float) -> None:
    """Rotate the heading of `robot` by `angle` radians, and renormalize it.

    Uses Taylor series, because `sin` and `cos` would take a third of the tick's CPU time.
    """
    angle_squared = angle * angle
    cos, sin = rotate_to_field_frame(robot, 1 - angle_squared * 0.5, angle * (1 - angle_squared * (1 / 6)))
    correction = 1.5 - 0.5 * (cos * cos + sin * sin)
    robot.cos_heading, robot.sin_heading = cos * correction, sin * correction


@subkernel
def _compute_resistance_increase(robot: RobotRecord, wheel: WheelRecord) -> float:
    """Return the winding's resistance in ohms in excess of its value at ambient temperature."""
    return robot.motor_resistance * _COPPER_COEFFICIENT_PER_K * (wheel.winding_c - AMBIENT_TEMPERATURE_C)


@subkernel
def update_temperatures(robot: RobotRecord) -> None:
    """Integrate the heat flow from winding to housing to air over `THERMAL_PERIOD_TICKS`."""
    period = THERMAL_PERIOD_TICKS * TICK_S
    for index in range(WHEELS):
        wheel = robot.wheels[index]
        power = (
            wheel.squared_current_sum
            / THERMAL_PERIOD_TICKS
            * (robot.motor_resistance + _compute_resistance_increase(robot, wheel))
        )
        flow_to_housing = (wheel.winding_c - wheel.housing_c) / robot.winding_thermal_resistance
        flow_to_air = (wheel.housing_c - AMBIENT_TEMPERATURE_C) / robot.housing_thermal_resistance
        wheel.winding_c += (
            (power - flow_to_housing)
            * robot.winding_thermal_resistance
            / robot.winding_time_constant
            * period
        )
        wheel.housing_c += (
            (flow_to_housing - flow_to_air)
            * robot.housing_thermal_resistance
            / robot.housing_time_constant
            * period
        )
        wheel.squared_current_sum = 0.0
        wheel.conductance = 1 / (wheel.resistance + _compute_resistance_increase(robot, wheel))
