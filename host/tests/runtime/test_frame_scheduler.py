import itertools
import random

import pytest

from golazo.runtime.duration_statistics import DurationStatistics
from golazo.runtime.frame_scheduler import FrameScheduler

PERIOD_S = 1 / 60


def schedule_steps(arrivals):
    """Return each step's timestamp, and the cameras received since the previous step."""
    scheduler, now, cameras, scheduled_steps = FrameScheduler(), arrivals[0][0], [], []
    for time, camera in sorted(arrivals):
        while (due := max(now, scheduler.next_step_at)) < time:
            scheduler.record_step(now := due)
            scheduled_steps.append((now, cameras))
            cameras = []
        scheduler.record_arrival(camera, now := time)
        cameras.append(camera)
    return scheduled_steps[20:]


def create_arrivals(phases, period=PERIOD_S):
    return [(frame * period + phase, camera) for frame in range(300) for camera, phase in enumerate(phases)]


@pytest.mark.parametrize("rate", [30, 60, 100])
@pytest.mark.parametrize("skipped_count", range(4))
def test_step_follows_the_last_camera_after_a_mid_frame_start(rate, skipped_count):
    scheduled_steps = schedule_steps(create_arrivals([0, 0.0003, 0.0006, 0.001], 1 / rate)[skipped_count:])[
        100:
    ]
    assert {tuple(cameras) for _, cameras in scheduled_steps} == {(0, 1, 2, 3)}
    assert [time % (1 / rate) for time, _ in scheduled_steps] == pytest.approx([0.001] * len(scheduled_steps))


def test_unsynchronised_cameras_give_one_step_a_frame():
    rng = random.Random(1)
    arrivals = [
        (time + rng.uniform(0, 0.001), camera)
        for time, camera in create_arrivals([i / 480 for i in range(8)])
    ]
    assert len(schedule_steps(arrivals)) + 20 == pytest.approx(300, abs=6)


def test_a_lost_packet_delays_its_frame_by_less_than_a_frame():
    arrivals = create_arrivals([0, 0.001])
    del arrivals[201]
    [time] = [time for time, cameras in schedule_steps(arrivals) if cameras != [0, 1]]
    assert 100 * PERIOD_S < time < 101 * PERIOD_S


def test_silent_camera_times_out():
    time, cameras = schedule_steps(
        [(time, camera) for time, camera in create_arrivals([0.001, 0.002]) if camera or time < 1]
    )[-1]
    assert (time % PERIOD_S, cameras) == (pytest.approx(0.002), [1])


def test_timer_schedules_steps_without_vision():
    times = [time for time, _ in schedule_steps([*create_arrivals([0]), (8.0, 0)])]
    assert times[-1] > 7.9
    assert max(later - earlier for earlier, later in itertools.pairwise(times)) < 0.04


def test_packet_flood_is_rate_limited():
    assert len(schedule_steps([(index / 10_000, 0) for index in range(10_000)])) < 350


def test_duration_percentile_is_accurate_to_one_percent():
    times = DurationStatistics()
    for index in range(1, 1001):
        times.add(index / 1e6)
    assert times.summarize_ms() == pytest.approx({"mean": 0.5, "p99": 0.99, "max": 1.0}, rel=0.011)
