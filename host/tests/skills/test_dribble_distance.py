import pytest

from golazo.model.geometry import Vec
from golazo.model.world import Robot
from golazo.skills.carry import DribbleDistanceTracker, release_ball

FRAME_PERIOD_S = 1 / 60


@pytest.fixture
def track_frame(situation):
    """Return a function that feeds one frame of a robot that carries the ball along +x from the origin."""
    tracker = DribbleDistanceTracker()

    def update_tracker(frame, speed, gap=0.0, robot_id=1):
        time = frame * FRAME_PERIOD_S
        ours = [(speed * time - 0.1, 0, speed * (frame > 0), 0)] * robot_id
        context = situation((speed * time + gap, 0), ours=ours, time=time)
        return tracker.is_limit_reached(context, context.ours[robot_id])

    return update_tracker


@pytest.mark.parametrize("speed", [0.3, 1.2, 2.4, 3.5])
def test_limit_leaves_time_to_release_the_ball_at_any_speed(track_frame, speed):
    frame = next(frame for frame in range(300) if track_frame(frame, speed))
    assert 0.75 < speed * (frame * FRAME_PERIOD_S + 0.1) < 0.9


@pytest.mark.parametrize(("gap_frame_count", "is_limit_expected"), [(4, True), (9, False)])
def test_only_a_lasting_gap_ends_the_carry(track_frame, gap_frame_count, is_limit_expected):
    results = [track_frame(frame, 1.0, 0.1 * (30 <= frame < 30 + gap_frame_count)) for frame in range(55)]
    assert results[-1] == is_limit_expected


def test_kicked_ball_does_not_extend_the_carry(track_frame):
    assert not any(track_frame(frame, 1.0, gap=0.1 * max(0, frame - 25)) for frame in range(40))


def test_carry_is_not_inherited_by_another_robot(track_frame):
    assert [track_frame(frame, 1.0) for frame in range(55)][-1]
    assert not track_frame(55, 1.0, gap=2.0, robot_id=2)


@pytest.mark.parametrize("is_forward_tap", [False, True])
def test_tap_moves_the_ball_forward_while_the_robot_reverses(is_forward_tap):
    robot = Robot(1, Vec(0, 0), 0.0, Vec(-1.5, 0.4))
    assert release_ball(robot, is_forward_tap).kick_speed + robot.velocity.x > 0.25
