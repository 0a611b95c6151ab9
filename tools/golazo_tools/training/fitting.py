"""Fits the logistic models to labelled decisions, with the current weights as the prior."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from golazo.analysis.outcome_model import ModelWeights
from golazo.model.arrays import FloatArray
from golazo.model.color import Color
from golazo.model.outcome_features import BIAS, MODEL_FEATURES, Features
from golazo_tools.training.labels import MatchSamples, Sample

GOAL_HORIZON_S = 12.0  # a goal counts less by a factor of e for each such time after a kick
# Of a weight from its current value, in log odds. The values get less, since the returns of successive kicks
# are correlated, and since timid play and low values would otherwise reinforce each other.
PRIOR_DEVIATION, VALUE_PRIOR_DEVIATION = 0.7, 0.45
# Of a kick's weight, for the last decision before it. Earlier ones cannot show a lane that has closed.
_FINAL_DECISION_SHARE = 0.5
_KICK_MODELS = "shot", "drag_shot", "flat_pass", "chip_pass"
# The signs that physics dictates. Without them, correlated inputs take large weights of opposite signs.
_POSITIVE_FEATURES = frozenset(
    {
        "chance",
        "static_gap",
        "reactive_gap",
        "blocker_clearance",
        "pressure",
        "lane",
        "reception",
        "space",
        "margin",
        "is_clear",
    }
)
_NEGATIVE_FEATURES = frozenset(
    {
        "blocker_risk",
        "block_risk",
        "close_block_risk",
        "intercept_risk",
        "easy_intercept_risk",
        "near_intercept_risk",
        "lateness",
        "run_time",
        "flight_time",
        "marking",
        "cut_back_risk",
        "carry_duration",
    }
)


class Example(NamedTuple):
    features: Features
    target: float  # from 0 to 1
    weight: float


def fit_models(matches: Sequence[MatchSamples], prior: ModelWeights) -> ModelWeights:
    """Return all models' weights. The value models count each later shot by its fitted goal probability."""
    examples: dict[str, list[Example]] = {name: [] for name in MODEL_FEATURES}
    for match in matches:
        for decision, is_success, _, weight, is_final in match.samples:
            final_weight = weight + _FINAL_DECISION_SHARE * (is_final - weight)
            examples[decision.model_name].append(Example(decision.features[0], is_success, final_weight))
    models = {name: fit_logistic_model(examples[name], prior[name]) for name in _KICK_MODELS}
    for match in matches:
        for model_name, example in _generate_value_examples(match, models):
            examples[model_name].append(example)
    return {
        name: models.get(name) or fit_logistic_model(examples[name], prior[name], VALUE_PRIOR_DEVIATION)
        for name in MODEL_FEATURES
    }


def fit_logistic_model(
    examples: Sequence[Example], prior: Mapping[str, float], deviation: float = PRIOR_DEVIATION
) -> dict[str, float]:
    """Return the maximum a posteriori weights, by the names in `prior`."""
    if not examples:
        return dict(prior)
    names = BIAS, *examples[0].features._fields
    inputs = np.array([(1.0, *example.features) for example in examples])
    targets, weights = np.array([(example.target, example.weight) for example in examples]).T
    start = np.array([prior[name] for name in names])

    def compute_loss(coefficients: FloatArray) -> tuple[float, FloatArray]:
        logits, change = inputs @ coefficients, (coefficients - start) / deviation
        loss = weights @ (np.logaddexp(0, logits) - targets * logits) + change @ change / 2
        return loss, (weights * (expit(logits) - targets)) @ inputs + change / deviation

    bounds = [
        (0.0 if name in _POSITIVE_FEATURES else None, 0.0 if name in _NEGATIVE_FEATURES else None)
        for name in names
    ]
    result = minimize(compute_loss, start, jac=True, method="L-BFGS-B", bounds=bounds)
    return dict(zip(names, result.x.round(3).tolist(), strict=True))


def predict_success(sample: Sample, models: ModelWeights) -> float:
    """Return the probability of success that `models` give to the decision of `sample`."""
    weights, features = models[sample.decision.model_name], sample.decision.features[0]
    return float(
        expit(weights[BIAS] + sum(weights[name] * value for name, value in features._asdict().items()))
    )


def _generate_value_examples(match: MatchSamples, models: ModelWeights) -> Iterator[tuple[str, Example]]:
    goals = [(time, team, 1.0) for time, team in match.other_goals] + [
        (sample.end_time, sample.decision.team, predict_success(sample, models))
        for sample in match.samples
        if sample.is_final and sample.decision.is_shot
    ]

    def sum_later_goals(sample: Sample, team: Color) -> float:
        return min(
            1.0,
            sum(
                probability * math.exp((sample.end_time - time) / GOAL_HORIZON_S)
                for time, scorer, probability in goals
                if scorer is team and time > sample.end_time
            ),
        )

    for sample in match.samples:
        decision, is_shot = sample.decision, sample.decision.is_shot
        if sample.end_time > match.duration_s - GOAL_HORIZON_S or (is_shot and sample.is_success):
            continue
        outcome = "miss" if is_shot else "pass" if sample.is_success else "turnover"
        features = decision.features[1 if sample.is_success else -1]
        for verb, team in ("score", decision.team), ("concede", decision.team.opponent):
            yield f"{verb}_after_{outcome}", Example(features, sum_later_goals(sample, team), sample.weight)
