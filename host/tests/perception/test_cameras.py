"""Several cameras with unsynchronised clocks, and duplicated, reordered or delayed packets."""

import random
from dataclasses import replace

import pytest

from golazo.model.game import Phase
from golazo.model.geometry import Vec

SPEED_M_S = 1.0


def get_true_position(time):
    return -3 + SPEED_M_S * time, 0.5


def assert_tracks_robot(worlds, position_tolerance=0.003, speed_tolerance=0.03):
    for world in worlds:
        assert world.theirs[4].position.distance_to(Vec(*get_true_position(world.time))) < position_tolerance
        assert world.theirs[4].velocity.distance_to(Vec(SPEED_M_S, 0)) < speed_tolerance


def test_world_is_none_before_the_first_frame(scripted_vision):
    assert scripted_vision.perception.world(0.0) is None
    assert scripted_vision.perception.problems == ["no camera frames", "no referee messages"]


def test_repeated_packets_are_dropped_and_counted(scripted_vision):
    worlds = scripted_vision.run_frames(
        1, lambda: [scripted_vision.create_frame(theirs={4: get_true_position})] * 2
    )
    assert_tracks_robot(worlds[20:])
    assert scripted_vision.perception.tracker.cameras.dropped == {"repeated": 60}


def test_second_sender_is_ignored_until_the_first_times_out(scripted_vision):
    def create_foreign_frame():
        return scripted_vision.create_frame(
            balls=[(2, 2)], theirs={9: (0, 0)}, clock_offset=500, source="neighbour"
        )

    worlds = scripted_vision.run_frames(
        1,
        lambda: [
            scripted_vision.create_frame([(1, 1)], theirs={4: get_true_position}, source="ours"),
            create_foreign_frame(),
        ],
    )
    assert all(set(world.theirs) == {4} and world.ball.position == Vec(1, 1) for world in worlds)
    assert scripted_vision.perception.tracker.cameras.dropped["from a second sender"] == 60
    assert set(scripted_vision.run_frames(1, lambda: [create_foreign_frame()])[-1].theirs) == {9}


def test_out_of_order_frame_is_dropped(scripted_vision):
    scripted_vision.run_frames(0.5, theirs={4: get_true_position})
    worlds = scripted_vision.run_frames(
        0.5,
        lambda: [
            scripted_vision.create_frame(theirs={4: get_true_position}, transit_time=transit_time)
            for transit_time in (0.0, 0.04)
        ],
    )
    assert_tracks_robot(worlds)


def test_cameras_with_different_transit_times_are_fused(scripted_vision):
    def create_frames():  # camera 1 is a frame and a half behind the others
        transit_times = (0.0, 0.025, 0.005, 0.01)
        return [
            scripted_vision.create_frame(
                [get_true_position],
                theirs={4: get_true_position},
                camera=camera_id,
                transit_time=transit_time,
            )
            for camera_id, transit_time in enumerate(transit_times)
        ]

    worlds = scripted_vision.run_frames(2, create_frames)
    assert_tracks_robot(worlds[30:])
    assert worlds[-1].ball.velocity.distance_to(Vec(SPEED_M_S, 0)) < 0.1


def test_clock_offset_is_estimated_for_each_computer(scripted_vision):
    clock_offsets = (1.8e9, -30.0)
    worlds = scripted_vision.run_frames(
        1,
        lambda: [
            scripted_vision.create_frame(
                theirs={4: get_true_position}, camera=camera_id, clock_offset=clock_offsets[camera_id]
            )
            for camera_id in (0, 1)
        ],
    )
    assert_tracks_robot(worlds[30:])


def test_capture_and_sending_may_be_stamped_by_different_clocks(scripted_vision):
    worlds = scripted_vision.run_frames(
        1,
        lambda: [
            replace(
                scripted_vision.create_frame(theirs={4: get_true_position}), sent=1.8e9 + scripted_vision.time
            )
        ],
    )
    assert_tracks_robot(worlds[30:])
    assert scripted_vision.perception.latency == 0


