"""Plays candidate values against the opponents on common seeds, and scores the outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from golazo.plays.play import Strategy
from golazo_tools.arena.tournament.match_job import MatchJob, MatchOutcome, compute_code_fingerprint
from golazo_tools.arena.tournament.strategy_bundle import StrategyBundle
from golazo_tools.arena.tournament.summary import compute_margin
from golazo_tools.optimization.search_space import Values, apply_values

_SETUP_COUNT = 4  # `MatchJob` cycles through the combinations of colour and division in this many seeds


@dataclass(frozen=True)
class Evaluation:
    """The opponents keep their settings. A weight is the value of one shot or foul, in goals."""

    strategy: Strategy
    candidate: StrategyBundle  # with the starting settings
    opponents: tuple[StrategyBundle, ...]
    divisions: str
    is_situation: bool
    duration_s: float | None
    shot_weight: float
    foul_weight: float

    def create_jobs(self, values: Values, seeds: Sequence[int]) -> list[MatchJob]:
        """Return one job per seed. Raise `UserError` if the strategy rejects `values`."""
        settings = apply_values(self.strategy, self.candidate.settings, values)
        candidate, fingerprint = replace(self.candidate, settings=settings), compute_code_fingerprint()
        return [
            MatchJob(
                candidate,
                # Each opponent meets every combination of colour and division.
                self.opponents[sum(divmod(seed, _SETUP_COUNT)) % len(self.opponents)],
                seed,
                self.divisions,
                fingerprint,
                self.is_situation,
                self.duration_s,
            )
            for seed in seeds
        ]

    def compute_score(self, outcome: MatchOutcome) -> float:
        return (
            compute_margin(outcome, "goals")
            + self.shot_weight * compute_margin(outcome, "shots")
            - self.foul_weight * float(outcome["for"]["fouls"])
        )
