"""Publishes vision and referee messages for virtual boards, so that `golazo play` can control them."""

from golazo.league import clock, records
from golazo.league.network.sockets import UdpPublisher
from golazo.model.referee import Command, RefereeMessage
from golazo.model.settings.network import Address
from golazo_tools.arena.simulation import Simulation
from golazo_tools.referee.referee import Referee
from golazo_tools.simulator.simulator import Simulator


class BoardPublisher:
    """Referees the `simulator` of a `Bench`, starting with FORCE_START."""

    def __init__(self, simulator: Simulator, vision: Address, referee: Address) -> None:
        self.referee = Referee(simulator.field, simulator)
        self.referee.give(Command.FORCE_START)
        self._simulation = Simulation(simulator, self.referee, repeats_messages=True)
        self._vision_publisher, self._referee_publisher = UdpPublisher(vision, ""), UdpPublisher(referee, "")

    def publish_messages(self) -> None:
        """Send the messages that are due. Call it every few milliseconds of simulated time."""
        simulated_time = self._simulation.simulator.time
        epoch = clock.get_time() - simulated_time
        # The bench advances the physics, in lockstep with its boards.
        for message in self._simulation.step(0.0).messages:
            is_referee_message = isinstance(message, RefereeMessage)
            publisher = self._referee_publisher if is_referee_message else self._vision_publisher
            publisher.send_packet(records.encode_item(message, simulated_time, epoch).payload)

    def close(self) -> None:
        self._vision_publisher.close()
        self._referee_publisher.close()
