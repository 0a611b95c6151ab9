import dataclasses

import pytest

from golazo.doctor.checks import run_checks
from golazo.doctor.network_capture import NetworkCapture
from golazo.league.codecs import referee, vision
from golazo.league.network.sockets import Datagram
from golazo.model.commands import RobotFeedback
from golazo.model.field import FIELD_B
from golazo.model.frames import Geometry
from golazo.runtime.connections import TeamConnections


@pytest.fixture
def diagnostics(network, create_udp_socket, camera_frame, referee_message):
    """A capture without problems, for a test to modify, and a function that lists the problems."""
    capture = NetworkCapture("Golazo", None, 1.0, ended_at=1.0, geometry=Geometry(FIELD_B, {0: (0, 0, 4)}))
    capture.cameras["192.0.2.1", 0] = [camera_frame(index / 60) for index in range(60)]
    capture.referees["ours"] = referee_message()
    capture.replies |= {id: [RobotFeedback(id, 1.0, False, readings={"battery_v": 16})] * 50 for id in (0, 1)}
    with TeamConnections(
        network.model_copy(update={"robots": f"sim://127.0.0.1:{create_udp_socket().getsockname()[1]}"})
    ) as connections:
        connections.receivers.vision.process_datagram(
            Datagram(vision.encode_packet(camera_frame()), ("192.0.2.1", 1)), 1.0
        )
        connections.receivers.referee.process_datagram(
            Datagram(referee.encode_message(referee_message()), ("192.0.2.2", 1)), 1.0
        )

        def list_problems():
            return [
                " ".join(result)
                for result in run_checks(capture, connections)
                if result.verdict != "ok" and result.topic != "disk"
            ]

        yield capture, list_problems


def test_valid_capture_reports_no_problems(diagnostics):
    _, list_problems = diagnostics
    assert list_problems() == []


def drop_frames(capture):
    del capture.cameras["192.0.2.1", 0][::5]


def add_overheat_fault(capture):
    capture.replies[1] = [dataclasses.replace(reply, faults=("hot motor",)) for reply in capture.replies[1]]


@pytest.mark.parametrize(
    ("inject_fault", "expected_text"),
    [
        (lambda capture: setattr(capture, "geometry", None), "problem field no geometry"),
        (lambda capture: capture.geometry.cameras.clear(), "note field no position for camera 0"),
        (drop_frames, "23% lost"),
        (
            lambda capture: capture.cameras.update({("192.0.2.9", 0): capture.cameras["192.0.2.1", 0]}),
            "2 senders",
        ),
        (lambda capture: capture.referees.update(other=capture.referee), "2 game controllers"),
        (lambda capture: setattr(capture, "name", "Golaso"), "we are 'Golaso'"),
        (lambda capture: setattr(capture.referee.blue, "keeper", 4), "keeper 4 is not on the field"),
        (lambda capture: setattr(capture.referee.blue, "max_robots", 1), "take off all but 1"),
        (lambda capture: capture.replies.pop(1), "problem robot 1 does not answer"),
        (lambda capture: capture.replies.update({1: capture.replies[1][:9]}), "its link is weak"),
        (add_overheat_fault, "reports hot motor"),
        (lambda capture: setattr(capture, "ended_at", 5.0), "problem vision no vision"),
    ],
)
def test_each_fault_is_reported(diagnostics, inject_fault, expected_text):
    capture, list_problems = diagnostics
    inject_fault(capture)
    assert expected_text in list_problems()[0]
