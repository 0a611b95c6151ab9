"""The tick: actuator control and every safety rule, at 1 kHz in a hard interrupt.

It allocates nothing and keeps every integer below 2^30. The main loop submits commands to it; if the main
loop hangs, the command timeout expires.
"""

from array import array

from golazo_firmware.robot.battery import BatteryMonitor
from golazo_firmware.robot.command_timeout import DISARM, DISARM_MS, STOP, STOP_MS, get_timeout_action
from golazo_firmware.robot.description import REFERENCE, StoredDescription
from golazo_firmware.robot.heat import create_thermal_state
from golazo_firmware.robot.kicker import Kicker
from golazo_firmware.robot.motors import Motors
from golazo_firmware.robot.wheel_control import BATTERY, PARAMETER_COUNT
from golazo_firmware.robot.wheel_monitor import WheelMonitor
from golazo_protocol.command_codec import (
    CHARGE,
    CHIP,
    COMMAND_FIELD_COUNT,
    DRIBBLE,
    FLAGS,
    FORCED,
    FULL_DRIBBLE,
    KICK_SPEED,
    KIND,
)
from golazo_protocol.faults import STOP_KICKER, STOP_WHEELS
from golazo_protocol.hints import const
from golazo_protocol.packet import COMMANDS, DUTIES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from golazo_firmware.boards.interface import RobotBoard

_TICK_MASK = const(0xFFFF)
_MAX_TICK_US = const(0xFFFF)  # the range of the telemetry field


