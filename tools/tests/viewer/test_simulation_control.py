"""Applies the page's controls to a simulated match, without a viewer process."""

from types import SimpleNamespace

import pytest

from golazo.model.field import FIELD_B
from golazo.model.geometry import Vec
from golazo.model.referee import Command
from golazo_tools.arena.match import Match
from golazo_tools.viewer.controls import SIMULATION_MESSAGE_ADAPTER
from golazo_tools.viewer.simulation_control import SimulationController


def apply_control(match, message_type, **fields):
    """Apply one control to `match`, and return the error messages for the page."""
    control, records = SIMULATION_MESSAGE_ADAPTER.validate_python({"type": message_type, **fields}), []
    viewer = SimpleNamespace(is_open=True, receive_controls=lambda _: [control], write=records.append)
    SimulationController(viewer).process_controls(match.simulator, match.referee, 0.0)
    return [record.payload.decode() for record in records]


def issue_command(match, command):
    errors = apply_control(match, "issue_referee_command", command=command)
    match.step()
    return errors


@pytest.mark.parametrize("position", [(2.0, 2.0), (-2.0, 2.9)])
def test_play_resumes_where_ball_was_dragged_during_halt(position):
    match = Match(FIELD_B)
    for command in ("FORCE_START", "HALT"):
        issue_command(match, command)
    apply_control(match, "teleport_object", robot=None, x=position[0], y=position[1])
    issue_command(match, "RESUME")
    while match.referee.message.command is Command.STOP and match.time < 15:
        match.step()
    ball = match.simulator.truth().ball
    assert match.referee.message.command is Command.FORCE_START
    assert Vec(ball.x, ball.y).distance_to(Vec(*position)) < 0.05


def test_goal_is_revoked_down_to_zero():
    match = Match(FIELD_B)
    for command in ("GOAL_BLUE", "GOAL_YELLOW", "REVOKE_GOAL_BLUE"):
        assert issue_command(match, command) == []
    assert (match.referee.message.blue.score, match.referee.message.yellow.score) == (0, 1)
    assert issue_command(match, "REVOKE_GOAL_BLUE") == ["cannot revoke a goal of team blue: its score is 0"]
