import json
import random

import pytest
from scipy.special import expit

from golazo.analysis.outcome_model import load_default_weights
from golazo.model.color import Color
from golazo.model.outcome_features import LossFeatures, PassFeatures, ShotFeatures
from golazo.model.settings.file import load_settings
from golazo_tools.referee.match_event import EventKind, MatchEvent, Outcome
from golazo_tools.training.fitting import Example, fit_logistic_model
from golazo_tools.training.labels import Decision, label_decisions

SHOT = [ShotFeatures(*[0.0] * len(ShotFeatures._fields))]
PASS = [PassFeatures(*[0.0] * len(PassFeatures._fields))]


def create_decision(time, receiver=None):
    return Decision(time, Color.BLUE, 1, receiver, False, SHOT if receiver is None else PASS)


def label(decisions, team, outcome):
    kick = MatchEvent(10.0, EventKind.PASS, team, 1, outcome=outcome)
    samples = label_decisions(decisions, [kick], 60.0).samples
    return [(sample.decision.time, sample.is_success, sample.is_final) for sample in samples]


def test_replaced_pass_has_no_label_and_replaced_shot_fails():
    decisions = [
        create_decision(9.3),
        create_decision(9.5, 2),
        create_decision(9.7, 3),
        create_decision(9.9, 3),
    ]
    expected = [(9.3, False, False), (9.7, True, False), (9.9, True, True)]
    assert label(decisions, Color.BLUE, Outcome.COMPLETED) == expected


def test_decision_before_an_opponents_kick_has_no_label():
    assert label([create_decision(9.5, 2)], Color.YELLOW, Outcome.COMPLETED) == []


def test_fit_recovers_hidden_weights():
    rng, hidden = random.Random(1), (-1.0, 2.0, 0.0, -1.5, 0.5, 1.0)
    examples = []
    for _ in range(8000):
        features = LossFeatures(*(rng.uniform(-1, 1) for _ in LossFeatures._fields))
        logit = sum(weight * value for weight, value in zip(hidden, (1, *features), strict=True))
        examples.append(Example(features, rng.random() < expit(logit), 1.0))
    weights = fit_logistic_model(examples, dict.fromkeys(("bias", *LossFeatures._fields), 0.0))
    assert list(weights.values()) == pytest.approx(hidden, abs=0.15)


def test_train_writes_settings_that_keep_the_users_values(run_golazo_process, tmp_path):
    (tmp_path / "ours.toml").write_text("[motion]\nmax_speed = 2.5  # carpet\n")
    options = "--settings ours.toml --rounds 1 --matches 1 --duration 40 --division B --jobs 1 --json"
    result = run_golazo_process("train", *options.split(), cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    report, settings = json.loads(result.stdout), load_settings(tmp_path / "trained.toml")
    assert settings.motion.max_speed == 2.5
    assert settings.strategy.model == report["models"]
    assert settings.strategy.model["flat_pass"] != load_default_weights()["flat_pass"]
    assert sum(row["count"] for row in report["calibration"]) > 0

    repeated = run_golazo_process("train", *options.split(), cwd=tmp_path)
    assert repeated.returncode == 2
    assert "--overwrite" in repeated.stderr
