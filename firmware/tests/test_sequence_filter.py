from golazo_firmware.robot.sequence_filter import SequenceFilter


def create_synchronized_filter(session, sequence):
    sequence_filter = SequenceFilter()
    assert not sequence_filter.accept_command(session, sequence, 0, timed_out=True)
    return sequence_filter


def test_sequence_numbers_wrap():
    sequence_filter = create_synchronized_filter(1, 65_534)
    assert [
        sequence_filter.accept_command(1, number, 0, timed_out=False) for number in (65_535, 0, 0, 65_535, 3)
    ] == [
        1,
        1,
        0,
        0,
        1,
    ]


def test_replayed_command_is_rejected_even_after_a_timeout():
    sequence_filter = create_synchronized_filter(1, 100)
    assert not any(sequence_filter.accept_command(1, number, 0, timed_out=True) for number in range(50, 101))


def test_second_host_is_rejected_until_the_first_times_out():
    sequence_filter = create_synchronized_filter(1, 100)
    assert not any(
        sequence_filter.accept_command(2, number, 0, timed_out=False) for number in range(200, 210)
    )
    assert [sequence_filter.accept_command(2, number, 0, timed_out=True) for number in (210, 211)] == [
        False,
        True,
    ]


def test_host_is_accepted_again_after_a_large_sequence_gap():
    sequence_filter = create_synchronized_filter(1, 100)
    assert [sequence_filter.accept_command(1, number, 0, timed_out=True) for number in (40_000, 40_001)] == [
        False,
        True,
    ]


def test_first_kick_number_of_a_session_does_not_trigger_a_kick():
    sequence_filter = SequenceFilter()
    sequence_filter.accept_command(1, 0, 5, timed_out=True)
    assert [sequence_filter.update_kick_number(number) for number in (5, 6, 6)] == [False, True, False]


def test_request_reordered_after_commands_is_from_the_current_host():
    sequence_filter = create_synchronized_filter(1, 5000)
    assert [sequence_filter.is_current_host(1, number) for number in (5001, 4980, 100)] == [True, True, False]
    assert not sequence_filter.is_current_host(2, 5001)
