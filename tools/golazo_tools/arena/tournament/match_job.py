"""One match or situation of a tournament, as a self-contained job for any worker."""

import hashlib
import math
import random
from contextlib import closing
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import golazo
import golazo_firmware
import golazo_protocol
import golazo_tools
from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.model.field import FIELDS
from golazo.model.geometry import Vec
from golazo.model.referee import Command
from golazo_tools.arena.drills.sampling import sample_free_position, sample_heading, sample_position
from golazo_tools.arena.match import Match
from golazo_tools.arena.tournament.inputs import Digests
from golazo_tools.arena.tournament.strategy_bundle import StrategyBundle
from golazo_tools.referee.restart_positions import get_free_kick_position

_SITUATION_DURATION_S = 30.0
_POSITIONING_DURATION_S = 3.0  # of STOP before a situation, in which both teams position themselves

type MatchOutcome = dict[str, Any]


@dataclass(frozen=True)
class MatchJob:
    """Colours alternate from seed to seed, and divisions from pair to pair, which covers all combinations."""

    candidate: StrategyBundle
    opponent: StrategyBundle
    seed: int
    divisions: str  # "A", "B" or "AB"
    fingerprint: str  # of the Golazo code that submits the job
    is_situation: bool = False
    duration_s: float | None = None  # None: 30 s of a situation, or a match to its end

    @property
    def color(self) -> Color:
        return Color(self.seed % 2)

    @property
    def division(self) -> str:
        return self.divisions[self.seed // 2 % len(self.divisions)]

    @cached_property
    def key(self) -> str:
        """The cache key. Jobs with equal keys have equal outcomes, provided that their `inputs` are equal."""
        parameters = (
            self.candidate.digest,
            self.opponent.digest,
            self.seed,
            self.division,
            self.fingerprint,
            self.is_situation,
            self.duration_s,
        )
        return hashlib.sha256(repr(parameters).encode()).hexdigest()[:20]


@cache
def compute_code_fingerprint() -> str:
    digest = hashlib.sha256()
    for package in golazo, golazo_firmware, golazo_protocol, golazo_tools:
        for path in sorted(Path(package.__path__[0]).rglob("*.py")):
            if not path.name.endswith("_pb2.py"):  # generated, and dependent on the protobuf version
                digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()[:20]


def execute_job(job: MatchJob) -> MatchOutcome:
    """Simulate `job`. The outcome omits CPU times, so that it is identical on every worker."""
    if job.fingerprint != compute_code_fingerprint():
        raise UserError(
            f"a worker runs other Golazo code (fingerprint {compute_code_fingerprint()}, "
            f"expected {job.fingerprint}): install the same version, and restart the worker"
        )
    blue, yellow = (job.candidate, job.opponent) if job.color is Color.BLUE else (job.opponent, job.candidate)
    settings = blue.settings, yellow.settings
    inputs: Digests = {}
    with blue.open_strategy(inputs) as blue_strategy, yellow.open_strategy(inputs) as yellow_strategy:
        match = Match(FIELDS[job.division], blue_strategy, yellow_strategy, seed=job.seed, settings=settings)
        with closing(match):
            if job.is_situation:
                _set_up_situation(match, random.Random(job.seed))
            match.play(job.duration_s or (_SITUATION_DURATION_S if job.is_situation else math.inf))
    result = match.result()
    outcome: MatchOutcome = {"seed": job.seed, "division": job.division, "color": job.color.label}
    for side, color in ("for", job.color), ("against", job.color.opponent):
        statistics = {
            name: value for name, value in result[color.label].items() if name not in ("frame_ms", "name")
        }
        outcome[side] = {"goals": result["score"][color.label]} | statistics
    if inputs:
        outcome["inputs"] = inputs
    return outcome | {name: result[name] for name in ("simulated_s", "live_s", "stalls")}


def _set_up_situation(match: Match, rng: random.Random) -> None:
    """Set up a free kick for either team, or a force start, at a random position."""
    field = match.simulator.field
    ball = get_free_kick_position(field, sample_position(rng, field))
    match.simulator.place_ball(ball)
    occupied: list[Vec] = [ball]
    for color in Color:
        for robot_id in range(1, field.division.robots):
            match.simulator.place_robot(
                color, robot_id, sample_free_position(rng, field, occupied, 0.7), sample_heading(rng)
            )
    restart = rng.choice((Command.DIRECT_FREE_BLUE, Command.DIRECT_FREE_YELLOW, Command.FORCE_START))
    match.referee.give(Command.STOP, ball, then=restart)
    match.play(_POSITIONING_DURATION_S)
    match.referee.resume()
