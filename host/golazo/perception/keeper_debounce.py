"""Debounces our keeper id, which passes through other ids while the operator changes it."""

from golazo.model.game import Phase

NO_KEEPER = -1  # matches no robot
KEEPER_DEBOUNCE_TIME_S = 1.5  # longer than the interval between an operator's clicks
# In these phases, a former keeper that touches the ball in the defense area concedes a penalty.
_RUNNING_PHASES = (Phase.PLAY, Phase.FREE_KICK, Phase.KICKOFF, Phase.PENALTY)


class KeeperDebouncer:
    def __init__(self) -> None:
        self._confirmed_id: int | None = None
        self._confirmed_at = 0.0  # when the referee last named `_confirmed_id`
        self._candidate_id = NO_KEEPER
        self._candidate_since = 0.0

    def select_keeper(self, timestamp: float, referee_id: int, phase: Phase) -> int:
        """Return the id of the robot that may be in our defense area, or `NO_KEEPER`. Call it every frame.

        The first `referee_id` applies at once, a later one after `KEEPER_DEBOUNCE_TIME_S` without a change.
        Until then the former keeper stays during a stoppage, and there is none while the game runs.
        """
        if referee_id != self._candidate_id:
            self._candidate_id, self._candidate_since = referee_id, timestamp
        if (
            self._confirmed_id in (None, referee_id)
            or timestamp - self._candidate_since >= KEEPER_DEBOUNCE_TIME_S
        ):
            self._confirmed_id, self._confirmed_at = referee_id, timestamp
            return referee_id
        if phase not in _RUNNING_PHASES and self._confirmed_id is not None:
            return self._confirmed_id
        if timestamp - self._confirmed_at >= KEEPER_DEBOUNCE_TIME_S:
            # it has left the area, so its id needs confirmation like any other
            self._confirmed_id = NO_KEEPER
        return NO_KEEPER
