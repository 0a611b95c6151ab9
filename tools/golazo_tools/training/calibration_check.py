"""Compares predicted with observed success, in each tenth of the predicted probability."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import TypedDict

from golazo.analysis.outcome_model import ModelWeights
from golazo_tools.training.fitting import predict_success
from golazo_tools.training.labels import MatchSamples

BIN_COUNT = 10


class CalibrationBin(TypedDict):
    kick: str  # "pass" or "shot"
    count: int
    predicted: float
    observed: float


def check_calibration(matches: Sequence[MatchSamples], models: ModelWeights) -> list[CalibrationBin]:
    """Return the bins that are not empty, for the last decision before each kick in `matches`."""
    bins = defaultdict[tuple[str, int], list[tuple[float, bool]]](list)
    for match in matches:
        for sample in match.samples:
            if sample.is_final:
                probability = predict_success(sample, models)
                kick = "shot" if sample.decision.is_shot else "pass"
                bins[kick, min(BIN_COUNT - 1, int(probability * BIN_COUNT))].append(
                    (probability, sample.is_success)
                )
    return [
        CalibrationBin(
            kick=kick,
            count=len(rows),
            predicted=round(fmean(probability for probability, _ in rows), 3),
            observed=round(fmean(is_success for _, is_success in rows), 3),
        )
        for (kick, _), rows in sorted(bins.items())
    ]


def format_calibration(bins: Sequence[CalibrationBin]) -> str:
    rows = (
        f"{row['kick']:<4} {row['count']:>6} {row['predicted']:>10.0%} {row['observed']:>9.0%}"
        for row in bins
    )
    return "\n".join(["kick  count  predicted  observed", *rows])