def test_transit_jitter_does_not_affect_velocity(scripted_vision):
    rng = random.Random(1)

    def create_frames():
        frame = scripted_vision.create_frame(theirs={4: get_true_position}, transit_time=0.012)
        return [replace(frame, received=frame.captured + rng.uniform(0, 0.012))]

    assert_tracks_robot(scripted_vision.run_frames(5, create_frames)[60:])


@pytest.mark.parametrize("jump", [-1.8e9, -3600, -0.5, 0.2, 3600])
def test_sender_clock_step_does_not_interrupt_tracking(vision_in_play, jump):
    vision_in_play.run_frames(1, theirs={4: get_true_position}, clock_offset=1.8e9)
    worlds = vision_in_play.run_frames(1, theirs={4: get_true_position}, clock_offset=1.8e9 + jump)
    assert all(world.game.phase is Phase.PLAY for world in worlds)
    assert_tracks_robot(worlds)


@pytest.mark.parametrize("jump", [-3600, 3600, 1.8e9])
@pytest.mark.parametrize("balls", [[], [(1, 1)]])
def test_tracking_recovers_from_a_local_clock_step(scripted_vision, jump, balls):
    scripted_vision.run_frames(0.5, balls=balls, theirs={4: (0, 0)})
    scripted_vision.time += jump
    scripted_vision.run_frames(0.1, theirs={4: (2, 2)})
    world = scripted_vision.run_frames(0.1, balls=[(3, 3)], theirs={4: (2, 2)})[-1]
    assert (*world.theirs[4].position, *world.ball.position) == pytest.approx((2, 2, 3, 3))


def test_vision_timeout_halts_the_team_until_frames_resume(vision_in_play):
    vision_in_play.run_frames(0.5, ours={0: (0, 0)})
    phases = [world.game.phase for world in vision_in_play.run_frames(0.6, list)]
    assert (phases[25], phases[-1]) == (Phase.PLAY, Phase.HALT)
    assert vision_in_play.perception.problems == ["no camera frames"]
    assert 0 in vision_in_play.world.ours  # so that it receives a stop command
    world = vision_in_play.run_frames(0.05, ours={0: (1, 1)}, clock_offset=-vision_in_play.time)[-1]
    assert (world.game.phase, world.ours[0].position, vision_in_play.perception.problems) == (
        Phase.PLAY,
        Vec(1, 1),
        [],
    )


def test_position_is_continuous_across_a_camera_overlap(scripted_vision):
    def create_frames():
        for camera, side in enumerate((-1, 1)):

            def apply_camera_offset(x, y, side=side):
                return x + 0.02 * side, y - 0.01 * side

            x, y = get_true_position(scripted_vision.time)
            visible_robots = {7: apply_camera_offset(0, 3)} | (
                {4: apply_camera_offset(x, y)} if x * side > -0.5 else {}
            )
            yield scripted_vision.create_frame(
                [apply_camera_offset(x + 1, y + 1)] if (x + 1) * side > -0.5 else [],
                theirs=visible_robots,
                camera=camera,
            )

    worlds = scripted_vision.run_frames(5, create_frames)[60:]
    assert_tracks_robot(worlds)
    for world in worlds:
        assert (world.ball.position - world.theirs[4].position).distance_to(Vec(1, 1)) < 0.005


def test_handover_with_an_unknown_offset_does_not_affect_velocity(scripted_vision):
    def create_frames():
        x, y = get_true_position(scripted_vision.time)
        return [scripted_vision.create_frame(theirs={4: (x + 0.04 * (x > 0), y)}, camera=int(x > 0))]

    assert_tracks_robot(
        scripted_vision.run_frames(4, create_frames)[30:], position_tolerance=0.045, speed_tolerance=0.1
    )


def test_camera_count_is_limited(scripted_vision):
    scripted_vision.run_frames(
        0.5,
        lambda: [
            scripted_vision.create_frame(theirs={4: get_true_position}, camera=camera_id)
            for camera_id in range(40)
        ],
    )
    assert_tracks_robot([scripted_vision.world])
    assert scripted_vision.perception.tracker.cameras.dropped["from too many cameras"] == 24 * 30
