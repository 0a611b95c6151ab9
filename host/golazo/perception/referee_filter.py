"""Accepts the newest referee messages of one controller, and rejects stale, foreign and spurious ones."""

import math

from golazo.model.referee import Command, RefereeMessage

REFEREE_TIMEOUT_S = 2.0  # without a message, after which the team stops; the controller sends every 25 ms
_SOURCE_TIMEOUT_S = 0.5  # without a message, until another controller or an earlier timestamp is accepted
# Consecutive packets that confirm a command whose counter is out of sequence: 50 ms at the controller's rate.
_CONFIRMATION_PACKET_COUNT = 3
_COUNTER_MODULUS = 2**32
GOAL_COMMANDS = (Command.GOAL_BLUE, Command.GOAL_YELLOW)


def has_newer_counter(message: RefereeMessage, reference: RefereeMessage) -> bool:
    """Return whether the counter of `message` is ahead of that of `reference`, allowing for wraparound."""
    return (
        0 < (message.command_counter - reference.command_counter) % _COUNTER_MODULUS < _COUNTER_MODULUS // 2
    )


class RefereeMessageFilter:
    def __init__(self) -> None:
        self.message: RefereeMessage | None = None
        self.blue_defends_positive_x: bool | None = None  # the latest value: packets may omit it
        self.message_age = math.inf
        self._received_at = -math.inf
        self._has_new_message = False
        self._unconfirmed: list[RefereeMessage] = []  # consecutive out-of-sequence packets with one command

    def accept_message(self, message: RefereeMessage) -> bool:
        """Store `message` if it is accepted, and return whether it is."""
        last = self.message
        if last is not None:
            is_foreign_or_stale = message.source != last.source or message.sent < last.sent
            if is_foreign_or_stale and (self._has_new_message or self.message_age < _SOURCE_TIMEOUT_S):
                return False
        if message.command in GOAL_COMMANDS:
            # one packet announces a goal, and then the previous command continues
            self._has_new_message = True
            return False
        if last is not None and not _is_in_sequence(message, last) and not self._confirm_command(message):
            return False
        self.message, self._has_new_message = message, True
        self._unconfirmed.clear()
        if message.blue_defends_positive_x is not None:
            self.blue_defends_positive_x = message.blue_defends_positive_x
        return True

    def _confirm_command(self, message: RefereeMessage) -> bool:
        """Count an out-of-sequence packet, and return whether its command is now confirmed.

        A rollback or a restarted controller repeats the command in every packet. A spurious packet does not.
        """
        if self._unconfirmed:
            previous = self._unconfirmed[-1]
            if (message.command, message.command_counter) != (previous.command, previous.command_counter):
                self._unconfirmed.clear()
            elif message.sent == previous.sent and self.message_age < _SOURCE_TIMEOUT_S:
                return False  # a duplicate from another network interface
        self._unconfirmed.append(message)
        return len(self._unconfirmed) >= _CONFIRMATION_PACKET_COUNT

    def update_message_age(self, timestamp: float) -> None:
        """Update `message_age`. Messages have no local timestamp, so a new one is given `timestamp`."""
        if self._has_new_message:
            self._received_at, self._has_new_message = timestamp, False
        self.message_age = timestamp - self._received_at


def _is_in_sequence(message: RefereeMessage, last: RefereeMessage) -> bool:
    """Return whether `message` repeats the command of `last`, advances its counter, or has a new source."""
    is_repeat = (message.command, message.command_counter) == (last.command, last.command_counter)
    return is_repeat or has_newer_counter(message, last) or message.source != last.source
