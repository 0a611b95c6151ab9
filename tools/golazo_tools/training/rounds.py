"""Alternates between playing with the models and refitting them, since they decide which kicks occur."""

import logging
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace

from golazo.analysis.outcome_model import ModelWeights, merge_weights
from golazo_tools.training.calibration_check import CalibrationBin, check_calibration
from golazo_tools.training.fitting import fit_models
from golazo_tools.training.labels import MatchSamples
from golazo_tools.training.self_play import TrainingMatch, play_training_match

_log = logging.getLogger(__name__)


def train_models(
    executor: Executor, first_match: TrainingMatch, round_count: int, match_count: int
) -> tuple[ModelWeights, list[CalibrationBin]]:
    """Return the weights after `round_count` rounds of `match_count` matches, and their calibration.

    Seeds count up from that of `first_match`. The calibration is from one more round, which is not fitted.
    """
    prior = models = merge_weights(first_match.settings.strategy.model)
    matches: list[MatchSamples] = []
    for round_index in range(round_count + 1):
        seeds = range(
            first_match.seed + round_index * match_count, first_match.seed + (round_index + 1) * match_count
        )
        _log.info("round %d of %d: seeds %d to %d", round_index + 1, round_count + 1, seeds[0], seeds[-1])
        matches += _play_round(executor, first_match, models, seeds)
        if round_index < round_count:
            models = fit_models(matches, prior)
    return models, check_calibration(matches[-match_count:], models)


def _play_round(
    executor: Executor, template: TrainingMatch, models: ModelWeights, seeds: Sequence[int]
) -> list[MatchSamples]:
    strategy = template.settings.strategy.model_copy(update={"model": models})
    settings = template.settings.model_copy(update={"strategy": strategy})
    jobs = [replace(template, seed=seed, settings=settings) for seed in seeds]
    matches = []
    for job, match in zip(jobs, executor.map(play_training_match, jobs), strict=True):
        _log.info("seed %d: %d kicks", job.seed, sum(sample.is_final for sample in match.samples))
        matches.append(match)
    return matches
