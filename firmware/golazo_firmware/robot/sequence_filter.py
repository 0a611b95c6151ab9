"""Accepts each command at most once, in sequence, and from one host at a time."""

from golazo_protocol.hints import const

_HALF_RANGE = const(0x8000)
_REPLAY_WINDOW = const(1024)  # a sequence number within this window is a duplicate, even after a timeout


class SequenceFilter:
    def __init__(self) -> None:
        self._session = -1
        self._sequence = 0
        self._kick_number = -1

    def accept_command(self, session: int, sequence: int, kick_number: int, timed_out: bool) -> bool:
        """Return True if the command must be executed.

        If `timed_out`, another host's first command is rejected but selects its session, so that its later
        commands are accepted.
        """
        sequence_lag = (self._sequence - sequence) & 0xFFFF
        if session == self._session and sequence_lag > _HALF_RANGE:
            self._sequence = sequence
            return True
        if timed_out and (session != self._session or sequence_lag >= _REPLAY_WINDOW):
            self._session, self._sequence, self._kick_number = session, sequence, kick_number
        return False

    def is_current_host(self, session: int, sequence: int) -> bool:
        """Return True if a request is from the host in control. Later commands may arrive before it."""
        sequence_lag = (self._sequence - sequence) & 0xFFFF
        return session == self._session and (sequence_lag < _REPLAY_WINDOW or sequence_lag > _HALF_RANGE)

    def update_kick_number(self, kick_number: int) -> bool:
        """Store `kick_number` and return True if it changed: a host retransmits each forced kick."""
        changed = kick_number != self._kick_number
        self._kick_number = kick_number
        return changed
