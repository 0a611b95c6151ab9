"""A training match: both teams select kicks by perturbed models, and every selection is recorded."""

import random
from dataclasses import dataclass

from golazo.analysis.foresight import choose_ahead
from golazo.analysis.options import BallAction
from golazo.analysis.outcome_model import merge_weights
from golazo.analysis.situation import Situation
from golazo.model.color import Color
from golazo.model.field import FIELDS
from golazo.model.geometry import Vec
from golazo.model.outcome_features import BIAS
from golazo.model.settings import Settings
from golazo.model.world import Robot
from golazo.plays.counter import CounterFormation
from golazo.plays.low_block import LowBlockFormation
from golazo.plays.play import Playbook
from golazo.plays.press import PressFormation
from golazo.plays.strategies import DEFAULT_PLAYS
from golazo.tactics.attacker import Attacker
from golazo_tools.arena.match import Match
from golazo_tools.referee.match_event import KICK_KINDS, MatchEvent
from golazo_tools.referee.statistics import Statistics
from golazo_tools.simulator.variation import sample_realism
from golazo_tools.training.labels import Decision, MatchSamples, label_decisions

_YELLOW_FORMATIONS = LowBlockFormation, CounterFormation, PressFormation  # in turn, by seed
# Exploration: without it, the data would lack the kicks that the current models underrate.
_BIAS_DEVIATION, _WEIGHT_DEVIATION = 0.3, 0.2  # in log odds; relative
_MAX_SHOT_BONUS = 0.02  # goals


@dataclass(frozen=True)
class TrainingMatch:
    seed: int
    settings: Settings
    divisions: str  # "A", "B" or "AB"
    duration_s: float
    dribbler_accelerations: tuple[float, ...] = ()  # m/s², used in turn instead of that of `settings`


def play_training_match(job: TrainingMatch) -> MatchSamples:
    """Simulate `job` with random latency, friction, dribbler grip and kick error, and label its decisions."""
    rng, decisions = random.Random(job.seed), list[Decision]()
    field = FIELDS[job.divisions[job.seed % len(job.divisions)]]
    formations = CounterFormation(), _YELLOW_FORMATIONS[job.seed % len(_YELLOW_FORMATIONS)]()
    blue, yellow = (
        Playbook(DEFAULT_PLAYS, formation, Attacker(_RecordingSelector(color, decisions)))
        for color, formation in zip(Color, formations, strict=True)
    )
    shared_settings = _apply_dribbler(job)
    settings = _perturb_settings(shared_settings, rng), _perturb_settings(shared_settings, rng)
    match = Match(field, blue, yellow, seed=job.seed, settings=settings, realism=sample_realism(job.seed))
    events: list[MatchEvent] = []
    match.statistics = Statistics(field, events.append)
    match.play(job.duration_s)
    if match.fault_count:
        raise RuntimeError(f"the strategy failed in {match.fault_count} frames of seed {job.seed}")
    match.statistics.finish()
    kicks = sorted((event for event in events if event.kind in KICK_KINDS), key=lambda event: event.time)
    return label_decisions(decisions, kicks, match.time)


@dataclass
class _RecordingSelector:
    color: Color
    decisions: list[Decision]

    def __call__(
        self, situation: Situation, robot: Robot, origin: Vec, current: BallAction | None
    ) -> BallAction:
        action = choose_ahead(situation, robot, origin, current)
        self.decisions.append(
            Decision(situation.time, self.color, robot.id, action.receiver, action.chip, action.features)
        )
        return action


def _apply_dribbler(job: TrainingMatch) -> Settings:
    """Return the settings of `job`. The dribbler changes after each cycle of divisions and formations."""
    if not job.dribbler_accelerations:
        return job.settings
    cycle = job.seed // (len(job.divisions) * len(_YELLOW_FORMATIONS))
    acceleration = job.dribbler_accelerations[cycle % len(job.dribbler_accelerations)]
    robot = job.settings.robot.model_copy(update={"dribbler_acceleration": acceleration})
    return job.settings.replace_robot(robot)


def _perturb_settings(settings: Settings, rng: random.Random) -> Settings:
    model = {
        model_name: {
            name: rng.gauss(weight, _BIAS_DEVIATION)
            if name == BIAS
            else weight * rng.gauss(1, _WEIGHT_DEVIATION)
            for name, weight in weights.items()
        }
        for model_name, weights in merge_weights(settings.strategy.model).items()
    }
    changes = {"model": model, "shot_bonus": settings.strategy.shot_bonus + rng.uniform(0, _MAX_SHOT_BONUS)}
    return settings.model_copy(update={"strategy": settings.strategy.model_copy(update=changes)})
