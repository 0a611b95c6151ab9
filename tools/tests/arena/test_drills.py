"""The drills detect regressions. `golazo bench drills` measures the success rates on more seeds."""

from functools import partial

import pytest

from golazo.model.area import resize_field
from golazo.model.field import FIELD_B
from golazo.model.settings import Settings
from golazo_tools.arena.drills import simulated
from golazo_tools.arena.drills.registry import DRILLS, TRIAL_TYPES
from golazo_tools.arena.drills.trial import DrillConfig
from golazo_tools.simulator.realism import REALISTIC
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.simulator.variation import sample_realism

CONFIG = DrillConfig(FIELD_B)
# (trials, minimum successes). A change that keeps the measured rate fails with a probability of about 1 %.
THRESHOLDS = {
    "pass": (30, 24),
    "chip": (30, 20),
    "one-touch": (30, 23),
    "chip-finish": (30, 20),
    "intercept": (30, 21),
    "dribble": (15, 13),
    "keeper": (30, 25),
    "placement": (8, 7),
    "penalty": (6, 1),
    "penalty-save": (8, 1),
    "crossing": (3, 2),
}


def list_failures(name, trial_count, config=CONFIG):
    results = [DRILLS[name](seed, config) for seed in range(trial_count)]
    return [result.failure for result in results if not result.is_success]


def create_config(tmp_path, source):
    (tmp_path / "mine.py").write_text(f"from golazo import *\ndef strategy(world, settings):\n    {source}\n")
    return DrillConfig(FIELD_B, f"{tmp_path / 'mine.py'}:strategy")


@pytest.mark.parametrize("name", DRILLS)
def test_default_strategy_reaches_threshold(name):
    trial_count, min_success_count = THRESHOLDS[name]
    failures = list_failures(name, trial_count)
    assert trial_count - len(failures) >= min_success_count, failures


@pytest.mark.parametrize("name", DRILLS)
def test_varied_trial_on_small_field_is_deterministic(name):
    config = DrillConfig(resize_field(FIELD_B, 4.5, 3.0), "press", robot_count=3, is_varied=True)
    assert DRILLS[name](0, config) == DRILLS[name](0, config)


@pytest.mark.parametrize("name", sorted(set(DRILLS) - {"crossing"}))
def test_stationary_team_fails_most_trials(name, tmp_path):
    trial_count = 1 if name in ("placement", "penalty", "dribble") else 5
    assert len(list_failures(name, trial_count, create_config(tmp_path, "return {}"))) > trial_count / 2


@pytest.mark.parametrize(
    ("name", "defect", "cause"),
    [
        ("pass", {"kick_angle_noise": 0.2}, "missed the target"),
        ("dribble", {"dribbler_grip_factor": 0.0}, "lost the ball"),
        ("one-touch", {"kick_speed_factor": 1.3}, "foul"),
    ],
)
def test_defect_causes_failures(name, defect, cause, monkeypatch):
    monkeypatch.setattr(simulated, "REALISTIC", REALISTIC._replace(**defect))
    assert list_failures(name, 10).count(cause) >= 3


def test_hard_pass_fails_by_bouncing():
    settings = Settings(strategy={"pass_arrival_speed": 5.0}, robot={"has_dribbler": False})
    config = DrillConfig(FIELD_B, settings=settings)
    assert list_failures("pass", 10, config).count("bounced off the receiver") >= 3


@pytest.mark.parametrize("name", ["keeper", "intercept"])
def test_trials_do_not_depend_on_motion_limits(name):
    slow = DrillConfig(FIELD_B, settings=Settings(motion={"acceleration": 0.5}))
    assert all(
        TRIAL_TYPES[name](seed, slow).setup == TRIAL_TYPES[name](seed, CONFIG).setup for seed in range(9)
    )
    assert len(list_failures(name, 15, slow)) > len(list_failures(name, 15))


@pytest.mark.parametrize("factor", [0.6, 1.4])
def test_rolling_distance_follows_friction_factor(scene, factor):
    scene.make_simulator = partial(Simulator, realism=REALISTIC._replace(ball_friction_factor=factor))
    scene.ball(at=(0, 0)).rolling(toward=(1, 0), speed=0.9)
    assert scene.run(4).ball.x == pytest.approx(0.9**2 / (2 * 0.45 * factor), rel=0.02)


def test_variation_depends_on_seed():
    first, second = sample_realism(1), sample_realism(2)
    assert first == sample_realism(1)
    for name in "vision_delay", "ball_friction_factor", "dribbler_grip_factor", "kick_speed_factor":
        assert getattr(first, name) != getattr(second, name)
