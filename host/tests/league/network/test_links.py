from contextlib import closing

import pytest

from golazo.league.codecs import grsim, simulation
from golazo.league.network.links import GrSimLink, SimulatorLink
from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.settings.network import Address

COMMANDS = [RobotCommand(3, forward=1.0)]


@pytest.fixture
def team_ports(create_udp_socket, monkeypatch):
    ports = {color: create_udp_socket() for color in Color}
    monkeypatch.setattr(simulation, "TEAM_PORTS", {color: ports[color].getsockname()[1] for color in Color})
    return ports


def test_simulator_link_reports_feedback_timeouts_and_errors(create_udp_socket, wait_until, caplog):
    simulator = create_udp_socket()
    with closing(SimulatorLink(Address(*simulator.getsockname()))) as link:
        link.send(10.0, Color.BLUE, COMMANDS)
        link.send(12.0, Color.BLUE, COMMANDS)
        assert "no reply" in link.problem
        payload, team_address = simulator.recvfrom(9999)
        assert simulation.decode_commands(payload)[0].command == COMMANDS[0]
        simulator.sendto(b"\xff", team_address)
        simulator.sendto(
            simulation.encode_response([RobotFeedback(3, 0, True)], {"ODD": "no such robot"}), team_address
        )
        assert wait_until(lambda: link.receive(12.5)) == [RobotFeedback(3, 12.5, True)]
        link.send(13.0, Color.BLUE, COMMANDS)
        assert link.problem is None
    assert "no such robot" in caplog.text


def test_port_zero_selects_the_port_of_the_team_color(team_ports):
    with closing(SimulatorLink(Address("127.0.0.1", 0))) as link:
        for color in Color:
            link.send(1.0, color, [RobotCommand(color)])
            assert simulation.decode_commands(team_ports[color].recv(9999))[0].command.id == color


def test_commands_are_not_sent_to_the_opponent_port(team_ports):
    blue_socket = team_ports[Color.BLUE]
    with closing(SimulatorLink(Address(*blue_socket.getsockname()))) as link:
        link.send(1.0, Color.YELLOW, [RobotCommand(1)])
        assert "other team" in link.problem
        link.send(1.0, Color.BLUE, [RobotCommand(2)])
    assert simulation.decode_commands(blue_socket.recv(9999))[0].command.id == 2


def test_grsim_link_caches_the_breakbeam_state(create_udp_socket, wait_until):
    simulator, port_reservation = create_udp_socket(), create_udp_socket()
    status_address = port_reservation.getsockname()
    port_reservation.close()
    with closing(GrSimLink(Address(*simulator.getsockname()), {Color.YELLOW: status_address[1]})) as link:
        link.send(1.0, Color.YELLOW, COMMANDS)
        assert grsim.decode_packet(simulator.recv(9999)).color is Color.YELLOW
        simulator.sendto(grsim.encode_status([RobotFeedback(3, 0, True)]), status_address)
        wait_until(lambda: link.receive(1.0))
        assert link.receive(5.0) == [RobotFeedback(3, 5.0, True)]
