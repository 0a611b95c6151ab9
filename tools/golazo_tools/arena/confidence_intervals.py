"""95 % confidence intervals."""

import math
import statistics
from collections.abc import Sequence
from typing import Any

from scipy.special import ndtri, stdtrit

type IntervalEstimate = dict[str, Any]  # "value", "low" and "high", as `--json` prints them

_UPPER_QUANTILE = 0.975


def estimate_proportion(success_count: int, trial_count: int) -> IntervalEstimate:
    """Return the Wilson score interval, which remains valid when all or no trials succeed."""
    z_squared = float(ndtri(_UPPER_QUANTILE)) ** 2
    center = (success_count + z_squared / 2) / (trial_count + z_squared)
    variance = success_count * (trial_count - success_count) / trial_count
    half_width = math.sqrt(z_squared * (variance + z_squared / 4)) / (trial_count + z_squared)
    return _round_estimate(success_count / trial_count, center - half_width, center + half_width)


def estimate_mean(samples: Sequence[float]) -> IntervalEstimate:
    """Return Student's t interval. Identical `samples` give no variance estimate, so the bounds are None."""
    mean, count = statistics.fmean(samples), len(samples)
    if len(set(samples)) < 2:
        return {"value": mean, "low": None, "high": None}
    half_width = float(stdtrit(count - 1, _UPPER_QUANTILE)) * statistics.stdev(samples) / math.sqrt(count)
    return _round_estimate(mean, mean - half_width, mean + half_width)


def format_estimate(estimate: IntervalEstimate, format_spec: str) -> str:
    """Return text such as "80% (63% to 90%)", for the `format_spec` ".0%"."""
    value = format(estimate["value"], format_spec)
    if estimate["low"] is None:
        return value
    return f"{value} ({estimate['low']:{format_spec}} to {estimate['high']:{format_spec}})"


def _round_estimate(value: float, low: float, high: float) -> IntervalEstimate:
    return {"value": round(value, 4), "low": round(low, 4) + 0.0, "high": round(high, 4)}  # no -0.0
