"""Environments in which one robot learns a skill, from the simulator's ground truth."""

import math
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.model.field import FIELD_B, Field
from golazo.model.geometry import ZERO, Vec
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.settings import Settings
from golazo.model.structs import allocate_records
from golazo.skills.policy import ACTION_SIZE, MAX_OBSERVATION, OBSERVATION_SIZE
from golazo_tools.arena.robot_build import apply_robot_settings
from golazo_tools.learning.skill_kernels import Episode, TaskParameters, step_episodes
from golazo_tools.simulator.physics import teleport_robot
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.simulator.spec import REFERENCE_ROBOT

type Observation = NDArray[np.float32]

_MAX_STEP_COUNTS = frozendict(fetch=200, shoot=400)  # 5 s and 10 s
_DEFAULT_DEFENDER_COUNTS = frozendict(fetch=0, shoot=6)
_CELL_SIZE_M = 0.4  # episodes start with the ball and each robot in a grid cell of its own
_MAX_CELL_OFFSET_M = 0.1  # which keeps neighbours 0.2 m apart
_LINE_MARGIN_M = 0.4


class SkillVectorEnv(VectorEnv[Observation, NDArray[Any], NDArray[Any]]):
    """Episodes that one kernel steps together. A finished episode is reset by the next step.

    Args:
        num_envs: The number of parallel episodes.
        task: "fetch" to take the ball onto the dribbler, or "shoot" to score.
        defender_count: Stationary opponents; by default none for "fetch" and six for "shoot".
        field: The field, in whose +x half the episodes start.
        settings: The robot and its motion limits.
    """

    metadata: ClassVar[dict[str, Any]] = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}  # type: ignore[misc]

    def __init__(
        self,
        num_envs: int = 1,
        task: str = "shoot",
        defender_count: int | None = None,
        field: Field = FIELD_B,
        settings: Settings | None = None,
    ) -> None:
        if task not in _MAX_STEP_COUNTS:
            raise UserError(f"task {task!r} is unknown: expected {' or '.join(_MAX_STEP_COUNTS)}")
        defender_count = _DEFAULT_DEFENDER_COUNTS[task] if defender_count is None else defender_count
        self._start_cells = _list_start_cells(field)
        max_defender_count = min(ROBOT_ID_COUNT, len(self._start_cells) - 2)
        if not 0 <= defender_count <= max_defender_count:
            raise UserError(f"defender_count is {defender_count}: expected 0 to {max_defender_count}")
        settings = settings or Settings()
        self.num_envs = num_envs
        self.single_observation_space = Box(-MAX_OBSERVATION, MAX_OBSERVATION, (OBSERVATION_SIZE,))
        self.single_action_space = Box(-1.0, 1.0, (ACTION_SIZE,))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

        simulator = Simulator(field, seed=0, robot=apply_robot_settings(REFERENCE_ROBOT, settings))
        simulator.place_robot(Color.BLUE, 0, ZERO)
        for robot_id in range(defender_count):
            simulator.place_robot(Color.YELLOW, robot_id, ZERO)
        self._slots = [0, *range(ROBOT_ID_COUNT, ROBOT_ID_COUNT + defender_count)]
        self._initial_state = simulator.copy_state()
        self._states = np.repeat(self._initial_state, num_envs)
        self._episodes = allocate_records(Episode, num_envs)
        self._task = _create_task(task, field, settings)
        self._needs_reset = np.ones(num_envs, bool)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._needs_reset[:] = True
        return self.step(np.zeros((self.num_envs, ACTION_SIZE)))[0], {}

    def step(
        self, actions: NDArray[Any]
    ) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        values, count = np.ascontiguousarray(actions, dtype=float), self.num_envs
        if values.shape != (count, ACTION_SIZE) or not math.isfinite(values.sum()):
            raise ValueError(
                f"actions are {actions!r}: expected {count} rows of {ACTION_SIZE} finite numbers"
            )
        for index in self._needs_reset.nonzero()[0].tolist():
            self._reset_episode(index)
        observations, rewards = np.empty((count, OBSERVATION_SIZE)), np.empty(count)
        terminations, truncations = np.empty(count, bool), np.empty(count, bool)
        outputs = observations, rewards, terminations, truncations
        step_episodes(self._states, self._episodes, self._task, values, self._needs_reset, *outputs)
        self._needs_reset = terminations | truncations
        info = {"is_success": self._episodes["is_success"].copy(), "_is_success": np.ones(count, bool)}
        return observations.astype(np.float32), rewards, terminations, truncations, info

    def _reset_episode(self, index: int) -> None:
        rng, state = self.np_random, self._states[index : index + 1]
        state.view(np.uint8)[:] = self._initial_state.view(np.uint8)  # far faster than by field
        state["kick_rng"]["state"] = rng.integers(2**63)
        self._episodes[index] = np.zeros((), self._episodes.dtype)
        cells = rng.choice(self._start_cells, len(self._slots) + 1, replace=False)
        ball, *positions = (
            cells + rng.uniform(-_MAX_CELL_OFFSET_M, _MAX_CELL_OFFSET_M, cells.shape)
        ).tolist()
        state["ball"]["x"], state["ball"]["y"] = ball
        for slot, (x, y) in zip(self._slots, positions, strict=True):
            teleport_robot(state, slot, x, y, rng.uniform(-math.pi, math.pi), 0.0, 0.0)


class SkillEnv(gymnasium.Env[Observation, NDArray[Any]]):
    """One episode at a time. Takes the keyword arguments of `SkillVectorEnv`."""

    def __init__(self, **options: Any) -> None:
        self._batch = SkillVectorEnv(1, **options)
        self.observation_space = self._batch.single_observation_space
        self.action_space = self._batch.single_action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._batch.np_random = self.np_random
        return self._batch.reset()[0][0], {}

    def step(self, action: NDArray[Any]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        observations, rewards, terminations, truncations, info = self._batch.step(np.asarray(action)[None])
        is_success = info["is_success"].item()
        return (
            observations[0],
            rewards.item(),
            terminations.item(),
            truncations.item(),
            {"is_success": is_success},
        )


def _list_start_cells(field: Field) -> NDArray[np.float64]:
    """Return the centres of the grid cells in the +x half, clear of the lines and the defense area."""
    xs = np.arange(0.0, field.half_length - _LINE_MARGIN_M, _CELL_SIZE_M)
    ys = np.arange(_LINE_MARGIN_M - field.half_width, field.half_width - _LINE_MARGIN_M, _CELL_SIZE_M)
    cells = [Vec(x, y) for x in xs.tolist() for y in ys.tolist()]
    return np.array([[*cell] for cell in cells if field.get_distance_to_their_area(cell) > _LINE_MARGIN_M])


def _create_task(task: str, field: Field, settings: Settings) -> TaskParameters:
    motion = settings.motion
    lengths = (
        field.half_length,
        field.half_width,
        field.goal_width / 2,
        field.defense_depth,
        field.defense_width / 2,
    )
    limits = motion.max_speed, motion.acceleration, motion.max_spin, motion.spin_acceleration
    values = map(float, (*lengths, *limits, settings.robot.max_kick_speed))
    return TaskParameters(task == "shoot", _MAX_STEP_COUNTS[task], *values)
