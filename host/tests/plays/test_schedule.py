import dataclasses

import pytest

from golazo import Phase, Play, Playbook, Settings, Vec, draw, given_to, stand, stay
from golazo.plays.checked_strategy import CheckedStrategy
from golazo.plays.open_play import OpenPlay
from golazo.plays.order_validation import InvalidOrderError
from golazo.plays.strategies import load_strategy

SETTINGS = Settings()


@pytest.fixture
def create_world(situation):
    def build_world(frame, ours=((0.8, 0), (3, 2), (-3, 1)), rolling=(0, 0), **game):
        world = situation((1, 0), ours=ours, theirs=[(-2, 1), (4, 0)], rolling=rolling, time=frame / 60).world
        world.game = dataclasses.replace(world.game, **game)
        return world

    return build_world


def create_play(calls, *, every_frame=True, applies=lambda _: True, continues=lambda _: False):
    """Return a play that appends the method name and frame number of each call to `calls`."""

    class RecordingPlay(Play, every_frame=every_frame):
        def begin(self, now):
            calls.append(("begin", round(now.time * 60)))

        @staticmethod
        def applies(now):
            return applies(now)

        def should_continue(self, now):
            return continues(now)

        def roles(self, now):
            calls.append(("roles", round(now.time * 60)))
            return [given_to(now.ours[1], "dynamic", self.run_tactic), stand("static", Vec(now.time, 2.0))]

        def run_tactic(self, now, robot):
            calls.append(("tactic", round(now.time * 60)))
            return stay(robot)

    return RecordingPlay


def get_frames(calls, method_name):
    return [frame for name, frame in calls if name == method_name]


@pytest.mark.parametrize(("every_frame", "expected"), [(True, list(range(9))), (False, [0, 6])])
def test_roles_are_created_at_the_rate_of_the_play_and_tactics_run_every_frame(
    create_world, every_frame, expected
):
    calls = []
    playbook = Playbook([create_play(calls, every_frame=every_frame)])
    for frame in range(9):
        playbook(create_world(frame), SETTINGS)
    assert get_frames(calls, "roles") == expected
    assert get_frames(calls, "tactic") == list(range(9))


def test_decisions_are_more_frequent_while_an_opponent_has_the_ball_in_our_half(situation):
    calls = []
    playbook = Playbook([create_play(calls, every_frame=False)])
    for frame in range(9):
        playbook(situation((-2, 0), ours=[(-4, 0)], theirs=[(-1.8, 0)], time=frame / 60).world, SETTINGS)
    assert get_frames(calls, "roles") == [0, 4, 8]


def test_subclass_of_a_built_in_play_is_called_every_frame():
    class CustomPlay(OpenPlay):
        pass

    assert CustomPlay.is_called_every_frame
    assert not OpenPlay.is_called_every_frame


@pytest.mark.parametrize(
    "change", [{"phase": Phase.STOP}, {"since": 0.01}, {"rolling": (3, 0)}, {"ours": [(0.8, 0), (3, 2)]}]
)
def test_command_kick_or_change_of_robots_causes_a_decision(create_world, change):
    calls = []
    playbook = Playbook([create_play(calls, every_frame=False)])
    playbook(create_world(0), SETTINGS)
    for frame in 1, 2:
        playbook(create_world(frame, **change), SETTINGS)
    assert get_frames(calls, "roles") == [0, 1]


def test_every_frame_play_replaces_a_built_in_play_between_decisions(create_world):
    calls = []
    playbook = Playbook([create_play(calls, applies=lambda now: round(now.time * 60) == 2), OpenPlay])
    for frame in range(5):
        playbook(create_world(frame), SETTINGS)
    assert get_frames(calls, "roles") == get_frames(calls, "tactic") == [2]


def test_static_order_is_the_same_object_until_the_next_decision(create_world):
    strategy = CheckedStrategy(Playbook([create_play([], every_frame=False)]))
    orders = [strategy(create_world(frame), SETTINGS)[2] for frame in range(7)]
    assert orders[0] is orders[5] is not orders[6]


def test_caller_of_a_playbook_can_modify_its_orders(create_world):
    playbook = Playbook([create_play([], every_frame=False)])
    playbook(create_world(0), SETTINGS)[2].target = Vec(9.0, 9.0)
    assert playbook(create_world(1), SETTINGS)[2].target == Vec(0.0, 2.0)


def test_invalid_static_order_fails_every_frame(create_world):
    class InvalidPlay(OpenPlay, every_frame=False):
        def roles(self, now):
            role = stand("static", Vec(0.0, 0.0), velocity=Vec(float("nan"), 0.0))
            return [role]

    playbook = Playbook([InvalidPlay])
    for frame in range(3):
        with pytest.raises(InvalidOrderError):
            playbook(create_world(frame), SETTINGS)


def test_drawings_are_repeated_between_decisions(create_world):
    strategy, drawings = load_strategy(), []
    for frame in range(4):
        with draw.onto(canvas := draw.Canvas()):
            draw.point("other", (0, 0))
            strategy(create_world(frame), SETTINGS)
        drawings.append(canvas.build_drawing())
    assert {"blue.play", "blue.roles", "blue.defense.threats"} < set(drawings[0].set_names)
    for drawing in drawings:
        assert drawing.set_names == drawings[0].set_names
        assert (drawing.shapes == drawings[0].shapes).all()
        assert [drawing.set_names[label.set_index] for label in drawing.labels] == ["blue.roles"] * 3


def test_play_continues_after_applies_turns_false_until_it_is_done(create_world):
    calls = []
    play = create_play(calls, applies=lambda now: now.time == 0, continues=lambda now: now.time < 5.5 / 60)
    playbook = Playbook([play, OpenPlay])
    for frame in range(9):
        playbook(create_world(frame), SETTINGS)
    assert get_frames(calls, "roles") == list(range(6))


def test_finished_play_that_still_applies_begins_again(create_world):
    calls = []
    playbook = Playbook([create_play(calls, continues=lambda now: round(now.time * 60) != 3)])
    for frame in range(5):
        playbook(create_world(frame), SETTINGS)
    assert get_frames(calls, "begin") == [0, 3]


@pytest.mark.parametrize(
    ("first_phase", "second_phase", "expected"),
    [
        (Phase.PLAY, Phase.STOP, [0, 1]),
        (Phase.PLAY, Phase.PLAY, [0, 1]),  # a force start
        (Phase.FREE_KICK, Phase.PLAY, [0, 1, 2, 3]),  # the ball comes into play without a command
    ],
)
def test_only_a_referee_command_ends_a_continuing_play(create_world, first_phase, second_phase, expected):
    calls = []
    playbook = Playbook([create_play(calls, applies=lambda now: now.time == 0, continues=lambda _: True)])
    for frame in range(4):
        game = {"phase": first_phase} if frame < 2 else {"phase": second_phase, "since": 2 / 60}
        playbook(create_world(frame, **game), SETTINGS)
    assert get_frames(calls, "roles") == expected
