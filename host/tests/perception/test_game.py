"""The game state that blue derives from referee messages."""

import itertools
import math
from dataclasses import replace

import pytest

from golazo.model.color import Color
from golazo.model.game import Phase
from golazo.model.geometry import Vec
from golazo.model.referee import Command, TeamInfo

RESTART_POSITION = (1.0, 1.0)
KICKER_POSES = {3: (0.89, 1.0)}


def run_and_get_game(scripted_vision, seconds=0.05, ball=RESTART_POSITION, **detections):
    return scripted_vision.run_frames(seconds, balls=[ball] if ball else [], **detections)[-1].game


def create_kick_trajectory(scripted_vision, speed=2.0):
    start = scripted_vision.time
    return lambda time: (RESTART_POSITION[0] + speed * (time - start), RESTART_POSITION[1])


def test_before_any_referee_message_the_team_halts(scripted_vision):
    assert run_and_get_game(scripted_vision).phase is Phase.HALT
    assert scripted_vision.perception.problems == ["no referee messages"]


@pytest.mark.parametrize(
    ("command", "phase", "ours"),
    [
        (Command.HALT, Phase.HALT, False),
        (Command.TIMEOUT_BLUE, Phase.HALT, False),
        (Command.STOP, Phase.STOP, False),
        (Command.FORCE_START, Phase.PLAY, False),
        (Command.PREPARE_KICKOFF_BLUE, Phase.PREPARE_KICKOFF, True),
        (Command.PREPARE_PENALTY_YELLOW, Phase.PREPARE_PENALTY, False),
        (Command.DIRECT_FREE_BLUE, Phase.FREE_KICK, True),
        (Command.INDIRECT_FREE_YELLOW, Phase.FREE_KICK, False),
        (Command.BALL_PLACEMENT_BLUE, Phase.PLACEMENT, True),
    ],
)
def test_phase_is_independent_of_the_previous_command(scripted_vision, command, phase, ours):
    for before in Command:
        scripted_vision.send_command(before)
        run_and_get_game(scripted_vision)
        scripted_vision.send_command(command, designated_position=Vec(2, 3))
        state = run_and_get_game(scripted_vision)
        assert (state.phase, state.ours, state.ball_in_play) == (phase, ours, phase is Phase.PLAY)
        assert state.placement_target == (Vec(2, 3) if phase is Phase.PLACEMENT else None)


def test_side_is_read_from_every_message_and_rotates_the_team_frame(scripted_vision):
    detections = {"ours": {0: lambda time: (1 + time, 2, 0.5)}}
    scripted_vision.send_command(
        Command.BALL_PLACEMENT_BLUE, designated_position=Vec(2, 3), blue_defends_positive_x=False
    )
    assert run_and_get_game(scripted_vision, 1, **detections).placement_target == Vec(2, 3)
    for defends_positive_x in (True, None):
        scripted_vision.message.blue_defends_positive_x = defends_positive_x
        assert run_and_get_game(scripted_vision, **detections).placement_target == Vec(-2, -3)
        robot = scripted_vision.world.ours[0]
        assert (*robot.position, *robot.velocity) == pytest.approx(
            (-1 - scripted_vision.time, -2, -1, 0), abs=0.01
        )
        assert robot.heading == pytest.approx(0.5 - math.pi)
        assert scripted_vision.world.ball.position == Vec(-1, -1)


def test_game_state_follows_a_colour_change(scripted_vision):
    teams = {"blue": TeamInfo(score=2, keeper=5, max_robots=9), "yellow": TeamInfo(keeper=7)}
    scripted_vision.send_command(Command.DIRECT_FREE_BLUE, blue_defends_positive_x=False, **teams)
    detections = {"ours": {1: (3, 0)}, "theirs": {2: (4, 0)}}
    state = run_and_get_game(scripted_vision, **detections)
    assert (state.our_keeper, state.their_keeper, state.our_score, state.max_robots) == (5, 7, 2, 9)
    scripted_vision.perception.color = Color.YELLOW
    state = run_and_get_game(scripted_vision, **detections)
    assert (state.phase, state.ours, state.our_keeper, state.their_score) == (Phase.FREE_KICK, False, 7, 2)
    assert scripted_vision.world.ours[2].position == Vec(-4, 0)


