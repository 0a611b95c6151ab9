"""Divides the robots of one colour into the team under test and its assistants."""

from collections.abc import Iterable, MutableSequence, Sequence
from dataclasses import dataclass, replace

import numpy as np

from golazo.draw import Canvas
from golazo.model.calibration import NO_CALIBRATION, Calibration
from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.frames import CameraFrame
from golazo.model.messages import Message
from golazo.model.packed_lists import FeedbackList
from golazo.model.settings import Settings
from golazo.model.world import World
from golazo.motion.order import Order
from golazo.plays.play import Strategy
from golazo.team import Team

_COLOR_COLUMN, _ID_COLUMN = 0, 1  # of `CameraFrame.robots`


def stop_robots(world: World, settings: Settings) -> dict[int, Order]:
    return {}


@dataclass
class StrategySwitch:
    """A strategy that calls `current`, which may be replaced between frames."""

    current: Strategy = stop_robots

    def __call__(self, world: World, settings: Settings) -> dict[int, Order]:
        return self.current(world, settings)


class DrillTeam(Team):
    """Controls `our_ids`, and runs a second team of the other colour that controls `assistant_ids`.

    The assistants' colour is inverted in the camera frames, so both teams play as in a match.
    """

    def __init__(
        self,
        color: Color,
        settings: Settings,
        our_ids: Sequence[int],
        assistant_ids: Sequence[int],
        calibration: Calibration = NO_CALIBRATION,
    ) -> None:
        self.our_strategy, self.assistant_strategy = StrategySwitch(), StrategySwitch()
        super().__init__(color, _select_robots(settings, our_ids), self.our_strategy, calibration)
        self.assistant_ids = assistant_ids
        self._assistants = Team(
            color.opponent, _select_robots(settings, assistant_ids), self.assistant_strategy, calibration
        )

    def step(
        self, now: float, messages: Iterable[Message], canvas: Canvas | None = None
    ) -> MutableSequence[RobotCommand]:
        if not self.assistant_ids:
            return super().step(now, messages, canvas)
        ours: list[Message] = []
        theirs: list[Message] = []
        for message in messages:
            if isinstance(message, RobotFeedback | FeedbackList):
                for feedback in [message] if isinstance(message, RobotFeedback) else message:
                    (theirs if feedback.id in self.assistant_ids else ours).append(feedback)
            else:
                ours.append(self._invert_colors(message) if isinstance(message, CameraFrame) else message)
                theirs.append(ours[-1])
        return [*super().step(now, ours, canvas), *self._assistants.step(now, theirs)]

    def _invert_colors(self, frame: CameraFrame) -> CameraFrame:
        robots = frame.robots.copy()
        is_inverted = np.isin(robots[:, _ID_COLUMN], self.assistant_ids)
        robots[is_inverted, _COLOR_COLUMN] = 1 - robots[is_inverted, _COLOR_COLUMN]
        return replace(frame, robots=robots)


def _select_robots(settings: Settings, robot_ids: Sequence[int]) -> Settings:
    practice = settings.practice.model_copy(update={"robot_ids": tuple(robot_ids)})
    return settings.model_copy(update={"practice": practice})