class RobotController:
    def __init__(
        self,
        board: "RobotBoard",
        parameters: "array[int]",
        main_loop_faults: int,
        description: StoredDescription = REFERENCE,
    ) -> None:
        self._board = board
        self.parameters = parameters
        self.description = description
        constants = description.constants
        full_v, max_pulse_us, self._dribbler_duty = constants["kicker"]
        self.motors = Motors(board, constants["drive"], constants["wiring"])
        self.kicker = Kicker(board, parameters, full_v, max_pulse_us)
        self.battery = BatteryMonitor(board.battery_mv(), constants["battery"][0])
        thermal = self.thermal = create_thermal_state(constants["thermal"], may_be_hot=True)
        drive, positions = self.motors.drive, self.motors.positions
        self.wheel_monitors = tuple(
            WheelMonitor(drive, thermal, wheel, positions, constants["monitor"]) for wheel in range(4)
        )
        drive[BATTERY] = self.battery.millivolts
        for index in range(PARAMETER_COUNT):
            drive[index] = parameters[index]
        # Looking up a method takes about 500 instructions, and an attribute that holds it about 100.
        self._get_timestamp, self._get_elapsed_us = board.microseconds, board.since
        self._read_encoders, self._update_outputs = self.motors.read_encoders, self.motors.update_outputs
        self._poll_breakbeam, self._set_dribbler = self.kicker.poll_breakbeam, board.set_dribbler
        self._set_kicker_enabled, self._arm_kick = self.kicker.set_enabled, self.kicker.arm_kick
        self._set_velocity = self.motors.set_velocity
        # The low-rate tasks. One runs in each tick, which keeps it short.
        first, second, third, fourth = self.wheel_monitors
        self._periodic_tasks = (
            first.update_faults,
            self._update_battery,
            second.update_faults,
            self.kicker.regulate_capacitor,
            third.update_faults,
            self._handle_faults,
            fourth.update_faults,
            self.kicker.regulate_capacitor,
        )

        # The main loop writes these.
        self.command = array("i", [0] * COMMAND_FIELD_COUNT)
        self.has_pending_command = self.has_new_kick = self.clear_requested = False
        self.main_loop_faults = main_loop_faults  # the faults that the main loop detects
        # The tick writes these.
        self.tick_count = 0
        self.command_age_ms = DISARM_MS
        self.faults = main_loop_faults | self.battery.faults
        self.longest_tick_us = 0
        self._has_deferred_task = False
        self.failure: BaseException | None = None

    def set_parameter(self, index: int, value: int) -> None:
        self.parameters[index] = value
        if index < PARAMETER_COUNT:
            self.motors.drive[index] = value

    def run_tick(self, _timer: object) -> None:
        """Run one tick. Any exception, even KeyboardInterrupt, is stored in `failure` for the main loop."""
        if self.failure is not None:
            return
        try:
            start = self._get_timestamp()  # not the timer's counter, since a tick may start late
            tick_count, poll_breakbeam = self.tick_count, self._poll_breakbeam
            self._read_encoders()
            poll_breakbeam(True)
            # Applying a command takes longest, so that tick defers its periodic task to the next.
            has_deferred_task = self._has_deferred_task
            applies_command = self.has_pending_command and not has_deferred_task
            if applies_command:
                self._apply_command(self.command)
            elif (command_age_ms := self.command_age_ms) < DISARM_MS:
                self.command_age_ms = command_age_ms = command_age_ms + 1
                if command_age_ms >= STOP_MS:
                    self._handle_timeout(get_timeout_action(command_age_ms))
            self._update_outputs(tick_count)
            if has_deferred_task:
                self._periodic_tasks[(tick_count - 1) & 7]()
            if not applies_command:
                self._periodic_tasks[tick_count & 7]()
            self._has_deferred_task = applies_command
            poll_breakbeam(False)
            self.tick_count = (tick_count + 1) & _TICK_MASK
            elapsed_us = self._get_elapsed_us(start)
            if elapsed_us > self.longest_tick_us:
                self.longest_tick_us = elapsed_us if elapsed_us < _MAX_TICK_US else _MAX_TICK_US
        except BaseException as error:
            self.failure = error
            self._board.outputs_off()

    def _apply_command(self, command: "array[int]") -> None:
        has_new_kick = self.has_new_kick
        self.has_pending_command = self.has_new_kick = False
        self.command_age_ms = 0
        flags, kind, kicker = command[FLAGS], command[KIND], self.kicker
        self._set_kicker_enabled(flags & CHARGE != 0 and not self.faults & STOP_KICKER)
        if self.faults & STOP_WHEELS:
            return
        if kind == COMMANDS:
            self._set_velocity(command)
        elif kind == DUTIES:
            self.motors.set_duties(command)
        else:
            self.motors.set_wheel_speeds(command)
        self._set_dribbler(command[DRIBBLE] * self._dribbler_duty // FULL_DRIBBLE)
        forced = flags & FORCED != 0
        if not forced or has_new_kick or kicker.has_forced_kick():
            self._arm_kick(command[KICK_SPEED], flags & CHIP != 0, forced)
        else:
            kicker.disarm_kick()

    def _handle_timeout(self, action: int) -> None:
        if action == STOP:
            self.motors.stop_wheels()
            self.kicker.disarm_kick()
            self._set_dribbler(0)
        elif action == DISARM:
            self.motors.brake_wheels()
            self.kicker.set_enabled(False)

    def _update_battery(self) -> None:
        battery = self.battery
        battery.update_voltage(self._board.battery_mv())
        self.motors.drive[BATTERY] = battery.millivolts

    def _handle_faults(self) -> None:
        if self.clear_requested:
            self.clear_requested = False
            self.kicker.monitor.clear_faults()
            for monitor in self.wheel_monitors:
                monitor.clear_faults()
        first, second, third, fourth = self.wheel_monitors
        faults = first.faults | second.faults | third.faults | fourth.faults
        faults = self.faults = (
            faults | self.main_loop_faults | self.battery.faults | self.kicker.monitor.faults
        )
        if faults & STOP_KICKER:
            self.kicker.set_enabled(False)
        if faults & STOP_WHEELS:
            self.motors.brake_wheels()
            self.kicker.disarm_kick()
            self._set_dribbler(0)
