"""The TELEMETRY packets of simulated robots, at the rate and resolution of the real radio."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from golazo.model.commands import RobotFeedback
from golazo_firmware.robot.command_timeout import STOP_MS
from golazo_firmware.robot.heat import FAULT_ACTIVE
from golazo_firmware.robot.request_handler import write_wheel_telemetry
from golazo_protocol import faults, packet, telemetry
from golazo_protocol.wheels import WHEELS
from golazo_tools.simulator.state import TICK_S

_POLL_PERIOD_TICKS = 5  # a virtual base station receives about 200 reports a second
_MAX_BATTERY_MV = 0xFFFF  # the range of the packet's field


class TelemetryPoller:
    """Polls one team's robots in turn. A poll is answered if that robot's reply in the same frame arrived."""

    def __init__(self) -> None:
        self._polled_tick = 0
        self._poll_count = 0
        self._last_poll_numbers: defaultdict[int, int] = defaultdict(int)  # by robot id

    def attach_packets(
        self, tick: int, robots: NDArray[Any], feedback: Sequence[RobotFeedback]
    ) -> list[RobotFeedback]:
        """Return `feedback` with a packet in each polled reply. `robots` holds `RobotRecord`s by robot id."""
        due_count = tick // _POLL_PERIOD_TICKS - self._polled_tick // _POLL_PERIOD_TICKS
        self._polled_tick = tick
        replies = {reply.id: index for index, reply in enumerate(feedback) if not reply.packet}
        result = list(feedback)
        for robot_id in sorted(replies, key=self._last_poll_numbers.__getitem__)[:due_count]:
            self._last_poll_numbers[robot_id] = self._poll_count = self._poll_count + 1
            reply = feedback[replies[robot_id]]
            result[replies[robot_id]] = replace(reply, packet=_build_packet(tick, robots[robot_id], reply))
        return sorted(result, key=lambda reply: bool(reply.packet))  # equal layouts compress to 40 %


def _build_packet(tick: int, robot: Any, reply: RobotFeedback) -> bytes:
    """Return the TELEMETRY packet of the `RobotRecord` `robot`, with the id and flags of `reply`."""
    data, thermal = packet.create_packet(packet.TELEMETRY), robot["thermal"].tolist()
    packet.write_response_header(data, 0, reply.id)
    write_wheel_telemetry(data, robot["controller"].tolist(), thermal)
    flags = (
        telemetry.BALL * reply.has_ball
        | telemetry.CAN_KICK * reply.can_kick
        | telemetry.ARMED * bool(robot["kick_speed"] > 0)
        | telemetry.COMMANDED * bool(robot["command_age_ms"] < STOP_MS)
    )
    # The charger's power is constant, and `recharge_time` restores the capacitor's whole energy.
    remaining_s = (int(robot["recharged_tick"]) - tick) * TICK_S
    energy_fraction = max(0.0, 1 - remaining_s / max(robot["recharge_time"], TICK_S))
    telemetry.write_status(
        data,
        min(round(1000 * robot["battery"]), _MAX_BATTERY_MV),
        round(robot["kicker_voltage"] * math.sqrt(min(energy_fraction, 1.0))),
        flags,
        sum(thermal[FAULT_ACTIVE + wheel] * faults.MOTOR_HOT << wheel for wheel in range(WHEELS)),
        int(robot["kick_count"]),
        int(robot["command_count"]),
        0,  # a simulated tick has no duration
    )
    return bytes(data)
