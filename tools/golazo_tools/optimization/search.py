"""CMA-ES over the parameters, and the final check. Both are deterministic, so cached outcomes resume them."""

import logging
import math
import statistics
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import batched
from typing import Any

import numpy as np

from golazo.model.errors import UserError
from golazo_tools.arena.confidence_intervals import estimate_mean
from golazo_tools.arena.tournament.match_job import MatchJob, MatchOutcome
from golazo_tools.arena.tournament.summary import summarize_situations
from golazo_tools.arena.tournament.tournament import Tournament
from golazo_tools.optimization.evaluation import Evaluation
from golazo_tools.optimization.progress import ProgressLog
from golazo_tools.optimization.search_space import Dimension, Values, decode_values

_INITIAL_STEP = 0.3  # the standard deviation, as a fraction of each range
_MAX_SAMPLE_COUNT = 1_000  # to find one combination that the strategy's validators accept

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SearchBudget:
    generation_count: int
    population_size: int
    seed_count: int  # per candidate; each generation has new seeds, which its candidates share
    check_seed_count: int
    first_seed: int

    @property
    def job_count(self) -> int:
        return self.generation_count * self.population_size * self.seed_count + 2 * self.check_seed_count

    @property
    def check_seeds(self) -> range:
        start = self.get_seeds(self.generation_count).start
        return range(start, start + self.check_seed_count)

    def get_seeds(self, generation_index: int) -> range:
        start = self.first_seed + generation_index * self.seed_count
        return range(start, start + self.seed_count)


class ParameterSearch:
    def __init__(
        self,
        dimensions: Sequence[Dimension],
        evaluation: Evaluation,
        budget: SearchBudget,
        tournament: Tournament,
    ) -> None:
        self._dimensions, self._evaluation, self._budget = dimensions, evaluation, budget
        self._tournament, self._progress = tournament, ProgressLog(budget.job_count)
        try:
            from cmaes import CMA
        except ImportError as error:
            raise UserError("`golazo optimize` needs cmaes: pip install 'golazo[optimize]'") from error
        self._optimizer = CMA(
            np.array([dimension.encode_value(dimension.start) for dimension in dimensions]),
            _INITIAL_STEP,
            bounds=np.array([(0.0, 1.0)] * len(dimensions)),
            seed=budget.first_seed % 2**32,
            population_size=budget.population_size,
        )

    def run(self) -> dict[str, Any]:
        """Search and check, and return the object that `--json` prints."""
        generations = [self._run_generation(index) for index in range(self._budget.generation_count)]
        values = generations[-1]["values"]
        return {
            "parameters": {
                dimension.key: {"start": dimension.start, "value": values[dimension.key]}
                for dimension in self._dimensions
            },
            "generations": generations,
            "check": self._check_values(values),
        }

    def _run_generation(self, index: int) -> dict[str, Any]:
        """Return the mean and best score, and the new estimate of the optimum as `values`."""
        seeds, label = (
            self._budget.get_seeds(index),
            f"generation {index + 1} of {self._budget.generation_count}",
        )
        points, job_lists = zip(
            *(self._sample_candidate(seeds) for _ in range(self._budget.population_size)), strict=True
        )
        scores = [
            statistics.fmean(map(self._evaluation.compute_score, outcomes))
            for outcomes in self._play_candidates(job_lists, label)
        ]
        self._optimizer.tell([(point, -score) for point, score in zip(points, scores, strict=True)])
        # With noisy scores, the distribution's mean is a better estimate than the best candidate.
        values = decode_values(self._dimensions, self._optimizer.mean.clip(0.0, 1.0))
        try:
            self._evaluation.create_jobs(values, ())
        except UserError:  # the valid combinations need not be a convex set
            values = decode_values(self._dimensions, points[scores.index(max(scores))])
        mean_score, best_score = round(statistics.fmean(scores), 4), round(max(scores), 4)
        estimate = ", ".join(f"{key.rpartition('.')[2]} = {value}" for key, value in values.items())
        _log.info("%s: mean score %+.3f, best %+.3f; %s", label, mean_score, best_score, estimate)
        return {"mean_score": mean_score, "best_score": best_score, "values": values}

    def _sample_candidate(self, seeds: range) -> tuple[np.ndarray, list[MatchJob]]:
        for _ in range(_MAX_SAMPLE_COUNT):
            point = self._optimizer.ask()
            with suppress(UserError):
                return point, self._evaluation.create_jobs(decode_values(self._dimensions, point), seeds)
        raise UserError(
            f"the strategy's validators rejected {_MAX_SAMPLE_COUNT:,} combinations in a row: "
            "narrow the ranges with --parameter KEY=LOW:HIGH"
        )

    def _check_values(self, values: Values) -> dict[str, Any]:
        """Compare `values` with the starting values, on paired seeds that the search has not used."""
        seeds, evaluation = self._budget.check_seeds, self._evaluation
        job_lists = [evaluation.create_jobs(values, seeds), evaluation.create_jobs({}, seeds)]
        new, start = self._play_candidates(job_lists, "check")
        gain = estimate_mean(
            [
                round(evaluation.compute_score(a) - evaluation.compute_score(b), 9)
                for a, b in zip(new, start, strict=True)
            ]
        )
        summary = summarize_situations(new, start)
        return {
            "first_seed": seeds.start,
            "seeds": len(seeds),
            "is_gain": (gain["value"] if gain["low"] is None else gain["low"]) > 0,
            "new_minus_start": {"score": gain} | summary["a_minus_b"],
            "new": summary["a"],
            "start": summary["b"],
        }

    def _play_candidates(
        self, job_lists: Sequence[list[MatchJob]], label: str
    ) -> list[tuple[MatchOutcome, ...]]:
        jobs = [job for job_list in job_lists for job in job_list]
        self._progress.start_batch(label, len(jobs))
        outcomes = self._tournament.play_jobs(jobs, self._progress.log_outcome)
        return list(batched(outcomes, len(job_lists[0]), strict=True))


def compute_population_size(dimension_count: int) -> int:
    """Return the standard size of CMA-ES, but at least 8 because the scores are noisy."""
    return max(8, 4 + int(3 * math.log(dimension_count)))
