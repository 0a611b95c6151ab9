"""Labels each kick selection with what followed it in the simulator's truth."""

import bisect
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from golazo.model.color import Color
from golazo.model.outcome_features import DragFeatures, Features, ShotFeatures
from golazo_tools.referee.match_event import MatchEvent, Outcome

MAX_KICK_DELAY_S = 1.5  # an earlier decision says little about the kick
DECISION_LATENCY_S = 0.07  # a later decision cannot have changed the kick; it includes the world's prediction


class Decision(NamedTuple):
    """One result of `choose_ahead`. `features` is empty for a clearance or a dribble."""

    time: float  # s
    team: Color
    robot: int
    receiver: int | None
    is_chip: bool
    features: Sequence[Features]

    @property
    def model_name(self) -> str:
        """The model that predicts its success."""
        if isinstance(self.features[0], ShotFeatures):
            return "shot"
        if isinstance(self.features[0], DragFeatures):
            return "drag_shot"
        return "chip_pass" if self.is_chip else "flat_pass"

    @property
    def is_shot(self) -> bool:
        return isinstance(self.features[0], ShotFeatures | DragFeatures)


class Sample(NamedTuple):
    """A decision with its outcome."""

    decision: Decision
    is_success: bool
    end_time: float  # s: of the kick, or of the decision if it was not executed
    weight: float  # the decisions that precede one kick share a weight of 1
    is_final: bool  # whether it was the last decision before a kick


class MatchSamples(NamedTuple):
    samples: list[Sample]
    other_goals: list[tuple[float, Color]]  # time and team of each goal that is not from a selected shot
    duration_s: float


def label_decisions(
    decisions: Sequence[Decision],
    kicks: Sequence[MatchEvent],
    duration_s: float,
) -> MatchSamples:
    """Label the `decisions` that precede each of `kicks`. Both sequences are in chronological order.

    A pass succeeds if it is completed and the next kick is not an opponent's. A pass that another selection
    replaced has no outcome. A shot that was replaced counts as failed, since its gap has closed.
    """
    result = MatchSamples([], [], duration_s)
    decision_times = [decision.time for decision in decisions]
    previous_kick_time = 0.0
    for kick, next_kick in zip_longest(kicks, kicks[1:]):
        assert kick.team is not None
        start = bisect.bisect(decision_times, max(previous_kick_time, kick.time - MAX_KICK_DELAY_S))
        recent = decisions[start : bisect.bisect(decision_times, kick.time - DECISION_LATENCY_S)]
        samples = _label_kick(recent, kick, is_retained=next_kick is None or next_kick.team is kick.team)
        if kick.outcome is Outcome.GOAL and not (samples and samples[-1].decision.is_shot):
            result.other_goals.append((kick.time, kick.team))
        result.samples.extend(samples)
        previous_kick_time = kick.time
    return result


def _label_kick(decisions: Sequence[Decision], kick: MatchEvent, is_retained: bool) -> list[Sample]:
    """Return the samples from those of `decisions` that the robot of `kick` made."""
    own = [decision for decision in decisions if (decision.team, decision.robot) == (kick.team, kick.robot)]
    if not own or kick.outcome is Outcome.INTERRUPTED:
        return []
    final, samples = own[-1], []
    for decision in own:
        if not decision.features:
            continue
        is_shot = decision.is_shot
        is_executed = bool(final.features) and (decision.model_name, decision.receiver) == (
            final.model_name,
            final.receiver,
        )
        is_success = is_executed and (
            kick.outcome is Outcome.GOAL if is_shot else kick.outcome is Outcome.COMPLETED and is_retained
        )
        if is_executed or is_shot:
            samples.append(
                Sample(
                    decision,
                    is_success,
                    kick.time if is_executed else decision.time,
                    1 / len(own),
                    decision is final,
                )
            )
    return samples
