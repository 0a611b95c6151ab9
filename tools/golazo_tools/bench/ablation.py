"""Ablation study: the same situations against `press`, with each strategy component on and off."""

from collections.abc import Iterator
from pathlib import Path

from golazo.model.outcome_features import BIAS, MODEL_FEATURES
from golazo.model.settings import Settings
from golazo.model.settings.strategy import StrategySettings
from golazo_tools.arena.tournament import summary, tournament
from golazo_tools.arena.tournament.match_job import MatchJob, compute_code_fingerprint
from golazo_tools.arena.tournament.strategy_bundle import StrategyBundle
from golazo_tools.bench import Figure

SEEDS = range(2_000_000, 2_000_100)
ABLATIONS = {
    "shadows and seven factors, over counting opponents": ("paper_choice", "counting_choice"),
    "all fitted models, over the seven factors": ("golazo", "paper_choice"),
    "the shot model, over the paper's estimate": ("golazo", "paper_shot_model"),
    "the pass models, over the paper's factors": ("golazo", "paper_pass_models"),
    "the value model, over the distance to the goal": ("golazo", "distance_value_model"),
    "poachers": ("golazo", "no_poachers"),
    "dynamic support, over fixed positions": ("no_poachers", "fixed_supports"),
    "the counter formation, over plain marking": ("no_poachers", "plain_marking"),
    "set plays": ("golazo", "no_set_plays"),
}
# Variants of `golazo` in which some models have only these weights.
_PAPER_PASS_WEIGHTS = {BIAS: -4.0, "lane": 4.0, "reception": 2.0}
_MODEL_VARIANTS = {
    "paper_shot_model": {"shot": {BIAS: -3.5, "chance": 6.0}},
    "paper_pass_models": {"flat_pass": _PAPER_PASS_WEIGHTS, "chip_pass": _PAPER_PASS_WEIGHTS},
    "distance_value_model": {"score_after_pass": {BIAS: -3.5, "their_goal_proximity": 4.0}},
}
UNITS = {"goals": "goals", "shots": "shots", "possession_s": "s of possession"}


def measure() -> Iterator[Figure]:
    names = sorted({name for pair in ABLATIONS.values() for name in pair})
    bundles, press = [_load_variant(name) for name in names], StrategyBundle.from_name("press", Settings())
    jobs = [
        MatchJob(bundle, press, seed, "AB", compute_code_fingerprint(), is_situation=True)
        for seed in SEEDS
        for bundle in bundles
    ]
    outcomes = tournament.run_tournament(jobs)
    outcomes_by_name = {name: outcomes[index :: len(names)] for index, name in enumerate(names)}
    for component, (enabled_name, disabled_name) in ABLATIONS.items():
        differences = summary.summarize_situations(
            outcomes_by_name[enabled_name], outcomes_by_name[disabled_name]
        )["a_minus_b"]
        for name, unit in UNITS.items():
            difference = differences[name]
            yield Figure(
                component,
                difference["value"],
                f"± {difference['high'] - difference['value']:.2f} {unit} in 30 s",
            )


def _load_variant(name: str) -> StrategyBundle:
    if name in _MODEL_VARIANTS:
        models = {
            model_name: dict.fromkeys(MODEL_FEATURES[model_name]._fields, 0.0) | weights
            for model_name, weights in _MODEL_VARIANTS[name].items()
        }
        return StrategyBundle.from_name("golazo", Settings(strategy=StrategySettings(model=models)))
    variants_path = Path(__file__).with_name("_variants.py")
    return StrategyBundle.from_name(name if name == "golazo" else f"{variants_path}:{name}", Settings())
