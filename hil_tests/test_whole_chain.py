import pytest

from golazo.model.color import Color
from golazo.model.field import FIELD_B
from golazo.model.geometry import Vec
from golazo.model.referee import Command
from golazo_tools.arena.match import Match
from golazo_tools.testbench.wired import WiredSimulator


@pytest.mark.usefixtures("bench")  # for its skip on real robots
def test_team_scores_end_to_end_on_virtual_boards_over_a_lossy_radio(board_definition):
    with WiredSimulator(FIELD_B, seed=1, loss=0.05, board=board_definition) as simulator:
        simulator.place_robot(Color.BLUE, 0, Vec(-4.2, 0.0))
        simulator.place_robot(Color.BLUE, 1, Vec(0.5, 1.0))
        simulator.place_ball(Vec(2.2, 0.3))
        simulator.wire()
        match = Match(FIELD_B, "golazo", None, simulator=simulator)
        match.referee.give(Command.FORCE_START)
        while not match.result()["score"]["blue"] and match.time < 15:
            match.play(0.25)
        assert match.result()["score"] == {"blue": 1, "yellow": 0}
        assert simulator.bench.robots[1].pulses
        assert simulator.faults == set()
