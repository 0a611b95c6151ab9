from collections import Counter

import pytest

from golazo_firmware.base_station.poll_scheduler import PollScheduler
from golazo_protocol import packet, request_codec, serial_number

FRAME_PERIOD_US, COMMANDS_US, POLLS_PER_FRAME, FRAME_COUNT = 16_667, 3000, 5, 240
CLOCK_MASK = (1 << 30) - 1


class FakeBoardClock:
    def __init__(self):
        self.now = (1 << 30) - 1_000_000  # wraps during a test

    def microseconds(self):
        return self.now & CLOCK_MASK

    def since(self, start):
        return (self.now - start) & CLOCK_MASK


def run_frames(durations_us):
    """Return each robot's poll count, and how long polls delayed each frame of the second half."""
    clock = FakeBoardClock()
    scheduler, poll_counts, delays_us, start = PollScheduler(clock), Counter(), [], clock.now
    for frame_index in range(FRAME_COUNT):
        busy_until, clock.now = clock.now, start + frame_index * FRAME_PERIOD_US
        frame_end = clock.now + FRAME_PERIOD_US
        delays_us.append(busy_until - clock.now)
        scheduler.record_commands()
        for index in range(frame_index * POLLS_PER_FRAME, (frame_index + 1) * POLLS_PER_FRAME):
            scheduler.push_poll(request_codec.build_request(packet.POLL, index % len(durations_us)))
        clock.now = busy_until + COMMANDS_US
        while clock.now < frame_end and (poll := scheduler.pop_poll()):
            robot_id = request_codec.get_robot_id(poll)
            poll_counts[robot_id] += 1
            clock.now += durations_us[robot_id]
            scheduler.record_duration(robot_id, durations_us[robot_id])
        clock.now = max(clock.now, frame_end)
    return [poll_counts[robot_id] for robot_id in range(len(durations_us))], delays_us[FRAME_COUNT // 2 :]


@pytest.mark.parametrize("robot_count", range(1, 12))
def test_every_robot_is_polled_at_10_hz_when_fewer_polls_fit_than_are_requested(robot_count):
    poll_counts, _ = run_frames([5200] * robot_count)
    assert min(poll_counts) >= FRAME_COUNT / 6


@pytest.mark.parametrize("durations_us", [[5200] * 6, [2500] * 11, [3500, 3500, 3500, 6500] * 2])
def test_polls_delay_commands_by_at_most_1_ms_while_every_robot_reports_often(durations_us):
    _, delays_us = run_frames(durations_us)
    assert max(delays_us) <= 1000


def test_a_stale_poll_or_one_for_an_invalid_id_is_dropped():
    scheduler = PollScheduler(clock := FakeBoardClock())
    scheduler.push_poll(request_codec.build_request(packet.POLL, 200))
    assert scheduler.pop_poll() is None
    scheduler.push_poll(request_codec.build_request(packet.POLL, 3))
    clock.now += 21_000
    assert scheduler.pop_poll() is None


def test_a_probe_stays_pending_until_it_is_sent_and_its_robot_is_polled_next():
    scheduler = PollScheduler(clock := FakeBoardClock())
    polls = [request_codec.build_request(packet.POLL, robot_id) for robot_id in range(2)]
    scheduler.push_poll(probe := serial_number.build_probe(0))
    scheduler.push_poll(polls[0])
    clock.now += 100_000
    assert scheduler.pop_poll() == probe
    for poll in reversed(polls):
        scheduler.push_poll(poll)
    assert [scheduler.pop_poll() for _ in range(3)] == [*polls, None]
