"""Trains a linear policy to fetch the ball, by the cross-entropy method, and uses it in a play."""

import gymnasium
import numpy as np

from golazo import Phase, Play, given_to, run_policy


def compute_actions(weights, observations):
    """Return forward, left and turn from the ball's offset, without a kick and with the dribbler on."""
    actions = np.zeros((*observations.shape[:-1], 5))
    actions[..., :3] = weights * observations[..., [4, 5, 5]]
    actions[..., 4] = 1
    return actions


def train_weights(generation_count=5, population=24, episode_count=4):
    env = gymnasium.make_vec("golazo_tools.learning:golazo/Fetch-v0", population * episode_count)
    rng, mean, spread = np.random.default_rng(0), np.zeros(3), np.full(3, 0.5)
    for generation in range(generation_count):
        candidates = rng.normal(mean, spread, (population, 3))
        weights = candidates.repeat(episode_count, axis=0)
        observations, _ = env.reset(seed=generation)
        returns, is_running = np.zeros(env.num_envs), np.ones(env.num_envs, bool)
        while is_running.any():
            observations, rewards, is_ended, is_truncated, _ = env.step(
                compute_actions(weights, observations)
            )
            returns += rewards * is_running
            is_running &= ~(is_ended | is_truncated)
        elite = candidates[returns.reshape(population, -1).mean(axis=1).argsort()[-5:]]
        mean, spread = elite.mean(axis=0), elite.std(axis=0) + 0.05
    return mean


WEIGHTS = train_weights()


def fetch_by_policy(situation, robot):
    return run_policy(situation, robot, lambda observation: compute_actions(WEIGHTS, observation))


class LearntFetch(Play):
    @staticmethod
    def applies(situation):
        player = situation.ball_player
        return situation.game.phase is Phase.PLAY and player is not None and not player.has_ball

    def roles(self, situation):
        fetcher = given_to(situation.ball_player, "fetcher", fetch_by_policy)
        return self.formation.around(situation, [fetcher])
