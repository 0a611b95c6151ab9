"""Adapts the pass models to one opponent, from the outcomes of our passes in the current match."""

from dataclasses import dataclass, field
from enum import IntEnum

from golazo.model.game import Phase
from golazo.model.world import World

PRIOR_DEVIATION = 0.6  # of an offset in log odds: about 12 passes weigh as much as the fitted model
MAX_PLAN_AGE_S = 0.3  # a kick this soon after a planned pass executes it
OUTCOME_TIMEOUT_S = 4.0  # a pass after which neither team kicks for this long has no outcome


class PassKind(IntEnum):
    FLAT = 0
    CHIP = 1
    CROSS = 2


@dataclass(slots=True)
class _Prediction:
    kind: PassKind
    probability: float
    passer_id: int
    time: float  # s


@dataclass(slots=True)
class PassAdaptation:
    """Estimates an offset to the log odds of each `PassKind`, by online Bayesian logistic regression.

    As in training, a pass succeeds if the next kick is by a teammate of the passer.
    """

    offsets: list[float] = field(default_factory=lambda: [0.0] * len(PassKind))
    _precisions: list[float] = field(default_factory=lambda: [PRIOR_DEVIATION**-2] * len(PassKind))
    _planned: _Prediction | None = None
    _kicked: _Prediction | None = None  # the pass whose outcome is open
    _kick_time: float = -1.0  # s, of the last kick that was processed

    def record_plan(self, kind: PassKind, probability: float, passer_id: int, time: float) -> None:
        """Store the pass that robot `passer_id` prepares, and its `probability` including the offset."""
        self._planned = _Prediction(kind, probability, passer_id, time)

    def observe_world(self, world: World) -> None:
        """Update `offsets` if `world` shows the outcome of the last pass."""
        kick, kicked = world.ball.kick, self._kicked
        if kicked and world.time - kicked.time > OUTCOME_TIMEOUT_S:
            self._kicked = kicked = None
        if kicked and world.game.phase in (Phase.STOP, Phase.HALT):
            self._kicked = None
            if (
                not world.field.contains(world.ball.position)
                and world.ball.position.x < world.field.half_length
            ):
                self._update_offset(kicked, is_success=False)
        if kick is None or kick.by_us is None or kick.time == self._kick_time:
            return
        self._kick_time = kick.time
        if self._kicked and not (kick.by_us and kick.robot == self._kicked.passer_id):
            self._update_offset(self._kicked, is_success=kick.by_us)
            self._kicked = None
        planned = self._planned
        if planned and kick.by_us and kick.robot == planned.passer_id:
            self._planned = None
            if abs(kick.time - planned.time) < MAX_PLAN_AGE_S:
                self._kicked = planned

    def _update_offset(self, prediction: _Prediction, is_success: bool) -> None:
        kind, probability = prediction.kind, prediction.probability
        self._precisions[kind] += probability * (1 - probability)
        self.offsets[kind] += (is_success - probability) / self._precisions[kind]
