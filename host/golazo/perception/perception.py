"""Builds one team's `World` from camera frames, referee messages and robot feedback."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, cast

import numpy as np

from golazo.model.arrays import FloatArray
from golazo.model.ball_model import BallState
from golazo.model.color import Color
from golazo.model.command_array import flatten_commands
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.game import GameState, Phase
from golazo.model.geometry import Vec
from golazo.model.jit import get_entry_point
from golazo.model.messages import Observation
from golazo.model.packed_lists import FeedbackList
from golazo.model.referee import RefereeMessage
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.settings import Settings
from golazo.model.snapshot import ROBOT_COLUMNS
from golazo.model.tracked_world import TrackedWorld
from golazo.model.world import ROBOT_CODEC, Ball, Kick, World
from golazo.perception.ball.possession import OCCLUSION_TIMEOUT_S
from golazo.perception.feedback_fusion import apply_commands, apply_packed_reports, apply_report, start_fusion
from golazo.perception.game_state_tracker import GameStateTracker
from golazo.perception.referee_filter import REFEREE_TIMEOUT_S, RefereeMessageFilter
from golazo.perception.robots.unresponsive_detection import UnresponsiveRobotDetector
from golazo.perception.sentinels import NEVER
from golazo.perception.tracker import Tracker
from golazo.perception.world_prediction import VISION_TIMEOUT_S, BallObservations, KickFields, predict_world

_DEFAULT_SETTINGS = Settings()
_TABLE_SHAPE = 2 * ROBOT_ID_COUNT, ROBOT_COLUMNS
_ROBOT_BUFFER_SIZE = 2 * ROBOT_ID_COUNT * ROBOT_CODEC.record_size
_predict_world = get_entry_point(predict_world)


class Perception:
    """Estimates the `World` of one team. It has no clock: the time is an argument.

    Args:
        color: Our team's colour.
        settings: Supplies the initial latency and the dribbler's dimensions.
        latency: Replaces the initial latency of `settings`, in seconds.
    """

    def __init__(
        self, color: Color, settings: Settings = _DEFAULT_SETTINGS, latency: float | None = None
    ) -> None:
        self.color = color
        self.tracker = Tracker(settings)
        self.problems: list[str] = []  # reasons for halting the team, as of the last call of `world`
        self._initial_latency = settings.perception.latency if latency is None else latency
        self._referee_filter = RefereeMessageFilter()
        self._game_tracker = GameStateTracker()
        self._fusion: Any = None  # an array of one `FusionState`, from the first world on
        self._fusion_key: tuple[Color, bool] | None = None  # the colour and `flipped` that it is valid for
        self._unresponsive_detector = UnresponsiveRobotDetector()
        self._world: World | None = None
        self._kick_fields: KickFields | None = None
        self._kick: Kick | None = None  # built from `_kick_fields`
        self._relocation_count = 0

    @property
    def flipped(self) -> bool:
        """Whether we defend +x, so that the team frame is the field frame rotated by 180 degrees."""
        return self._referee_filter.blue_defends_positive_x == (self.color is Color.BLUE)

    @property
    def latency(self) -> float:
        """Estimated seconds from a frame's exposure until a robot follows a command sent on its arrival."""
        if self._fusion is None:
            return self._initial_latency
        return float(self.tracker.commands["delay"]) + self.tracker.cameras.processing_time

    def receive(self, message: Observation) -> None:
        """Process one input message.

        Args:
            message: A camera frame, field geometry, referee message or robot feedback.
        """
        if type(message) is CameraFrame:
            self.tracker.see(message)
        elif isinstance(message, RobotFeedback):
            self._apply_report(message)
        elif isinstance(message, RefereeMessage):
            if self._referee_filter.accept_message(message):
                self._game_tracker.handle_message(message)
        elif type(message) is not FeedbackList:  # `isinstance` is slow for an abstract base class
            self.tracker.see(cast(Geometry, message))
        elif message.packed is None:
            for report in message:
                self._apply_report(report)
        elif self._world:
            apply_packed_reports(self._fusion, self.tracker.state, message.packed)

    def commanded(self, now: float, commands: Iterable[RobotCommand]) -> None:
        """Record the commands that were sent in response to the last `world`.

        Args:
            now: The send time in seconds, on the clock of `world`.
            commands: One command for each robot.
        """
        self.record_commands(now, flatten_commands(commands))

    def record_commands(self, now: float, values: FloatArray) -> None:
        """Record flattened commands, as `commanded` does.

        Args:
            now: The send time in seconds, on the clock of `world`.
            values: The result of `flatten_commands`.
        """
        if self._world:
            if (mask := self._unresponsive_detector.check_progress(values, self._world)) is not None:
                self._fusion["unresponsive_mask"] = mask
            apply_commands(self._fusion, self.tracker.state, now, values)

    def world(self, now: float) -> World | None:
        """Return the state predicted to the time at which the robots follow this frame's commands.

        Args:
            now: The current time in seconds, on the clock of the messages' `received` times.

        Returns:
            The world in the team frame, or None until a geometry and a camera frame have arrived.
        """
        self._referee_filter.update_message_age(now)
        self.problems = self._find_problems(now)
        tracker, flipped = self.tracker, self.flipped
        if tracker.field is None or tracker.time == -math.inf:
            return None
        if (self.color, flipped) != self._fusion_key:
            self._restart_fusion(flipped)
        table, records = np.empty(_TABLE_SHAPE), bytearray(_ROBOT_BUFFER_SIZE)
        (our_mask, their_mask, max_unseen), ball_fields, kick_fields, observations = _predict_world(
            self._fusion, tracker.state, tracker.time, now, flipped, table, records
        )
        if kick_fields != self._kick_fields:
            self._kick_fields, self._kick = kick_fields, self._build_kick(kick_fields)
        x, y, _, vx, vy, _, _, _ = state = tuple.__new__(BallState, ball_fields)
        world = self._world = TrackedWorld.create_empty()
        world.time, world.field = now, tracker.field
        world.ball = Ball(Vec(x, y), Vec(vx, vy), state, tracker.ball_model, observations[0], self._kick)
        world.our_ids, world.their_ids = _list_ids(our_mask), _list_ids(their_mask)
        our_count, their_count = our_mask.bit_count(), their_mask.bit_count()
        world.our_table, world.their_table = table[:our_count], table[our_count : our_count + their_count]
        world.robot_records, world.our_max_unseen = records, max_unseen
        world.game = self._update_game_state(world, observations, flipped)
        return world

    def _apply_report(self, report: RobotFeedback) -> None:
        if self._world and 0 <= report.id < ROBOT_ID_COUNT:
            health = (
                (report.can_drive, report.is_kicker_functional, report.is_hot)
                if report.faults
                else (True, True, False)
            )
            kicker_state = bool(report.has_ball), bool(report.can_kick)
            apply_report(self._fusion, self.tracker.state, report.id, report.received, *kicker_state, *health)

    def _find_problems(self, now: float) -> list[str]:
        problems = []
        if now - self.tracker.time > VISION_TIMEOUT_S:
            problems.append("no camera frames")
        if self.tracker.field is None:
            problems.append("no field geometry")
        if self._referee_filter.message_age > REFEREE_TIMEOUT_S:
            problems.append("no referee messages")
        return problems

    def _restart_fusion(self, flipped: bool) -> None:
        if self._fusion is None:
            self.tracker.commands["delay"] = max(
                0.0, self._initial_latency - self.tracker.cameras.processing_time
            )
        self._fusion, self._fusion_key = start_fusion(self.color, self.tracker.state), (self.color, flipped)
        self._unresponsive_detector, self._kick_fields = UnresponsiveRobotDetector(), None
        self._relocation_count = -1  # the change of frame relocates the ball

    def _build_kick(self, fields: KickFields) -> Kick | None:
        time, kicker, origin, velocity, is_chip = fields
        if time == NEVER:
            return None
        color, robot_id = divmod(kicker, ROBOT_ID_COUNT)
        by_us, robot = (color == self.color, robot_id) if kicker >= 0 else (None, None)
        return Kick(
            time, Vec(origin.real, origin.imag), Vec(velocity.real, velocity.imag), is_chip, by_us, robot
        )

    def _update_game_state(self, world: World, observations: BallObservations, flipped: bool) -> GameState:
        """Return the game state for `world`, of which only that attribute is not set yet."""
        unseen, detected_position, relocation_count, toucher, touch_time = observations
        if relocation_count != self._relocation_count:
            self._relocation_count = relocation_count
            self._game_tracker.handle_ball_relocation(world.ball.position)
        color, robot_id = divmod(toucher, ROBOT_ID_COUNT)
        self._game_tracker.handle_touch(touch_time, robot_id if color == self.color else None)
        visible_position = (
            Vec(detected_position.real, detected_position.imag) if unseen < OCCLUSION_TIMEOUT_S else None
        )
        game = self._game_tracker.update_state(world, self.color, flipped, visible_position)
        if self.problems:
            game.phase, game.ours, game.ball_in_play, game.placement_target = Phase.HALT, False, False, None
        return game


@lru_cache(maxsize=64)
def _list_ids(mask: int) -> tuple[int, ...]:
    return tuple(robot_id for robot_id in range(ROBOT_ID_COUNT) if mask >> robot_id & 1)
