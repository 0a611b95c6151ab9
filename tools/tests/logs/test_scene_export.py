import pytest

from golazo import Color, Settings, UserError, Vec
from golazo.league.log import LogReader
from golazo_tools.logs.scene_export import convert_to_moment, read_world
from golazo_tools.moments.scene_source import SceneTestSpec, format_scene_test


def read_real_world(shared_data, time_s, color=Color.BLUE):
    reader = LogReader(shared_data / "real-matches" / "real_fast_shot_and_placement.log.gz")
    return read_world(reader, time_s, color, Settings())


def start_generated_scene(scene, world, color):
    namespace, runs = {}, []
    exec(
        format_scene_test(
            convert_to_moment(world, color), SceneTestSpec(color, 'a "name"\nraise SystemExit', 5)
        ),
        namespace,
    )
    scene.run = lambda **_: runs.append(scene.start())
    namespace["test_no_goal_is_conceded"](scene)
    return runs[0]


@pytest.mark.parametrize(("color", "sign", "our_count"), [(Color.BLUE, 1, 5), (Color.YELLOW, -1, 8)])
def test_scene_starts_from_the_tracked_shot_in_the_teams_frame(shared_data, scene, color, sign, our_count):
    world = read_real_world(shared_data, 7.9, color)
    run = start_generated_scene(scene, world, color)
    truth = run.match.simulator.truth()
    assert (len(world.ours), len(truth.robots)) == (our_count, 13)
    assert (Vec(truth.ball.vx, truth.ball.vy) * sign).distance_to(Vec(-2.3, -3.5)) < 0.3
    for robot in world.ours.values():
        assert run.ours(robot.id).position.distance_to(robot.position) < 0.02


def test_scene_keeps_a_ball_placement_and_its_team(shared_data, scene):
    run = start_generated_scene(scene, read_real_world(shared_data, 34.0, Color.YELLOW), Color.YELLOW)
    run.step()
    assert run.match.referee.message.command.name == "BALL_PLACEMENT_YELLOW"


@pytest.mark.parametrize("time_s", [46.0, 1e9, float("nan")])
def test_time_outside_the_log_is_rejected(shared_data, time_s):
    with pytest.raises(UserError, match="no camera frame"):
        read_real_world(shared_data, time_s)
