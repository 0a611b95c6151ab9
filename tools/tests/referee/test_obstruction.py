"""Kicks whose first direction the tracks do not show."""

import numpy as np
import pytest

from golazo import FIELD_B, Color, Vec
from golazo.model.ball_model import BallState
from golazo.model.snapshot import Snapshot
from golazo_tools.referee.match_event import KICK_KINDS, EventKind, Outcome
from golazo_tools.referee.message_events import OPEN_PLAY_MESSAGE
from golazo_tools.referee.statistics import Statistics

FRAME_PERIOD_S = 1 / 60
BALL = Vec(2.0, 0.0)


def extract_kicks(opponent, deflection_point, velocity, hidden_frame_count):
    """Blue 1 faces the goal with the ball, which then appears on a line from `deflection_point`."""
    robots = np.array(
        [
            [BALL.x - 0.096, 0, 0, 0, 0, 0, 1, Color.BLUE],
            [-4, 0, 0, 0, 0, 0, 0, Color.BLUE],
            [*opponent, 3, 0, 0, 0, 2, Color.YELLOW],
        ],
        float,
    )
    events = []
    statistics = Statistics(FIELD_B, events.append)
    for index in range(-10, 12):
        position = deflection_point + velocity * (index * FRAME_PERIOD_S)
        ball = BallState(*BALL) if index < hidden_frame_count else BallState(*position, 0.0, *velocity)
        statistics.watch(Snapshot(1 + index * FRAME_PERIOD_S, ball, robots), OPEN_PLAY_MESSAGE)
    statistics.finish()
    return [
        (event.kind, event.team, event.outcome, event.receiver)
        for event in events
        if event.kind in KICK_KINDS
    ]


@pytest.mark.parametrize("hidden_frame_count", [0, 3])
@pytest.mark.parametrize("velocity", [Vec(3.5, -3.0), Vec(-1.0, -3.5)], ids=["glancing", "rebound"])
def test_shot_that_reappears_after_its_deflection_is_blocked(velocity, hidden_frame_count):
    kicks = extract_kicks(Vec(2.2, 0.08), Vec(2.12, 0.0), velocity, hidden_frame_count)
    assert kicks == [(EventKind.SHOT, Color.BLUE, Outcome.BLOCKED, 2)]


def test_kick_beside_a_robot_keeps_its_measured_direction():
    kicks = extract_kicks(Vec(2.2, 0.3), BALL, Vec(3.5, -3.0), 1)
    assert [kind for kind, *_ in kicks] == [EventKind.CLEARANCE]


def test_ball_that_rolls_slowly_into_a_robot_is_no_shot():
    assert not extract_kicks(Vec(2.2, 0.08), Vec(2.12, 0.0), Vec(1.2, -1.0), 0)
