from copy import deepcopy

import pytest

from golazo.analysis.situation import Blackboard, PlannedPass
from golazo.model.geometry import Vec


@pytest.mark.parametrize(
    ("time", "ball_velocity", "expected_updated_at"),
    [(0.1, (0, 0), 0.0), (1.0, (3, 0), 1.0), (1.0, (0, 0), None)],
    ids=["pending", "in_progress", "expired"],
)
def test_only_explicit_update_modifies_blackboard(situation, time, ball_velocity, expected_updated_at):
    blackboard = Blackboard(planned_pass=PlannedPass(1, 2, Vec(3.0, 0.0), updated_at=0.0))
    initial_blackboard = deepcopy(blackboard)
    context = situation(
        (0, 0), ours=[(-0.5, 0), (3, 0)], rolling=ball_velocity, time=time, blackboard=blackboard
    )

    assert context.lead > 0
    assert (context.planned_pass is None) == (expected_updated_at is None)
    assert blackboard == initial_blackboard

    context.update_blackboard()
    assert blackboard.ball_player_id == context.ball_player.id
    assert (blackboard.planned_pass and blackboard.planned_pass.updated_at) == expected_updated_at
