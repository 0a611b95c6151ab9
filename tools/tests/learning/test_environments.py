from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from golazo import UserError, Vec
from golazo.plays.strategies import load_strategy
from golazo.skills.policy import OBSERVATION_SIZE, write_observation
from golazo_tools.arena.conditions import no_exception, touches_ball
from golazo_tools.arena.scene import Scene

PREFIX = "golazo_tools.learning:golazo/"
EXAMPLE = Path(__file__).parents[3] / "docs" / "examples" / "learn_fetch.py"


@pytest.mark.parametrize("name", ["Fetch-v0", "Shoot-v0", "Team-v0"])
@pytest.mark.filterwarnings("error")
def test_environment_passes_gymnasiums_checker(name):
    check_env(gymnasium.make(PREFIX + name).unwrapped)


def test_vector_environment_resets_finished_episodes_and_is_reproducible():
    env, runs = gymnasium.make_vec(PREFIX + "Shoot-v0", 4), []
    for _ in range(2):
        env.reset(seed=1)
        runs.append([env.step(np.ones((4, 5)) * [1, 0, 0, 1, 1])[:4] for _ in range(300)])
    observations, rewards, terminations, _ = map(np.array, zip(*runs[0], strict=True))
    assert np.array_equal(observations, [step[0] for step in runs[1]])
    assert all(observation in env.observation_space for observation in observations)
    assert terminations.any(axis=0).all()
    assert not rewards[1:][terminations[:-1]].any()


def test_observation_is_in_the_robots_frame_with_the_nearest_opponent_first():
    robots = np.array(
        [[1, 0, np.pi / 2, 0, 2, 0.5, 0, 0], [1, 2, 0, 0, 0, 0, 0, 1], [0, 0, 0, 0, 0, 0, 1, 1]]
    )
    observation = np.empty(OBSERVATION_SIZE)
    write_observation(robots, 0, np.array([1.0, 1.0, 3.0, 0.0]), True, 4.5, observation)
    expected = [2, 0, 0.5, 1, 1, 0, 0, -3, 0, -3.5, 1, 0, 0, 1, 2, 0, -3, 0, -3, 0, -3, 0]
    assert observation == pytest.approx(expected)


def test_team_follows_its_actions_and_a_goal_ends_the_episode():
    env = gymnasium.make(PREFIX + "Team-v0").unwrapped
    env.reset(seed=0)
    for _ in range(20):
        observations, *_ = env.step(np.array([[0.3, 0, 0, 0, 0], [0, 0, 0.2, 0, 0]]))
    assert observations[0, :3] == pytest.approx([0.9, 0, 0], abs=0.2)
    assert observations[1, :3] == pytest.approx([0, 0, 2.0], abs=0.3)
    env._run.match.simulator.place_ball(Vec(4.45, 0.4), Vec(3, 0))
    results = [env.step(np.zeros((2, 5)))[1:3] for _ in range(10)]
    assert next(reward for reward, is_terminated in results if is_terminated) == 1


def test_invalid_arguments_are_rejected():
    with pytest.raises(UserError, match="defender_count is 17"):
        gymnasium.make(PREFIX + "Shoot-v0", defender_count=17)
    env = gymnasium.make_vec(PREFIX + "Fetch-v0", 2)
    env.reset(seed=0)
    with pytest.raises(ValueError, match="finite"):
        env.step(np.full((2, 5), np.nan))


def test_trained_policy_reaches_the_ball_in_a_play():
    strategy = load_strategy(f"{EXAMPLE}:LearntFetch")
    for index, ball in enumerate([(1.5, 1.0), (-1.0, -1.5), (0.5, -2.0)]):
        scene = Scene(f"learnt-fetch-{index}")
        scene.strategy = strategy
        scene.ball(at=ball)
        scene.ours(1, at=(0.0, 0.0), heading=2.0 * index)
        scene.run(seconds=5, always=[no_exception], until=touches_ball(1))
