from contextlib import closing

from golazo_tools.viewer.timeline_store import TimelineStore


def test_full_store_drops_oldest_entries_and_preserves_remaining_payloads():
    with closing(TimelineStore(1 << 20)) as timeline:
        channel = timeline.get_channel("numbers")
        for index in range(20_000):
            channel.append(index / 10, b"%d" % index * (index % 50))
        assert 0 < len(channel) < 4_000
        assert channel.read_payload_at(timeline.start - 1) is None
        assert all(
            channel.read_payload(index) == b"%d" % index * (index % 50)
            for index in range(channel.start_index, channel.stop_index)
        )
        assert channel.find_index(1999.85) == 19_998


def test_entries_with_equal_time_form_one_frame():
    with closing(TimelineStore(1 << 20)) as timeline:
        channel = timeline.get_channel("frames")
        for time in (0.0, 1.0, 1.0, 2.0):
            channel.append(time, b"")
        assert [channel.find_adjacent_time(time, 1) for time in (0.0, 1.0, 1.5, 2.0)] == [1.0, 2.0, 2.0, None]
        assert [channel.find_adjacent_time(time, -1) for time in (0.0, 1.0, 1.5, 2.0)] == [
            None,
            0.0,
            0.0,
            1.0,
        ]