@pytest.mark.parametrize(
    ("prepare", "started_phase", "final_phase"),
    [
        (Command.PREPARE_KICKOFF_BLUE, Phase.KICKOFF, Phase.PLAY),
        (Command.PREPARE_PENALTY_BLUE, Phase.PENALTY, Phase.PENALTY),
    ],
)
@pytest.mark.parametrize("is_prepare_lost", [False, True])
def test_normal_start_starts_the_prepared_restart(
    scripted_vision, prepare, started_phase, final_phase, is_prepare_lost
):
    scripted_vision.send_command(Command.STOP, next_command=prepare)
    assert run_and_get_game(scripted_vision).next_is_ours
    if not is_prepare_lost:
        scripted_vision.send_command(prepare, next_command=Command.NORMAL_START)
        assert run_and_get_game(scripted_vision).next_phase is started_phase
    scripted_vision.send_command(Command.NORMAL_START)
    state = run_and_get_game(scripted_vision)
    assert (state.phase, state.ours, state.ball_in_play) == (started_phase, True, False)
    state = run_and_get_game(scripted_vision, 0.1, create_kick_trajectory(scripted_vision))
    assert (state.phase, state.ball_in_play) == (final_phase, True)


def test_free_kick_is_in_play_after_its_timeout(scripted_vision):
    scripted_vision.send_command(Command.DIRECT_FREE_YELLOW)
    assert run_and_get_game(scripted_vision, 4.9).phase is Phase.FREE_KICK
    scripted_vision.message.action_time_left = 3.0  # a defender came too close
    assert run_and_get_game(scripted_vision, 1).phase is Phase.FREE_KICK
    scripted_vision.message.action_time_left = -0.01
    assert run_and_get_game(scripted_vision).phase is Phase.PLAY


def test_repeated_command_with_a_new_counter_is_a_new_restart(scripted_vision):
    scripted_vision.send_command(Command.DIRECT_FREE_YELLOW)
    assert run_and_get_game(scripted_vision, 5.1).phase is Phase.PLAY
    scripted_vision.send_command(Command.DIRECT_FREE_YELLOW)
    state = run_and_get_game(scripted_vision)
    assert (state.phase, state.since) == (Phase.FREE_KICK, pytest.approx(5.1, abs=0.02))


def test_reappearing_or_relocated_ball_is_not_in_play(scripted_vision):
    run_and_get_game(scripted_vision, 0.5)
    run_and_get_game(scripted_vision, 0.5, None)
    scripted_vision.send_command(Command.DIRECT_FREE_YELLOW)
    run_and_get_game(scripted_vision, 0.2, None)
    assert run_and_get_game(scripted_vision, 0.3, (1.07, 1.0)).phase is Phase.FREE_KICK
    assert run_and_get_game(scripted_vision, 0.3, (3.0, 2.0)).phase is Phase.FREE_KICK


def test_kicker_is_barred_from_the_kick_until_another_robot_touches_the_ball(scripted_vision):
    detections = {"ours": KICKER_POSES, "theirs": {0: (2.0, 1.0, math.pi)}}
    scripted_vision.send_command(Command.DIRECT_FREE_BLUE)
    assert run_and_get_game(scripted_vision, 0.5, **detections).barred_robot is None
    ball = create_kick_trajectory(scripted_vision)
    assert run_and_get_game(scripted_vision, 0.3, ball, **detections).barred_robot == 3
    assert (
        run_and_get_game(
            scripted_vision, 0.4, lambda time: (min(ball(time)[0], 1.903), 1.0), **detections
        ).barred_robot
        is None
    )


