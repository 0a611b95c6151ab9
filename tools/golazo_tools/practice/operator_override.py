"""Applies the viewer's emergency stop and manual controls to the commands of `golazo play`."""

import math
from collections.abc import Sequence

from golazo.model.commands import RobotCommand
from golazo_tools.viewer.team_channel import TeamChannel
from golazo_tools.viewer.team_controls import DriveRobot, PageDisconnected, SetEmergencyStop
lazy from golazo_tools.practice.manual_control import ManualControl


class OperatorOverride:
    """A `CommandOverride`, and a background task that publishes its status. `manual` is None in a match."""

    def __init__(self, channel: TeamChannel, manual: ManualControl | None) -> None:
        self.is_emergency_stop_engaged = False
        self._channel, self._manual = channel, manual
        self._is_stop_pending = False
        channel.add_handler(SetEmergencyStop, self._set_emergency_stop)
        if manual:
            channel.add_handler(DriveRobot, manual.handle_input)
            channel.add_handler(PageDisconnected, manual.handle_disconnection)

    def __call__(self, now: float) -> None:
        self._channel.publish_status("isEmergencyStopEngaged", self.is_emergency_stop_engaged)
        if self._manual:
            self._channel.publish_status("manual", self._manual.build_status())

    def override_commands(self, now: float, commands: Sequence[RobotCommand]) -> list[RobotCommand] | None:
        manual_command = self._manual.compute_command(now) if self._manual else None
        must_stop, self._is_stop_pending = self.is_emergency_stop_engaged or self._is_stop_pending, False
        if not must_stop and manual_command is None:
            return None
        replacements = {command.id: RobotCommand(command.id, discharge=True) for command in commands}
        if manual_command and not must_stop:
            replacements[manual_command.id] = manual_command
        return list(replacements.values())

    def get_timeout(self) -> float:
        if self._is_stop_pending:
            return 0.0
        return self._manual.get_timeout() if self._manual else math.inf

    def _set_emergency_stop(self, control: SetEmergencyStop) -> None:
        if control.is_engaged != self.is_emergency_stop_engaged:
            self.is_emergency_stop_engaged, self._is_stop_pending = control.is_engaged, True
            if self._manual:
                self._manual.set_emergency_stop(control.is_engaged)
