import pytest

from golazo.league import records
from golazo.league.log import LogReader
from golazo.model.geometry import Vec
from golazo.model.referee import Command
from golazo.motion.order import Order
from golazo_tools.arena import conditions
from golazo_tools.arena.scene import Scene


def drive_to_fixed_target(world, settings):
    return {id: Order(Vec(1.0, 1.0), 0.0) for id in world.ours}


def test_scene_runs_custom_strategy():
    scene = Scene()
    scene.strategy = drive_to_fixed_target
    scene.ball(at=(-2, 0))
    scene.ours(7, at=(0, 0))
    scene.theirs(2, at=(3, 3))
    rehearsal = scene.run(
        seconds=3,
        always=[conditions.no_fouls, conditions.ball_untouched],
        at_end=[conditions.robot_near(7, (1, 1))],
    )
    assert rehearsal.theirs(2).position.distance_to(Vec(3, 3)) < 0.01


def test_scene_ends_when_all_eventually_conditions_are_met():
    scene = Scene()
    scene.ball(at=(4, 0)).kicked(toward=(6, 0.3), speed=5)
    assert scene.run(seconds=5, eventually=[conditions.goal_for]).time < 1


def test_scene_starts_from_ball_placement_command():
    scene = Scene()
    scene.strategy = None
    scene.ball(at=(1, 1)).rolling(toward=(2, 1), speed=0.95)
    scene.command(Command.BALL_PLACEMENT_BLUE, target=(2, 1))
    scene.run(seconds=4, eventually=[conditions.ball_placed])


def test_failed_scene_reports_condition_and_records_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scene = Scene("own goal[1/2]")
    scene.ball(at=(-4, 0)).kicked(toward=(-6, 0), speed=5)
    scene.ours(3, at=(2, 2))
    with pytest.raises(AssertionError, match=r"broken at 0\.\d+ s: no goal against us(.|\n)*goal by yellow"):
        scene.run(seconds=2, always=[conditions.no_goal_against])
    (log,) = (tmp_path / "failed-scenes").iterdir()
    items = [item for _, item in records.Decoder().items(LogReader(log))]
    assert any(isinstance(item, records.Drawings) for item in items)
    assert [item.yellow.score for item in items if hasattr(item, "yellow")][-1] == 1


def test_strategy_exception_fails_scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scene = Scene()
    scene.strategy = lambda world, settings: 1 / 0
    scene.ours(1, at=(1, 1))
    with pytest.raises(AssertionError, match="exception"):
        scene.run(seconds=1)


def test_exception_outside_strategy_violates_no_exception(scene):
    scene.ours(1, at=(1, 1))
    rehearsal = scene.start()
    assert conditions.no_exception(rehearsal)
    rehearsal.match.teams[0].step = lambda *_: 1 / 0
    rehearsal.step()
    assert not conditions.no_exception(rehearsal)