def test_stop_clears_the_barred_robot(scripted_vision):
    scripted_vision.send_command(Command.DIRECT_FREE_BLUE)
    run_and_get_game(scripted_vision, 0.5, ours=KICKER_POSES)
    assert (
        run_and_get_game(
            scripted_vision, 0.3, create_kick_trajectory(scripted_vision), ours=KICKER_POSES
        ).barred_robot
        == 3
    )
    scripted_vision.send_command(Command.STOP)
    assert run_and_get_game(scripted_vision).barred_robot is None


@pytest.mark.parametrize(
    ("command", "age", "time_left", "ball", "phase", "ours"),
    [
        (Command.NORMAL_START, 40, None, (0, 0), Phase.PLAY, False),
        (Command.NORMAL_START, 3, 7, (3, 2), Phase.PLAY, False),
        (Command.NORMAL_START, 3, 7, (0, 0), Phase.KICKOFF, False),
        (Command.NORMAL_START, 1, 9, (-2, 0), Phase.PENALTY, True),
        (Command.NORMAL_START, 1, 9, (2, 0), Phase.PENALTY, False),
        (Command.DIRECT_FREE_YELLOW, 1, 4, RESTART_POSITION, Phase.FREE_KICK, False),
        (Command.DIRECT_FREE_YELLOW, 1, -1, RESTART_POSITION, Phase.PLAY, False),
        (Command.DIRECT_FREE_BLUE, 20, None, RESTART_POSITION, Phase.PLAY, False),
    ],
)
def test_phase_is_inferred_when_joining_mid_match(
    scripted_vision, command, age, time_left, ball, phase, ours
):
    scripted_vision.send_command(command, age, action_time_left=time_left)
    state = run_and_get_game(scripted_vision, ball=ball)
    assert (state.phase, state.ours) == (phase, ours)


def test_goal_command_does_not_change_the_game_state(scripted_vision):
    scripted_vision.send_command(Command.DIRECT_FREE_YELLOW)
    before = run_and_get_game(scripted_vision, 5.5)
    for command in (Command.GOAL_BLUE, Command.DIRECT_FREE_YELLOW):
        scripted_vision.message.command = command
        assert run_and_get_game(scripted_vision, 0) == before


def test_score_can_decrease(scripted_vision):
    for score in (1, 0):
        scripted_vision.send_command(Command.STOP, blue=TeamInfo(score=score))
        assert run_and_get_game(scripted_vision).our_score == score


def test_stale_copies_and_a_second_controller_are_ignored(vision_in_play):
    run_and_get_game(vision_in_play, 1)
    stale = replace(vision_in_play.message, command=Command.HALT, sent=0.5)
    foreign = replace(vision_in_play.message, command=Command.STOP, sent=1e9, source="next field")
    for world in vision_in_play.run_frames(1, lambda: [vision_in_play.create_frame(), stale, foreign]):
        assert world.game.phase is Phase.PLAY


def test_a_restarted_controller_takes_over_without_a_halt(vision_in_play):
    run_and_get_game(vision_in_play, 1)
    vision_in_play.send_command(Command.STOP, command_counter=0, source="restarted")
    phases = [world.game.phase for world in vision_in_play.run_frames(1)]
    assert [phase for phase, _ in itertools.groupby(phases)] == [Phase.PLAY, Phase.STOP]


def test_referee_timeout_halts_the_team_until_messages_resume(vision_in_play):
    run_and_get_game(vision_in_play)
    message, vision_in_play.message = vision_in_play.message, None
    assert run_and_get_game(vision_in_play, 1.9).phase is Phase.PLAY
    state = run_and_get_game(vision_in_play, 0.2)
    assert (state.phase, state.ball_in_play) == (Phase.HALT, False)
    assert vision_in_play.perception.problems == ["no referee messages"]
    vision_in_play.message = message
    assert run_and_get_game(vision_in_play).phase is Phase.PLAY
