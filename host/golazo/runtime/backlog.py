"""Pruning the messages that accumulate while the team cannot be stepped."""

from collections import defaultdict
from collections.abc import Sequence

from golazo.model.commands import RobotFeedback
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.messages import Message
from golazo.model.referee import RefereeMessage

MAX_MESSAGE_AGE_S = 0.1  # enough camera frames for the tracker to estimate velocities
_REPEATS_PER_COMMAND = 5  # referee messages kept at each end of a run, for filters that require confirmation
_MAX_REFEREE_MESSAGES = 200  # the last 20 commands; older ones do not affect the game state


def drop_stale_messages(messages: Sequence[Message], now: float) -> list[Message]:
    """Return the last geometry, each referee command, and the frames and feedback that are not stale.

    Old referee commands are kept because the game state depends on their sequence: NORMAL_START alone does
    not say whose kick-off it starts.
    """
    geometries = [message for message in messages if isinstance(message, Geometry)]
    referee_messages = [message for message in messages if isinstance(message, RefereeMessage)]
    measurements = [
        message
        for message in messages
        if isinstance(message, CameraFrame | RobotFeedback) and now - message.received <= MAX_MESSAGE_AGE_S
    ]
    return [*geometries[-1:], *_drop_repeats(referee_messages)[-_MAX_REFEREE_MESSAGES:], *measurements]


def _drop_repeats(messages: Sequence[RefereeMessage]) -> list[RefereeMessage]:
    """Keep the first and last `_REPEATS_PER_COMMAND` messages of each command, in their original order."""
    indices_by_command: defaultdict[object, list[int]] = defaultdict(list)
    for index, message in enumerate(messages):
        indices_by_command[message.source, message.command_counter, message.command].append(index)
    kept_indices: set[int] = set()
    for indices in indices_by_command.values():
        kept_indices.update(indices[:_REPEATS_PER_COMMAND], indices[-_REPEATS_PER_COMMAND:])
    return [messages[index] for index in sorted(kept_indices)]
