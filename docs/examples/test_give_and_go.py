from pathlib import Path

import pytest

from golazo import Settings
from golazo_tools.arena.conditions import ball_near, no_fouls


@pytest.mark.parametrize("run_length", [2.0, 3.0])
def test_runner_gets_the_ball_back_behind_its_marker(scene, run_length):
    scene.strategy = f"{Path(__file__).with_name('give_and_go.py')}:GiveAndGo"
    scene.settings = Settings(plays={"give_and_go": {"run_length": run_length}})
    scene.ball(at=(0.0, 0.0))
    scene.ours(1, at=(-0.3, -0.2))
    scene.ours(2, at=(1.0, 2.5))
    scene.theirs(1, at=(1.3, -0.4))

    def has_runner_received(rehearsal):
        runner = rehearsal.match.teams[0].world.ours[1]
        return runner.has_ball and abs(runner.position.x - run_length) < 0.5

    scene.run(
        seconds=7, always=[no_fouls], eventually=[ball_near((1.0, 2.5), 0.4)], until=has_runner_received
    )
