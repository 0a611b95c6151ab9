"""Automatic substitution requests: their budget and their withdrawal."""

import itertools

import pytest

from golazo.league.codecs import referee
from golazo.model.field import FIELD_A
from golazo.model.game import GameState, Phase
from golazo.model.geometry import ZERO, Vec
from golazo.model.referee import Command, RefereeMessage, Stage, TeamInfo
from golazo.model.settings.network import NetworkSettings
from golazo.model.world import Robot, World
from golazo.runtime.controller_requests import GameControllerRequests

CLOCK = itertools.count(1.0, 2.0)


@pytest.fixture
def controller_requests():
    return GameControllerRequests(NetworkSettings(), None)


@pytest.fixture
def world():
    robots = {0: Robot(0, Vec(-5.5, 0), 0.0, ZERO), 1: Robot(1, Vec(-2, 0), 0.0, ZERO, can_drive=False)}
    return World(0.0, FIELD_A, GameState(Phase.STOP), None, robots, {}, None, None)


def get_request(controller_requests, world, **team_fields):
    """Return what the client would send (True, False or None), and mark it as answered."""
    message = RefereeMessage(0.0, Stage.NORMAL_FIRST_HALF, Command.STOP, 1, 0.0, blue=TeamInfo(**team_fields))
    for _ in range(2):
        controller_requests.update_automatic_requests(
            next(CLOCK), world, referee.decode_message(referee.encode_message(message)).blue
        )
    request, controller_requests.client.substitute = controller_requests.client.substitute, None
    return request


def test_a_request_waits_for_a_free_substitution(controller_requests, world, caplog):
    assert get_request(controller_requests, world, substitutions_left=0) is None
    assert caplog.text.count("bot_substitutions_left is 0") == 1
    assert get_request(controller_requests, world, substitutions_left=5) is True


@pytest.mark.parametrize(
    "resolve",
    [
        lambda world: setattr(world.ours[1], "can_drive", True),
        lambda world: setattr(world.ours[1], "position", Vec(0.5, 4.55)),
        lambda world: setattr(world.ours[1], "position", Vec(-6.45, 3.0)),
        lambda world: world.ours.pop(1),
    ],
    ids=["recovered", "center area", "goal area", "removed"],
)
@pytest.mark.parametrize("phase", [Phase.STOP, Phase.PLAY, Phase.HALT])
def test_an_unneeded_request_is_withdrawn_once(controller_requests, world, resolve, phase):
    assert get_request(controller_requests, world) is True
    assert get_request(controller_requests, world, substitution_requested=True) is None
    resolve(world)
    world.game.phase = phase
    assert get_request(controller_requests, world, substitution_requested=True) is False
    assert get_request(controller_requests, world) is None


def test_a_pending_request_is_withdrawn_when_the_budget_is_spent(controller_requests, world):
    assert get_request(controller_requests, world, substitutions_left=1) is True
    assert get_request(controller_requests, world, substitutions_left=0, substitution_requested=True) is False


def test_a_served_request_is_neither_repeated_nor_withdrawn(controller_requests, world):
    assert get_request(controller_requests, world) is True
    assert get_request(controller_requests, world, substitution_requested=True) is None
    assert get_request(controller_requests, world) is None
    del world.ours[1]
    assert get_request(controller_requests, world) is None


def test_a_typed_request_is_not_withdrawn(controller_requests, world):
    assert get_request(controller_requests, world) is True
    controller_requests.handle_typed_request("substitute")
    world.ours[1].can_drive = True
    assert get_request(controller_requests, world, substitutions_left=0) is True


def test_no_keeper_is_requested_while_the_operator_changes_it(controller_requests, world):
    world.game.our_keeper, world.game.keeper_change_pending = 9, True
    get_request(controller_requests, world)
    assert controller_requests.client.keeper is None
