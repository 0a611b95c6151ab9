"""Evaluation of the fitted logistic models in kernels. Row `i` of a weight table is one model's weights."""

import tomllib
import weakref
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from golazo.analysis.adaptation import PassKind
from golazo.analysis.kernel_math import compute_sigmoid
from golazo.model.arrays import Table
from golazo.model.jit import subkernel
from golazo.model.outcome_features import BIAS, MODEL_FEATURES, Features, PassFeatures
from golazo.model.settings.strategy import StrategySettings

type ModelWeights = Mapping[str, Mapping[str, float]]  # by model and feature name

DEFAULT_WEIGHTS_PATH = Path(__file__).with_name("outcome_weights.toml")  # in the format of `golazo train`

# Rows of a weight table. Each value has two: the probabilities of scoring and of conceding.
SHOT_MODEL, DRAG_SHOT_MODEL, FLAT_PASS_MODEL, CHIP_PASS_MODEL, PASS_VALUE, TURNOVER_VALUE, MISS_VALUE = map(
    list(MODEL_FEATURES).index,
    (
        "shot",
        "drag_shot",
        "flat_pass",
        "chip_pass",
        "score_after_pass",
        "score_after_turnover",
        "score_after_miss",
    ),
)
_CROSS_COLUMN = 1 + PassFeatures._fields.index("is_cross")
_COLUMN_COUNT = 1 + max(len(features._fields) for features in MODEL_FEATURES.values())


@cache
def load_default_weights() -> ModelWeights:
    weights: ModelWeights = tomllib.loads(DEFAULT_WEIGHTS_PATH.read_text("utf-8"))["strategy"]["model"]
    return weights


def merge_weights(overrides: ModelWeights) -> ModelWeights:
    """Return the default weights, each replaced by its value in `overrides` if that has one."""
    return {name: {**weights, **overrides.get(name, {})} for name, weights in load_default_weights().items()}


def create_weight_table(models: ModelWeights) -> Table:
    """Return a row for each of `models`. Column 0 is the bias."""
    table = np.zeros((len(MODEL_FEATURES), _COLUMN_COUNT))
    for row, (model_name, features) in enumerate(MODEL_FEATURES.items()):
        table[row, : 1 + len(features._fields)] = [
            models[model_name][name] for name in (BIAS, *features._fields)
        ]
    return table


_tables: dict[int, Table] = {}  # by the `id` of a `StrategySettings`, which is not hashable


def get_weight_table(strategy: StrategySettings) -> Table:
    """Return the table for `strategy.model`. It is cached for the lifetime of `strategy`."""
    if id(strategy) not in _tables:
        _tables[id(strategy)] = create_weight_table(merge_weights(strategy.model))
        weakref.finalize(strategy, _tables.pop, id(strategy))
    return _tables[id(strategy)]


def apply_pass_offsets(weights: Table, offsets: Sequence[float]) -> Table:
    """Return a copy of the table `weights` with the log odds `offsets`, which are indexed by `PassKind`."""
    adapted = weights.copy()
    adapted[FLAT_PASS_MODEL, 0] += offsets[PassKind.FLAT]
    adapted[CHIP_PASS_MODEL, 0] += offsets[PassKind.CHIP]
    adapted[FLAT_PASS_MODEL, _CROSS_COLUMN] += offsets[PassKind.CROSS] - offsets[PassKind.FLAT]
    return adapted


@subkernel
def predict_probability(weights: Table, model: int, features: Features) -> float:
    """Return the output of the model in row `model` of `weights`."""
    logit = weights[model, 0]
    for index in range(len(features)):
        logit += weights[model, index + 1] * features[index]
    return compute_sigmoid(logit)


@subkernel
def predict_value(weights: Table, value: int, features: Features) -> float:
    """Return the expected goal difference by the two models that start at row `value` of `weights`."""
    return predict_probability(weights, value, features) - predict_probability(weights, value + 1, features)
