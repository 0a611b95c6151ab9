import math

import pytest

from golazo.model.geometry import Vec
from golazo.model.settings import Settings
from golazo_tools.arena.conditions import goal_for, no_fouls

STRONG_DRIBBLER = Settings(robot={"dribbler_acceleration": 15})
GOAL = Vec(6, 0)


def set_up_wall(scene, angle, settings):
    """Put our robot with the ball 0.6 m behind a wall that covers the goal from `angle`."""
    wall_distance = 1.95 / math.cos(angle)
    position = GOAL - Vec.polar(angle, wall_distance + 0.6)
    scene.settings = settings
    scene.ball(at=tuple(position + Vec.polar(angle, 0.12)))
    scene.ours(1, at=tuple(position), heading=angle)
    scene.theirs(0, at=tuple(GOAL - Vec.polar(angle, 0.3)), keeper=True)
    for robot_id, offset in enumerate((-0.1, 0.0, 0.1), 1):
        scene.theirs(robot_id, at=tuple(GOAL - Vec.polar(angle + offset, wall_distance)))


@pytest.mark.parametrize("angle", [-0.4, 0.0, 0.3])
def test_robot_with_strong_dribbler_drags_the_ball_past_a_wall(scene, angle):
    set_up_wall(scene, angle, STRONG_DRIBBLER)
    run = scene.run(seconds=4, always=[no_fouls], until=goal_for)
    assert run.touches[0].location.distance_to(run.touches[-1].location) > 0.15


@pytest.mark.parametrize(("settings", "can_drag"), [(Settings(), False), (STRONG_DRIBBLER, True)])
def test_only_a_strong_dribbler_carries_the_ball_sideways_at_speed(scene, settings, can_drag):
    set_up_wall(scene, 0.0, settings)
    lateral_speeds = []

    def record_lateral_speed(run):
        robot = run.ours(1)
        if robot.position.distance_to(run.ball) < 0.11:
            lateral_speeds.append(abs(robot.velocity.y))
        return True

    scene.run(seconds=1.5, always=[record_lateral_speed])
    assert (max(lateral_speeds) > 0.8) == can_drag


def test_drag_shot_against_moving_defenders_commits_no_foul(scene):
    scene.opponent = "low_block"
    set_up_wall(scene, 0.2, STRONG_DRIBBLER)
    scene.run(seconds=5, always=[no_fouls])
