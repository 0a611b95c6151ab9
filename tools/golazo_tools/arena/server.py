"""Serves a `HostedMatch` on the league's UDP ports, in real time."""

import dataclasses
import select
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import NamedTuple, Self

from golazo.league import clock, records
from golazo.league.codecs import grsim, simulation
from golazo.league.codecs.common import PacketDecodeError
from golazo.league.codecs.simulation import ControlRequest, SimulatorErrors
from golazo.league.log import RecordType, Sink
from golazo.league.network.sockets import Datagram, UdpPublisher, UdpSocket
from golazo.model.color import Color
from golazo.model.commands import RobotFeedback
from golazo.model.geometry import clamp
from golazo.model.settings.network import Address
from golazo_tools.arena import control_handler
from golazo_tools.arena.hosted_match import HostedMatch, HostedMatchConfig
from golazo_tools.arena.simulation import FRAME_PERIOD_S
from golazo_tools.viewer.simulation_control import SimulationController

_POLL_PERIOD_S = 0.002  # the maximum delay in sending a camera frame
_MAX_LAG_S = 0.1  # lag beyond this is discarded, so that a stall causes no burst of frames
_MAX_SPEED_FACTOR = 10.0  # times real time
_MAX_PENDING_RESPONSES = 256  # packets
_DECODE_ERROR = {"UNREADABLE": "the packet cannot be decoded as this port's message type"}


@dataclasses.dataclass(frozen=True)
class ServerAddresses:
    """The server binds to `host`, where port 0 selects a free port, and publishes three streams."""

    host: str
    listening_ports: dict[str, int]  # the ports "control", "blue", "yellow" and "grsim"
    grsim_status_port: int  # blue's, on the client's host; yellow's is the next
    vision: Address
    referee: Address
    tracker: Address
    interface: str = ""

    @property
    def destinations(self) -> dict[int, Address]:
        return {
            RecordType.VISION: self.vision,
            RecordType.REFEREE: self.referee,
            RecordType.TRACKER: self.tracker,
        }


class _PendingResponse(NamedTuple):
    due_time: float
    color: Color
    address: tuple[str, int]
    errors: SimulatorErrors


