from contextlib import closing
from socket import AF_INET, SOCK_DGRAM, socket

import pytest

from golazo.league.codecs import referee, vision
from golazo.model.field import FIELD_B
from golazo.model.referee import Command, RefereeMessage
from golazo.model.settings.network import Address
from golazo_tools.arena.board_publisher import BoardPublisher
from golazo_tools.arena.simulation import Simulation
from golazo_tools.referee.referee import Referee
from golazo_tools.simulator.simulator import Simulator


@pytest.mark.parametrize(("repeats_messages", "expected_message_count"), [(False, 10), (True, 40)])
def test_frame_and_message_rates_are_independent_of_step_size(repeats_messages, expected_message_count):
    simulator = Simulator(FIELD_B, seed=0)
    simulation = Simulation(simulator, Referee(FIELD_B, simulator), repeats_messages=repeats_messages)
    simulation.referee.give(Command.HALT)
    outputs = [simulation.step(0.001) for _ in range(990)]
    messages = [item for output in outputs for item in output.messages if isinstance(item, RefereeMessage)]
    assert sum(output.truth is not None for output in outputs) == simulation.frame_count == 60
    assert len(messages) == pytest.approx(expected_message_count, abs=1)


def test_board_publisher_sends_both_streams_without_advancing_the_simulator():
    simulator = Simulator(FIELD_B, seed=0)
    simulator.advance(0.05)
    with socket(AF_INET, SOCK_DGRAM) as vision_socket, socket(AF_INET, SOCK_DGRAM) as referee_socket:
        for udp_socket in vision_socket, referee_socket:
            udp_socket.bind(("127.0.0.1", 0))
            udp_socket.settimeout(20)
        addresses = Address(*vision_socket.getsockname()), Address(*referee_socket.getsockname())
        with closing(BoardPublisher(simulator, *addresses)) as publisher:
            publisher.publish_messages()
        assert vision.decode_packet(vision_socket.recv(2**16), 0.0)[0].field == FIELD_B
        assert referee.decode_message(referee_socket.recv(2**16)).command is Command.FORCE_START
    assert simulator.time == 0.05
