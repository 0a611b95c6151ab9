"""The simulation loop that connects the simulator and the referee."""

import dataclasses
import math
from collections.abc import Callable
from typing import NamedTuple

from golazo.model.frames import CameraFrame, Geometry
from golazo.model.geometry import ZERO, Vec
from golazo.model.referee import RefereeMessage
from golazo.model.snapshot import Snapshot
from golazo_tools.referee.referee import Referee
from golazo_tools.referee.translation import globalize_message, localize_snapshot
from golazo_tools.simulator.simulator import Simulator

FRAME_RATE_HZ = 60  # of the referee's checks, and of a simulated team's steps
FRAME_PERIOD_S = 1 / FRAME_RATE_HZ
_MESSAGE_PERIOD_S = 0.025  # that of the league's game controller


class SimulationOutput(NamedTuple):
    messages: list[CameraFrame | Geometry | RefereeMessage]  # vision first, then at most one referee message
    truth: Snapshot | None  # None unless a frame was due


class Simulation[RefereeT: Referee | None]:
    """Advances `simulator`, and passes its true state to `referee` once per frame. Has no socket or clock.

    With `repeats_messages`, referee messages are output at the game controller's rate with the current
    timestamp, as a receiver on a lossy network requires. Otherwise each message is output once. `origin` is
    the centre of the referee's field, which differs from the simulator's in a practice area.
    """

    def __init__(
        self, simulator: Simulator, referee: RefereeT, *, repeats_messages: bool, origin: Vec = ZERO
    ) -> None:
        self.simulator, self.referee = simulator, referee
        self.frame_count, self._origin = 0, origin
        self._repeats_messages = repeats_messages
        self._start_time = simulator.time
        self._last_message: RefereeMessage | None = None
        self._last_message_time = -math.inf

    def step(self, duration_s: float, before_frame: Callable[[], None] | None = None) -> SimulationOutput:
        """Advance by `duration_s`, and return the output. A step contains at most one frame.

        If a frame is due, `before_frame` is called after the physics and before the referee's check.
        """
        simulator, referee = self.simulator, self.referee
        simulator.advance(duration_s)
        truth = None
        next_frame_time = self._start_time + self.frame_count * FRAME_PERIOD_S
        if duration_s >= FRAME_PERIOD_S or simulator.time >= next_frame_time:
            self.frame_count += 1
            if before_frame:
                before_frame()
            truth = simulator.truth()
            if referee is not None:
                referee.watch(localize_snapshot(truth, self._origin))
        output = SimulationOutput([*simulator.vision()], truth)
        if referee is not None and self._is_message_due(message := referee.message):
            self._last_message, self._last_message_time = message, simulator.time
            message = globalize_message(message, self._origin)
            output.messages.append(
                dataclasses.replace(message, sent=simulator.time) if self._repeats_messages else message
            )
        return output

    def _is_message_due(self, message: RefereeMessage) -> bool:
        if self._last_message is None or not self._repeats_messages:
            return message is not self._last_message
        return (
            message.command_counter != self._last_message.command_counter
            or self.simulator.time - self._last_message_time >= _MESSAGE_PERIOD_S
        )