class SimulatorServer:
    def __init__(self, config: HostedMatchConfig, addresses: ServerAddresses) -> None:
        self.addresses = addresses
        self.decode_error_count = 0
        self.lost_time_s = 0.0  # the total discarded lag
        self.speed = 1.0
        with ExitStack() as stack:
            self.ports = {
                name: stack.enter_context(closing(UdpSocket().bind(Address(addresses.host, port))))
                for name, port in addresses.listening_ports.items()
            }
            self._publishers = {
                record_type: stack.enter_context(closing(UdpPublisher(address, addresses.interface)))
                for record_type, address in addresses.destinations.items()
            }
            self._create_match(config)
            self.close = stack.pop_all().close
        self._handlers: dict[UdpSocket, Callable[[Datagram], None]] = {
            self.ports["control"]: self._handle_control_packet,
            self.ports["grsim"]: self._handle_grsim_packet,
        } | {self.ports[color.label]: partial(self._handle_command_packet, color) for color in Color}

    def run(
        self,
        is_finished: Callable[[], bool],
        sinks: Sequence[Sink] = (),
        background_task: Callable[[float], None] | None = None,
        controller: SimulationController | None = None,
    ) -> None:
        """Serve until `is_finished()` is true or the match has ended."""
        previous_time = clock.get_time()
        self._epoch = previous_time - self.match.simulator.time
        while not (is_finished() or self.match.is_shutdown_due):
            readable_ports, _, _ = select.select(self._handlers, (), (), _POLL_PERIOD_S)
            current_time = clock.get_time()
            lost_s = max(0.0, current_time - previous_time - _MAX_LAG_S)
            self.lost_time_s += lost_s
            self._epoch += lost_s
            self._advance_simulation((current_time - previous_time - lost_s) * self.speed, sinks)
            previous_time = current_time
            for port in readable_ports:
                self._process_datagrams(port)
            self._send_due_responses()
            if controller:
                self._apply_viewer_controls(controller, sinks)
            if background_task:
                background_task(current_time)

    def find_problems(self) -> list[str]:
        return [
            f"cannot send to {publisher.address}: {publisher.udp_socket.send_error}"
            for publisher in self._publishers.values()
            if publisher.udp_socket.send_error
        ]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _create_match(self, config: HostedMatchConfig) -> None:
        self.match, self._epoch = HostedMatch(config), clock.get_time()
        self._pending_responses: deque[_PendingResponse] = deque(maxlen=_MAX_PENDING_RESPONSES)
        self._breakbeam_states: dict[tuple[Color, int], bool] = {}  # as last sent to a grSim client

    def _advance_simulation(self, duration_s: float, sinks: Sequence[Sink]) -> None:
        while duration_s > 0:
            for item in self.match.step(min(duration_s, FRAME_PERIOD_S)):
                if sinks or not isinstance(item, records.Truth):
                    record = records.encode_item(item, self.match.simulator.time, self._epoch)
                    if publisher := self._publishers.get(record.type):
                        publisher.send_packet(record.payload)
                    for sink in sinks:
                        sink.write(record)
            duration_s -= FRAME_PERIOD_S

    def _apply_viewer_controls(self, controller: SimulationController, sinks: Sequence[Sink]) -> None:
        """Apply the viewer's speed only when it changes, so that it does not overwrite a client's."""
        previous_speed = controller.speed
        step_count = controller.process_controls(self.match.simulator, self.match.referee, self._epoch)
        self._advance_simulation(step_count * FRAME_PERIOD_S, sinks)
        if controller.speed != previous_speed:
            self.speed = min(controller.speed, _MAX_SPEED_FACTOR)

    def _process_datagrams(self, port: UdpSocket) -> None:
        for datagram in port.receive_datagrams():
            try:
                self._handlers[port](datagram)
            except PacketDecodeError:
                self.decode_error_count += 1
                if port is not self.ports["grsim"]:
                    port.send_datagram(simulation.encode_response((), _DECODE_ERROR), datagram.sender)

    def _handle_command_packet(self, color: Color, datagram: Datagram) -> None:
        simulator = self.match.simulator
        errors = control_handler.apply_drive_commands(
            simulator, color, simulation.decode_commands(datagram.payload)
        )
        self.match.register_team(color)
        # The response is delayed by the radio's round trip, so that it contains the robots' feedback.
        due_time = simulator.time + 2 * simulator.realism.radio_delay + _POLL_PERIOD_S / 2
        self._pending_responses.append(_PendingResponse(due_time, color, datagram.sender, errors))

    def _send_due_responses(self) -> None:
        simulator = self.match.simulator
        while self._pending_responses and (
            self._pending_responses[0].due_time <= simulator.time or not self.speed
        ):
            _, color, address, errors = self._pending_responses.popleft()
            self.ports[color.label].send_datagram(
                simulation.encode_response(simulator.feedback(color), errors), address
            )

    def _handle_grsim_packet(self, datagram: Datagram) -> None:
        packet, simulator = grsim.decode_packet(datagram.payload), self.match.simulator
        for teleport in packet.teleports:
            control_handler.apply_teleport(simulator, teleport)
        if packet.drives:
            control_handler.apply_drive_commands(simulator, packet.color, packet.drives)
            self.match.register_team(packet.color)
            if changes := [
                feedback
                for feedback in simulator.feedback(packet.color)
                if self._update_breakbeam_state(packet.color, feedback)
            ]:
                address = datagram.sender[0], self.addresses.grsim_status_port + packet.color
                self.ports["grsim"].send_datagram(grsim.encode_status(changes), address)

    def _update_breakbeam_state(self, color: Color, robot: RobotFeedback) -> bool:
        """Store the breakbeam state of `robot`, and return whether it changed."""
        previous_state, self._breakbeam_states[color, robot.id] = (
            self._breakbeam_states.get((color, robot.id)),
            robot.has_ball,
        )
        return previous_state != robot.has_ball

    def _handle_control_packet(self, datagram: Datagram) -> None:
        control = simulation.decode_control(datagram.payload)
        errors = self._apply_configuration(control)
        for teleport in control.teleports:
            errors |= control_handler.apply_teleport(self.match.simulator, teleport)
        self.ports["control"].send_datagram(simulation.encode_response((), errors), datagram.sender)

    def _apply_configuration(self, control: ControlRequest) -> SimulatorErrors:
        if control.speed is not None:
            self.speed = clamp(control.speed, 0.0, _MAX_SPEED_FACTOR)
        if control.geometry and control.geometry.field != self.match.config.field:
            self._create_match(dataclasses.replace(self.match.config, field=control.geometry.field))
        ignored = list(control.unsupported)
        if control.vision_port and control.vision_port < 2**16:
            vision = self._publishers[RecordType.VISION]
            vision.address = vision.address._replace(port=control.vision_port)
        elif control.vision_port:
            ignored.append("a vision_port above 65535")
        return {"UNSUPPORTED": f"ignored: {', '.join(ignored)}"} if ignored else {}
