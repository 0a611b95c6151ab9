from golazo.model.color import Color
from golazo.model.events import EventType, GameEvent
from golazo.model.field import FIELD_B
from golazo.model.geometry import Vec
from golazo.model.referee import Command
from golazo.plays.strategies import load_strategy
from golazo.plays.substitution import find_disabled_robots
from golazo_tools.arena.conditions import called, goal_for
from golazo_tools.arena.match import Match


def test_robot_leaves_field_in_time_after_card(scene):
    for robot_id in range(11):
        scene.ours(robot_id, at=(-3, 0.6 * robot_id - 3), keeper=robot_id == 0)
    scene.ball(at=(3, 0))
    scene.command(Command.STOP)
    run = scene.start()
    run.match.referee.call(GameEvent(EventType.UNSPORTING_BEHAVIOR_MINOR, by_team=Color.BLUE))
    run.match.play(8)
    assert len(run.sight.robots.select_team(Color.BLUE)) == 10
    assert not called(EventType.TOO_MANY_ROBOTS)(run)
    assert not run.match.referee.interventions


def test_strategy_exception_loses_one_frame_and_is_logged(scene, caplog):
    default_strategy, frame_indices = load_strategy(), iter(range(10_000))

    def run_faulty_strategy(world, settings):
        if next(frame_indices) % 40 == 0:
            raise ZeroDivisionError("injected fault")
        return default_strategy(world, settings)

    scene.strategy = run_faulty_strategy
    scene.ball(at=(3, 0))
    scene.ours(1, at=(2, 0))
    run = scene.start()
    run.match.play(4)
    assert goal_for(run)
    assert run.match.teams[0].lost_frames > 4
    assert "injected fault" in caplog.text


def disable_drive(run, robot_id):
    """Simulate an empty battery: the robot does not drive, and reports no fault."""
    run.match.simulator.pins(Color.BLUE, robot_id)


def test_teammate_replaces_unresponsive_attacker(scene):
    scene.field = FIELD_B  # its no-progress timeout is long enough
    scene.ball(at=(2, 0))
    scene.ours(1, at=(1.2, 0))
    scene.ours(2, at=(0, 2))
    run = scene.start()
    disable_drive(run, 1)
    while run.time < 8 and not run.touches:
        run.step()
    assert run.touched(Color.BLUE, 2)


def test_unresponsive_keeper_is_replaced_and_substituted_at_stoppage(scene):
    scene.ours(0, at=(-5, 1), keeper=True)
    scene.ours(1, at=(-3, 0))
    scene.ours(2, at=(1, 2))
    scene.command(Command.STOP)
    run = scene.start()
    disable_drive(run, 0)
    run.match.play(8)
    assert run.match.referee.message.blue.keeper == 1
    assert run.ours(1).position.distance_to(run.field.our_goal) < 1
    assert run.ours(0).position.distance_to(Vec(-5, 1)) > 1
    assert run.match.teams[0].world.ours[0].can_drive


def test_no_working_robot_is_flagged_disabled_in_match():
    match = Match(FIELD_B, "golazo", "press", seed=1)
    for _ in range(120):
        match.play(0.25)
        assert not any(find_disabled_robots(team.world) for team in match.teams if team.world)
