"""The team without ball detections."""

from dataclasses import replace

import pytest

from golazo.model.color import Color
from golazo.model.frames import CameraFrame
from golazo.model.referee import Command
from golazo.plays.lost_ball import LOST_TIMEOUT_S
from golazo_tools.arena.conditions import touches_ball
from golazo_tools.simulator.simulator import Simulator


def hide_ball(scene, start, end=float("inf")):
    """Remove every ball detection between the simulated times `start` and `end`."""

    class NoBallDetectionSimulator(Simulator):
        def vision(self):
            return [
                replace(message, balls=message.balls[:0])
                if isinstance(message, CameraFrame) and start <= self.time < end
                else message
                for message in super().vision()
            ]

        def command(self, color, commands):
            if color is Color.BLUE and any(command.kick_speed for command in commands):
                armed_times.append(self.time)
            super().command(color, commands)

    armed_times = []
    scene.make_simulator = NoBallDetectionSimulator
    return armed_times


@pytest.mark.parametrize(
    ("command", "target"),
    [
        (Command.FORCE_START, None),
        (Command.DIRECT_FREE_BLUE, None),
        (Command.PREPARE_KICKOFF_BLUE, None),
        (Command.PREPARE_PENALTY_BLUE, None),
        (Command.BALL_PLACEMENT_BLUE, (3, 3)),
    ],
)
def test_no_robot_approaches_a_ball_that_was_never_detected(scene, command, target):
    armed_times = hide_ball(scene, 0.0)
    scene.ball(at=(5, -4))
    scene.ours(0, at=(-5.5, 0), keeper=True)
    scene.ours(1, at=(-1.5, 1))
    scene.ours(2, at=(-3, -2))
    scene.command(command, target)
    scene.run(
        seconds=4, always=[lambda run: all(run.ours(robot_id).position.length > 0.6 for robot_id in (1, 2))]
    )
    assert not armed_times


def test_attacker_stops_on_ball_timeout_and_resumes_on_detection(scene):
    armed_times = hide_ball(scene, 0.2, end=4.0)
    scene.ball(at=(4, 3))
    scene.ours(1, at=(-4, -3))
    run = scene.start()
    run.match.play(3.7)
    assert run.ours(1).velocity.length < 0.2
    assert run.ours(1).position.distance_to(run.ball) > 1
    assert max(armed_times, default=0.0) < 0.3 + LOST_TIMEOUT_S
    run.match.referee.give(Command.FORCE_START)
    while run.time < 8.5 and not touches_ball(1)(run):
        run.step()
    assert touches_ball(1)(run)
