"""Steps per CPU second of the Gymnasium environments, under random actions and including resets."""

import time
from collections.abc import Iterator

import gymnasium
import numpy as np

from golazo_tools.bench import Figure

_DURATION_S = 2.0


def measure() -> Iterator[Figure]:
    for name, batch_size in ("Shoot", 1), ("Shoot", 64), ("Fetch", 64), ("Team", 1):
        env = gymnasium.make_vec(f"golazo_tools.learning:golazo/{name}-v0", batch_size)
        env.reset(seed=0)
        rng, step_count, started_at = np.random.default_rng(0), 0, time.process_time()
        while (elapsed_s := time.process_time() - started_at) < _DURATION_S:
            env.step(rng.uniform(-1, 1, env.action_space.shape))
            step_count += batch_size
        yield Figure(f"{name}, {batch_size} at a time", step_count / elapsed_s, "steps/s")
