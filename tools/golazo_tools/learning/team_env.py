"""An environment in which a policy controls a small team against a built-in strategy."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from golazo.model.errors import UserError
from golazo.model.field import FIELD_B, Field
from golazo.model.game import Phase
from golazo.model.geometry import Vec
from golazo.model.referee import Command
from golazo.model.settings import Settings
from golazo.model.world import World
from golazo.motion.order import Order
from golazo.plays.strategies import load_strategy
from golazo.skills.policy import (
    ACTION_SIZE,
    MAX_OBSERVATION,
    OBSERVATION_SIZE,
    build_observation,
    convert_action,
)
from golazo_tools.arena.conditions import goal_against, goal_for
from golazo_tools.arena.match import StrategySpec
from golazo_tools.arena.scene import Scene
from golazo_tools.learning.skill_env import Observation

_FRAMES_PER_STEP = 2
_MAX_STEP_COUNT = 900  # 30 s
_PROGRESS_REWARD = 0.02  # for each metre that the ball moves toward +x; a goal gives 1
_KEEPER_ID = 0
_KEEPER_DEPTH_M = 0.3
_START_DEPTH_FRACTION = 0.3  # of the half length, from the halfway line
_MAX_START_OFFSET_M = 0.2


class TeamEnv(gymnasium.Env[Observation, NDArray[Any]]):
    """Blue's field players, from a dropped ball until a goal or another stoppage.

    Row `i` of an observation or action belongs to robot `i + 1`. The built-in keeper is robot 0. Observations
    come from the tracker, and actions pass through motion planning, as they do in a play.

    Args:
        player_count: The field players of each team.
        opponent: Yellow's strategy, such as "golazo", "press" or "classic".
        field: The field.
        settings: Blue's settings.
    """

    def __init__(
        self,
        player_count: int = 2,
        opponent: StrategySpec = "classic",
        field: Field = FIELD_B,
        settings: Settings | None = None,
    ) -> None:
        if not 0 < player_count < field.division.robots:
            raise UserError(f"player_count is {player_count}: expected 1 to {field.division.robots - 1}")
        self._player_ids = range(1, player_count + 1)
        self._opponent, self._field, self._settings = opponent, field, settings or Settings()
        self.observation_space = Box(-MAX_OBSERVATION, MAX_OBSERVATION, (player_count, OBSERVATION_SIZE))
        self.action_space = Box(-1.0, 1.0, (player_count, ACTION_SIZE))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._actions = np.zeros((len(self._player_ids), ACTION_SIZE))
        self._keeper_strategy, self._step_count = load_strategy(), 0
        self._world: World | None = None
        self._run = self._create_scene().start()
        while self._world is None or self._world.game.phase is not Phase.PLAY:
            self._run.step()
        return self._observe_players(self._world), {}

    def step(self, action: NDArray[Any]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        self._actions = np.asarray(action, dtype=float)
        if self._actions.shape != self.action_space.shape or not np.isfinite(self._actions).all():
            raise ValueError(
                f"action is {action!r}: expected finite numbers of shape {self.action_space.shape}"
            )
        previous_ball_x, referee = self._run.ball.x, self._run.match.referee
        for _ in range(_FRAMES_PER_STEP):
            self._run.step()
        self._step_count += 1
        is_stopped = referee.message.command is not Command.FORCE_START
        goal_difference = goal_for(self._run) - goal_against(self._run)
        reward = goal_difference or _PROGRESS_REWARD * (self._run.ball.x - previous_ball_x) * (not is_stopped)
        is_truncated = self._step_count >= _MAX_STEP_COUNT and not is_stopped
        assert self._world is not None
        info = {"goal_difference": goal_difference}
        return self._observe_players(self._world), float(reward), is_stopped, is_truncated, info

    def _create_scene(self) -> Scene:
        scene, field, rng = Scene("learning"), self._field, self.np_random
        scene.field, scene.seed, scene.settings = field, int(rng.integers(2**31)), self._settings
        scene.strategy, scene.opponent = self._decide_orders, self._opponent
        scene.ball(at=(0.0, rng.uniform(-field.half_width, field.half_width) / 2))
        for add_robot, side in (scene.ours, -1), (scene.theirs, 1):
            add_robot(_KEEPER_ID, at=(side * (field.half_length - _KEEPER_DEPTH_M), 0.0), keeper=True)
            for robot_id in self._player_ids:
                y = field.width * robot_id / (len(self._player_ids) + 1) - field.half_width
                offset = Vec(*rng.uniform(-_MAX_START_OFFSET_M, _MAX_START_OFFSET_M, 2).tolist())
                add_robot(robot_id, at=Vec(side * _START_DEPTH_FRACTION * field.half_length, y) + offset)
        return scene

    def _decide_orders(self, world: World, settings: Settings) -> dict[int, Order]:
        self._world = world
        orders = dict(self._keeper_strategy(world, settings))
        for robot_id, action in zip(self._player_ids, self._actions, strict=True):
            if robot := world.ours.get(robot_id):
                orders[robot_id] = convert_action(action, robot, settings)
        return orders

    def _observe_players(self, world: World) -> Observation:
        """Return a row for each player, of zeros while it is not tracked."""
        observations = np.zeros((len(self._player_ids), OBSERVATION_SIZE), np.float32)
        for row, robot_id in enumerate(self._player_ids):
            if robot := world.ours.get(robot_id):
                observations[row] = build_observation(world, robot)
        return observations
