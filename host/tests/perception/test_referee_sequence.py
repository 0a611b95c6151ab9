"""Referee packets whose command counter is out of sequence, and transient keeper ids."""

from dataclasses import replace

import pytest

from golazo.model.game import Phase
from golazo.model.referee import Command, TeamInfo
from golazo.perception.keeper_debounce import KEEPER_DEBOUNCE_TIME_S, NO_KEEPER


def get_game(scripted_vision, seconds=0.1):
    return scripted_vision.run_frames(seconds, balls=[(0.0, 0.0)])[-1].game


def send_spurious_packets(scripted_vision, command, counter_offset, packet_count=1):
    """Return the game state after the packets. The regular stream then continues."""
    regular = scripted_vision.message
    scripted_vision.message = replace(
        regular, command=command, command_counter=regular.command_counter + counter_offset
    )
    game = get_game(scripted_vision, packet_count / 60)
    scripted_vision.message = regular
    return game


@pytest.mark.parametrize("counter_offset", [0, -1, -5, 1, 1000])
@pytest.mark.parametrize("packet_count", [1, 2, 6])
@pytest.mark.parametrize(
    ("prepare", "expected_phase"),
    [(Command.PREPARE_KICKOFF_BLUE, Phase.KICKOFF), (Command.PREPARE_PENALTY_BLUE, Phase.PENALTY)],
)
def test_spurious_packets_before_normal_start_keep_our_restart(
    scripted_vision, prepare, expected_phase, counter_offset, packet_count
):
    scripted_vision.send_command(Command.STOP, command_counter=10)
    for command in Command:
        scripted_vision.send_command(prepare)
        get_game(scripted_vision)
        send_spurious_packets(scripted_vision, command, counter_offset, packet_count)
        scripted_vision.send_command(Command.NORMAL_START)
        game = get_game(scripted_vision)
        assert (game.phase, game.ours) == (expected_phase, True), command


@pytest.mark.parametrize("counter_offset", [0, -1])
def test_one_spurious_packet_does_not_change_the_game_state(scripted_vision, counter_offset):
    scripted_vision.send_command(Command.HALT, command_counter=10)
    expected = get_game(scripted_vision)
    for command in Command:
        assert send_spurious_packets(scripted_vision, command, counter_offset) == expected
        assert get_game(scripted_vision) == expected


@pytest.mark.parametrize("counter_offset", [0, -3, 1, 1000])
def test_a_finished_free_kick_does_not_restart_after_spurious_packets(scripted_vision, counter_offset):
    scripted_vision.send_command(Command.DIRECT_FREE_YELLOW, command_counter=10)
    expected = get_game(scripted_vision, 5.5)
    send_spurious_packets(scripted_vision, Command.STOP, counter_offset, packet_count=4)
    assert expected.phase is Phase.PLAY
    assert get_game(scripted_vision) == expected


@pytest.mark.parametrize("counter", [0, 9, 10])
def test_persistent_command_is_accepted_with_any_counter(scripted_vision, counter):
    scripted_vision.send_command(Command.FORCE_START, command_counter=10)
    get_game(scripted_vision)
    scripted_vision.send_command(Command.HALT, command_counter=counter)
    assert get_game(scripted_vision, 0.05).phase is Phase.HALT


def test_counter_wraparound_is_in_sequence(scripted_vision):
    scripted_vision.send_command(Command.FORCE_START, command_counter=2**32 - 1)
    get_game(scripted_vision)
    scripted_vision.send_command(Command.STOP, command_counter=0)
    assert get_game(scripted_vision, 0).phase is Phase.STOP


@pytest.mark.parametrize("changes", [{"command_counter": 0}, {"command_counter": 0, "source": "restarted"}])
def test_a_restarted_controller_does_not_repeat_a_free_kick(scripted_vision, changes):
    scripted_vision.send_command(Command.DIRECT_FREE_YELLOW, command_counter=10)
    get_game(scripted_vision, 5.5)
    scripted_vision.message = replace(scripted_vision.message, **changes)
    assert get_game(scripted_vision, 1).phase is Phase.PLAY


def test_a_repeated_normal_start_keeps_our_kickoff(scripted_vision):
    for command in Command.PREPARE_KICKOFF_BLUE, Command.NORMAL_START, Command.NORMAL_START:
        scripted_vision.send_command(command)
        game = get_game(scripted_vision)
    assert (game.phase, game.ours) == (Phase.KICKOFF, True)


@pytest.mark.parametrize(
    ("command", "expected_id"),
    [
        (Command.HALT, 0),
        (Command.STOP, 0),
        (Command.PREPARE_PENALTY_YELLOW, 0),
        (Command.DIRECT_FREE_YELLOW, NO_KEEPER),
        (Command.FORCE_START, NO_KEEPER),
    ],
)
def test_only_the_final_keeper_id_is_confirmed(scripted_vision, command, expected_id):
    scripted_vision.send_command(command)
    assert get_game(scripted_vision).our_keeper == 0
    for keeper_id in 1, 2, 3:
        scripted_vision.message.blue = TeamInfo(keeper=keeper_id)
        game = get_game(scripted_vision, 1.0)
        assert (game.our_keeper, game.keeper_change_pending) == (expected_id, True)
    game = get_game(scripted_vision, KEEPER_DEBOUNCE_TIME_S)
    assert (game.our_keeper, game.keeper_change_pending) == (3, False)


def test_the_keeper_resumes_at_once_after_a_brief_change(vision_in_play):
    for keeper_id, expected_id in (0, 0), (1, NO_KEEPER), (0, 0):
        vision_in_play.message.blue = TeamInfo(keeper=keeper_id)
        assert get_game(vision_in_play).our_keeper == expected_id
