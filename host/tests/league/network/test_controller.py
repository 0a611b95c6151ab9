"""Tests of the client against a fake game controller that is polled from the test's thread."""

import io
import socket
from contextlib import suppress

import pytest
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from google.protobuf import proto

from golazo.league.network.controller import ControllerClient
from golazo.league.network.signing import load_signer
from golazo.league.proto.controller_pb2 import ControllerToTeam, TeamRegistration, TeamToController
from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.model.referee import Command
from golazo.model.settings.network import Address


class FakeGameController:
    """A fake game controller. Sends its replies one byte at a time, as TCP may."""

    def __init__(self, message):
        self.server = socket.create_server(("127.0.0.1", 0))
        self.server.setblocking(False)
        self.message, self.accepted_names, self.key, self.is_unresponsive = message, {"Golazo"}, None, False
        self.registrations, self.requests = [], []
        self.peer, self.send_buffer, self.token, self.now = None, b"", 1, 0.0
        self.client = ControllerClient()

    def run_iteration(self):
        self.now += 0.005
        color = Color.BLUE if self.message.blue.name == "Golazo" else Color.YELLOW
        self.client.poll(self.now, Address(*self.server.getsockname()), color, self.message)
        with suppress(BlockingIOError):
            peer, _ = self.server.accept()
            self.close_connection()
            self.peer, self.is_registered = peer, False
            peer.setblocking(False)
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.queue_reply(True)
        with suppress(OSError):
            if self.peer and not self.is_unresponsive:
                self.send_buffer = self.send_buffer[self.peer.send(self.send_buffer[:1]) :]
                if data := self.peer.recv(9999):
                    self.handle_request(data)

    def handle_request(self, data):
        expected_type = TeamToController if self.is_registered else TeamRegistration
        request = proto.parse_length_prefixed(expected_type, io.BytesIO(data))
        if self.key and not self.verify_signature(request):
            self.queue_reply(False, "Invalid signature")
        elif self.is_registered:
            self.requests.append((request_type := request.WhichOneof("msg"), getattr(request, request_type)))
            self.queue_reply(True)
        else:
            self.registrations.append((request.team_name, request.team))
            self.is_registered = request.team_name in self.accepted_names
            self.queue_reply(self.is_registered, "Invalid team name")

    def verify_signature(self, request):
        signature, request.signature.pkcs1v15 = request.signature.pkcs1v15, b""
        with suppress(InvalidSignature):
            self.key.verify(
                signature, request.SerializePartialToString(), padding.PKCS1v15(), hashes.SHA256()
            )
            self.token += 1
            return request.signature.token == b"%d" % (self.token - 1)
        return False

    def queue_reply(self, is_accepted, reason=""):
        token = b"%d" % self.token if self.key or not self.is_registered else None
        fields, buffer = (
            {"status_code": 2 - is_accepted, "reason": reason.encode(), "next_token": token},
            io.BytesIO(),
        )
        proto.serialize_length_prefixed(ControllerToTeam(controller_reply=fields), buffer)
        self.send_buffer += buffer.getvalue()

    def close_connection(self):
        if self.peer:
            self.peer.close()
        self.peer, self.send_buffer = None, b""


@pytest.fixture
def controller(referee_message, wait_until):
    fake_controller = FakeGameController(referee_message(command=Command.STOP))
    fake_controller.run_until = lambda condition: wait_until(
        lambda: fake_controller.run_iteration() or condition()
    )
    yield fake_controller
    fake_controller.client.close()
    fake_controller.close_connection()
    fake_controller.server.close()


@pytest.fixture
def key_pair(tmp_path):
    private_key, key_format = (
        rsa.generate_private_key(65537, 1024),
        serialization.PrivateFormat.TraditionalOpenSSL,
    )
    pem = private_key.private_bytes(serialization.Encoding.PEM, key_format, serialization.NoEncryption())
    (tmp_path / "team.pem").write_bytes(pem)
    return tmp_path / "team.pem", private_key.public_key()


def test_registration_is_retried_until_the_team_name_is_accepted(controller):
    controller.accepted_names = set()
    controller.run_until(lambda: controller.client.problem)
    assert "Invalid team name" in controller.client.problem
    controller.accepted_names = {"Golazo"}
    controller.run_until(lambda: controller.client.is_registered)
    assert (controller.client.problem, controller.registrations[-1]) == (None, ("Golazo", 2))


def test_keeper_is_requested_only_at_stoppages_until_confirmed(controller):
    controller.message.command, controller.message.blue.keeper = Command.FORCE_START, 5
    controller.client.keeper = 0
    controller.run_until(lambda: controller.requests)
    assert controller.requests == [("ping", True)]
    controller.message.command = Command.STOP
    controller.run_until(lambda: controller.requests.count(("desired_keeper", 0)) == 2)
    controller.message.blue.keeper = 0
    controller.run_until(lambda: controller.client.keeper is None)


def test_substitution_is_requested_and_withdrawn(controller):
    for is_requested in True, False:
        controller.client.substitute = is_requested
        controller.run_until(lambda: controller.client.substitute is None)
        assert controller.requests[-1] == ("substitute_bot", is_requested)


def test_advantage_choice_is_resent_after_reconnection(controller):
    controller.client.wants_advantage = True
    controller.run_until(lambda: ("ping", True) in controller.requests)
    controller.close_connection()
    controller.run_until(lambda: controller.requests.count(("advantage_choice", 1)) == 2)
    assert len(controller.registrations) == 2


def test_color_change_triggers_a_new_registration(controller, referee_message):
    controller.run_until(lambda: controller.client.is_registered)
    controller.message = referee_message(blue="Guest", yellow="Golazo")
    controller.run_until(lambda: controller.registrations[-1] == ("Golazo", 1))


def test_unresponsive_server_times_out(controller):
    controller.is_unresponsive = True
    controller.run_until(lambda: controller.client.problem)
    assert "no valid reply" in controller.client.problem


def test_every_message_is_signed_with_the_latest_token(controller, key_pair):
    path, controller.key = key_pair
    controller.run_until(lambda: controller.client.problem)
    assert "Invalid signature" in controller.client.problem
    controller.client.close()
    controller.client = ControllerClient(load_signer(path))
    controller.client.substitute = controller.client.wants_advantage = True
    controller.run_until(lambda: len(controller.requests) == 2)
    assert controller.client.is_verified


def test_invalid_or_missing_key_file_is_rejected(tmp_path):
    (tmp_path / "team.pem").write_text("-----BEGIN PUBLIC KEY-----")
    for name in "team.pem", "absent.pem":
        with pytest.raises(UserError, match=name):
            load_signer(tmp_path / name)
