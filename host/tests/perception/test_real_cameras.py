"""Faults of real vision systems: misread ids, false balls, late timestamps and stale calibrations."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest

from golazo.league.log import VISION_TYPES, LogReader
from golazo.league.records import Decoder
from golazo.model.color import Color
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.geometry import Vec
from golazo.model.settings import Settings
from golazo.perception.cameras.calibration_selector import CalibrationSelector
from golazo.perception.cameras.exposure_clock import ExposureClock
from golazo.replay.tracks import track_objects
from golazo_tools.bench._real_logs import REAL_LOGS, count_leaving_roles, score_real_log

OCCLUDED_BALL = (2.0, 4.3)
OCCLUDING_ROBOT = {0: (2.1, 4.35, math.pi)}


def read_vision(shared_data, name):
    return Decoder().items(LogReader(shared_data / "real-matches" / f"{name}.log.gz"), VISION_TYPES)


def get_moving_position(time):
    return time - 2, 1


@pytest.mark.parametrize("real_log", REAL_LOGS, ids=lambda real_log: real_log.name)
def test_real_log_meets_the_accuracy_goals(shared_data, real_log):
    score = score_real_log(real_log, shared_data / "real-matches")
    assert score.phantom_time_s < 0.1
    assert score.missing_time_s < 1.0  # until each camera's first frames
    assert score.max_flat_ball_height_m < 0.15
    assert np.percentile(score.ball_errors_mm, 90) < real_log.best_other_ball_error_mm
    assert np.percentile(score.robot_errors_mm, 90) < real_log.best_other_robot_error_mm


def test_rerun_of_a_real_match_assigns_no_substitution_role(shared_data):
    path = shared_data / "real-matches" / "real_fast_shot_and_placement.log.gz"
    assert count_leaving_roles(path, Color.YELLOW) == 0


@pytest.mark.parametrize(("name", "duration"), [(REAL_LOGS[0].name, 45), (REAL_LOGS[2].name, 55)])
def test_track_times_increase_with_two_vision_computers(shared_data, name, duration):
    times = [snapshot.time for snapshot in track_objects(read_vision(shared_data, name), Settings())]
    assert np.diff(times).min() > 0
    assert times[-1] - times[0] == pytest.approx(duration, abs=0.1)


def test_track_times_increase_when_the_first_cameras_clock_is_set_back(scripted_vision):
    times = []
    for clock_offset in [500.0] * 30 + [100.0] * 30:
        scripted_vision.run_frames(
            0,
            lambda clock_offset=clock_offset: [
                scripted_vision.create_frame(clock_offset=clock_offset),
                scripted_vision.create_frame(camera=1, clock_offset=7.0),
            ],
        )
        times.append(scripted_vision.perception.tracker.snapshot().time)
    assert np.diff(times).min() >= 0
    assert times[-1] - times[0] == pytest.approx(1.0, abs=0.15)


def test_stale_calibration_from_another_computer_is_not_selected(shared_data):
    selector, positions = CalibrationSelector(), {0: set(), 1: set()}
    geometry_count = 0
    for _, item in read_vision(shared_data, "real_foul_placement_card"):
        if isinstance(item, Geometry):
            selector.add_geometry(item)
            geometry_count += 1
        elif isinstance(item, CameraFrame) and geometry_count >= 2:
            positions[item.camera].add(tuple(selector.get_camera_position(item).round(1).tolist()))
    assert positions == {0: {(-4.4, 0.0, 6.0)}, 1: {(1.6, 0.8, 6.0)}}


@pytest.mark.parametrize(("period", "run_length"), [(20, 1), (3, 1), (60, 20)])
@pytest.mark.parametrize("misread_id", [9, 1])
def test_misread_id_creates_no_robot_and_moves_none(scripted_vision, period, run_length, misread_id):
    scripted_vision.run_frames(1, ours={1: (3, 3), 3: get_moving_position})
    for index in range(180):
        is_misread = index % period < run_length
        detections = {1: (3, 3)} | {misread_id if is_misread else 3: get_moving_position}
        (world,) = scripted_vision.run_frames(0, ours=detections)
        assert world.ours.keys() == {1, 3}
        assert world.ours[1].position.distance_to(Vec(3, 3)) < 0.01
        assert world.ours[3].position.distance_to(Vec(*get_moving_position(world.time))) < 0.01


def test_id_misread_in_the_first_frame_is_corrected_in_the_second(scripted_vision):
    scripted_vision.run_frames(0, ours={9: (1, 1)})
    assert all(world.ours.keys() == {3} for world in scripted_vision.run_frames(0.2, ours={3: (1, 1)}))


def test_changed_cover_takes_its_new_id_within_a_second(scripted_vision):
    scripted_vision.run_frames(3, ours={3: (1, 1)})
    worlds = scripted_vision.run_frames(1.1, ours={9: (1, 1)})
    assert all(len(world.ours) == 1 for world in worlds)
    assert worlds[-1].ours.keys() == {9}


def test_robots_that_swap_positions_are_relocated(scripted_vision):
    scripted_vision.run_frames(2, ours={1: (0, 0), 2: (1, 1)})
    world = scripted_vision.run_frames(0.1, ours={1: (1, 1), 2: (0, 0)})[-1]
    assert {robot_id: robot.position for robot_id, robot in world.ours.items()} == {
        1: Vec(1, 1),
        2: Vec(0, 0),
    }


def test_robot_that_enters_touching_another_is_tracked(scripted_vision):
    scripted_vision.run_frames(2, ours={1: (0, 0)})
    assert scripted_vision.run_frames(0.1, ours={1: (0, 0), 2: (0.16, 0)})[-1].ours.keys() == {1, 2}


def test_sporadic_false_robot_is_never_confirmed(scripted_vision):
    scripted_vision.run_frames(0.5, ours={1: (0, 0)})
    for index in range(300):
        (world,) = scripted_vision.run_frames(0, ours={1: (0, 0)} | ({7: (2, 2)} if index % 10 < 2 else {}))
        assert world.ours.keys() == {1}


@pytest.mark.parametrize(("false_ball", "duration"), [((2.3, 4.7), 0.05), ((2.3, 4.7), 2), ((1, 3), 0.3)])
def test_false_ball_does_not_replace_an_occluded_one(scripted_vision, false_ball, duration):
    scripted_vision.run_frames(1, balls=[OCCLUDED_BALL], theirs=OCCLUDING_ROBOT)
    worlds = scripted_vision.run_frames(0.5, theirs=OCCLUDING_ROBOT)
    worlds += scripted_vision.run_frames(duration, balls=[false_ball], theirs=OCCLUDING_ROBOT)
    worlds += scripted_vision.run_frames(1, theirs=OCCLUDING_ROBOT)
    assert all(world.ball.position.distance_to(Vec(*OCCLUDED_BALL)) < 0.02 for world in worlds)


def test_ball_moved_by_hand_from_a_robot_is_found_and_reverts_if_it_vanishes(scripted_vision):
    scripted_vision.run_frames(1, balls=[OCCLUDED_BALL], theirs=OCCLUDING_ROBOT)
    ball = scripted_vision.run_frames(0.4, balls=[(-1, 1)], theirs=OCCLUDING_ROBOT)[-1].ball
    assert ball.position.distance_to(Vec(-1, 1)) < 0.01
    ball = scripted_vision.run_frames(0.15, theirs=OCCLUDING_ROBOT)[-1].ball
    assert ball.position.distance_to(Vec(*OCCLUDED_BALL)) < 0.02


def test_ball_kicked_while_occluded_is_found_in_three_frames(scripted_vision):
    scripted_vision.run_frames(1, balls=[OCCLUDED_BALL], theirs=OCCLUDING_ROBOT)
    scripted_vision.run_frames(0.5, theirs=OCCLUDING_ROBOT)
    kick_time = scripted_vision.time - 0.4

    def get_ball_position(time):
        return 2.0 - 4 * (time - kick_time), 4.3

    world = scripted_vision.run_frames(0.05, balls=[get_ball_position], theirs=OCCLUDING_ROBOT)[-1]
    assert world.ball.position.distance_to(Vec(*get_ball_position(world.time))) < 0.02


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("period", [1 / 30, 1 / 60, 1 / 73])
def test_exposure_clock_removes_timestamp_lateness(seed, period):
    rng, exposure_clock, errors = random.Random(seed), ExposureClock(), []
    for index in range(900):
        if rng.random() > 0.03:
            lateness = rng.uniform(0.003, 0.01) if rng.random() < 0.3 else rng.gauss(0, 0.0005)
            errors.append(exposure_clock.estimate_exposure_time(index * period + lateness) - index * period)
    assert np.percentile(np.abs(errors[300:]), 99) < 0.001


@pytest.mark.parametrize("seed", range(4))
def test_exposure_clock_keeps_accurate_timestamps_at_irregular_intervals(seed):
    rng, exposure_clock = random.Random(seed), ExposureClock()
    timestamps = np.cumsum([rng.uniform(0.008, 0.025) for _ in range(900)]).tolist()
    unchanged = [exposure_clock.estimate_exposure_time(timestamp) == timestamp for timestamp in timestamps]
    assert np.mean(unchanged) > 0.98


@pytest.mark.parametrize("seed", range(6))
def test_spinning_rebound_stays_on_the_carpet(scripted_vision, seed):
    """After a rebound, spin accelerates the ball sideways or forwards, which a flight would also explain."""
    rng = random.Random(seed)
    scripted_vision.perception.receive(
        replace(Geometry(scripted_vision.perception.tracker.field), cameras={0: (-3, 0, 5)})
    )
    acceleration = Vec.polar(rng.uniform(-1.2, 1.2), 2.0)

    def get_ball_position(time):
        elapsed = time - 0.5
        spin_time = min(max(elapsed, 0), 0.3)
        velocity = Vec(-4, 0) if elapsed < 0 else Vec(1.5, -0.5)
        position = Vec(-2, 1) + velocity * elapsed + acceleration * (spin_time * (elapsed - spin_time / 2))
        return rng.gauss(position.x, 0.0004), rng.gauss(position.y, 0.0004)

    worlds = scripted_vision.run_frames(1.5, balls=[get_ball_position], theirs={0: (-2.11, 1.02, 2.0)})
    assert max(world.ball.state.z for world in worlds) < 0.15
