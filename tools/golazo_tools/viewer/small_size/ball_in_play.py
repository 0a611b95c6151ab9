"""Detects the end of a restart. The referee's command does not change when the ball comes into play."""

import math
from collections.abc import Callable, Hashable, Sequence

from golazo.model import rules
from golazo.model.command_phase import get_command_phase
from golazo.model.field import Field
from golazo.model.game import Phase
from golazo.model.referee import Command, RefereeMessage
from golazo_tools.referee.rule_context import get_phase_time_limit
from golazo_tools.viewer.view_model import Point, SceneLayer

_FORCE_START_DISPLAY_S = 2.0  # the ball is in play immediately, but the command must be readable


class BallInPlayDetector:
    def __init__(self, build_layers: Callable[[float], list[SceneLayer]]) -> None:
        """`build_layers(time)` returns the scene's layers at a timeline time, most accurate first."""
        self._build_layers = build_layers
        self._command_key: Hashable = None
        self._restart_position: Point | None = None

    def is_ball_in_play(
        self, message: RefereeMessage, message_time: float, layers: Sequence[SceneLayer], field: Field
    ) -> bool:
        """Return True if the restart of `message` has timed out, or the ball in `layers` has moved since.

        `message_time` is the timeline time of `message`, in seconds.
        """
        elapsed_s = max(message.sent - message.command_time, 0.0)
        if message.command is Command.FORCE_START:
            return elapsed_s >= _FORCE_START_DISPLAY_S
        phase = (
            Phase.KICKOFF if message.command is Command.NORMAL_START else get_command_phase(message.command)
        )
        if phase not in (Phase.KICKOFF, Phase.FREE_KICK):
            return False
        if elapsed_s >= (get_phase_time_limit(phase, field) or math.inf):
            return True
        if (command_key := (message.command_counter, message.command_time)) != self._command_key:
            self._command_key = command_key
            self._restart_position = _find_ball_position(
                self._build_layers(max(message_time - elapsed_s, 0.0))
            )
        position = _find_ball_position(layers)
        self._restart_position = self._restart_position or position
        return (
            position is not None
            and self._restart_position is not None
            and math.dist(position, self._restart_position) >= rules.IN_PLAY_DISTANCE_M
        )


def _find_ball_position(layers: Sequence[SceneLayer]) -> Point | None:
    return next(((ball.x, ball.y) for layer in layers for ball in layer.balls), None)
