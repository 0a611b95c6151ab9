import math

import pytest

from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.field import FIELD_B
from golazo.model.frames import Geometry
from golazo.model.game import Phase
from golazo.model.referee import Command
from golazo.model.settings import Settings
from golazo.runtime.supervisor import TeamSupervisor, create_team_factory


@pytest.fixture
def run_supervisor(camera_frame, referee_message):
    """Step a supervisor for `seconds` and return its last commands. None disables a stream."""
    clock = [1.8e9]  # Unix time, as in a real match

    def run_frames(supervisor, seconds, frame_options=(), referees=({},)):
        for _ in range(round(seconds * 60)):
            now = clock[0] = clock[0] + 1 / 60
            supervisor.handle_messages(
                [] if frame_options is None else [camera_frame(now, **dict(frame_options))]
            )
            supervisor.handle_messages(
                referee_message(now, **referee_options) for referee_options in referees or ()
            )
            commands = supervisor.step(now)
        return commands

    return run_frames


def create_supervisor(color=Color.BLUE):
    supervisor = TeamSupervisor(create_team_factory(Settings(), "golazo"), "Golazo", color)
    supervisor.handle_messages([Geometry(FIELD_B)])
    return supervisor


def are_stop_commands(commands):
    return bool(commands) and all(command == RobotCommand(command.id) for command in commands)


def test_color_follows_the_team_name(run_supervisor):
    supervisor = create_supervisor(None)
    assert run_supervisor(supervisor, 0.2, referees=[{"blue": "A", "yellow": "B"}]) == []
    run_supervisor(supervisor, 0.2, referees=[{"blue": " GOLAZO"}])
    assert supervisor.color is Color.BLUE
    run_supervisor(supervisor, 0.3, {"color": 1, "ids": [7]}, [{"blue": "Guest", "yellow": "Golazo"}])
    assert (supervisor.color, list(supervisor.world.ours)) == (Color.YELLOW, [7])


def test_duplicate_team_name_selects_no_color(run_supervisor):
    assert run_supervisor(create_supervisor(None), 0.2, referees=[{"yellow": "Golazo"}]) == []


@pytest.mark.parametrize("color", [None, Color.BLUE])
def test_foreign_controller_is_ignored_even_if_received_first(run_supervisor, color):
    supervisor, foreign_controller = (
        create_supervisor(color),
        {"blue": "A", "yellow": "B", "source": "next field"},
    )
    run_supervisor(supervisor, 0.2, referees=[foreign_controller])
    assert are_stop_commands(
        run_supervisor(supervisor, 2, referees=[foreign_controller, {"command": Command.HALT}])
    )
    assert supervisor.world.game.phase is Phase.HALT


@pytest.mark.parametrize(
    ("seconds", "options"),
    [
        (0.55, {"frame_options": None}),
        (2.8, {"referees": None}),
        (0.7, {"referees": [{"command": Command.HALT, "counter": 2}]}),
    ],
    ids=["no vision", "no referee", "halt"],
)
def test_all_robots_receive_stop_commands(run_supervisor, seconds, options):
    supervisor = create_supervisor()
    assert not are_stop_commands(run_supervisor(supervisor, 0.3))
    assert are_stop_commands(run_supervisor(supervisor, seconds, **options))


def test_commands_are_sent_without_any_ball_detection(run_supervisor):
    assert len(run_supervisor(create_supervisor(), 0.3, {"balls": ()})) == 2


def test_untracked_robot_receives_stop_commands(run_supervisor):
    supervisor = create_supervisor()
    run_supervisor(supervisor, 0.3)
    assert RobotCommand(1) in run_supervisor(supervisor, 0.7, {"ids": [0]})
    assert [command.id for command in run_supervisor(supervisor, 2, {"ids": [0]})] == [0]
    assert supervisor.create_stop_commands() == [RobotCommand(0), RobotCommand(1)]


@pytest.mark.parametrize("failing_step", [lambda *_: 1 / 0, lambda *_: [RobotCommand(0, math.nan)]])
def test_repeatedly_failing_team_is_stopped_and_replaced(run_supervisor, caplog, failing_step):
    supervisor = create_supervisor()
    run_supervisor(supervisor, 0.3)
    supervisor.team.step = failing_step
    assert are_stop_commands(run_supervisor(supervisor, 0.2))
    assert len(caplog.records) == 1
    assert not are_stop_commands(run_supervisor(supervisor, 1))


@pytest.mark.parametrize("is_team_ready", [True, False])
@pytest.mark.parametrize("command", [Command.HALT, Command.TIMEOUT_YELLOW, Command.STOP])
def test_capacitors_are_drained_under_halt_and_timeouts_and_at_exit(
    run_supervisor, monkeypatch, command, is_team_ready
):
    supervisor = create_supervisor()
    assert not any(sent.discharge for sent in run_supervisor(supervisor, 0.3))
    monkeypatch.setattr(supervisor.executor, "poll_ready", lambda: is_team_ready)
    commands = run_supervisor(supervisor, 0.2, referees=[{"command": command, "counter": 2}])
    assert {sent.discharge for sent in commands} == {command is not Command.STOP}
    assert {sent.discharge for sent in supervisor.create_stop_commands()} == {True}
