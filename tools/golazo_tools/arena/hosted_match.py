"""A match between external programs on the simulation loop. It has no socket or clock."""

import dataclasses
import logging
import math
from collections.abc import Sequence

from golazo.league import records
from golazo.model.area import fit_field
from golazo.model.color import Color
from golazo.model.field import Field
from golazo.model.referee import Command
from golazo_tools.arena.initial_positions import place_teams
from golazo_tools.arena.lab import LAB_ROBOT_COUNT, LabConfig, LabSimulator, get_lab_area
from golazo_tools.arena.simulation import Simulation
from golazo_tools.referee.referee import Referee
from golazo_tools.referee.stages import HALF_DURATION_S
from golazo_tools.simulator.realism import REALISTIC, Realism
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.simulator.spec import REFERENCE_ROBOT, RobotSpec

_OPPONENT_TIMEOUT_S = 10.0  # from the first team's first command
_SHUTDOWN_DELAY_S = 1.0  # after the end of the match, so that the teams receive the final stage

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class HostedMatchConfig:
    field: Field
    seed: int = 0
    realism: Realism = REALISTIC
    robot: RobotSpec = REFERENCE_ROBOT
    has_referee: bool = True
    team_names: tuple[str, str] = ("Blue", "Yellow")
    is_knockout: bool = False
    half_duration_s: float = HALF_DURATION_S
    robot_count: int | None = None  # per team; None for the division's
    lab: LabConfig | None = None  # a lab has only blue robots, and needs `has_referee` to be False


def _create_simulator(config: HostedMatchConfig, robot_ids: Sequence[int]) -> Simulator:
    field, seed, realism, robot = config.field, config.seed, config.realism, config.robot
    if config.lab:
        lab = LabSimulator(field, config.lab, seed=seed, realism=realism, robot=robot)
        place_teams(
            lab, robot_ids or range(LAB_ROBOT_COUNT), fit_field(field, get_lab_area(field)), [Color.BLUE]
        )
        return lab
    simulator = Simulator(field, seed=seed, realism=realism, robot=robot)
    place_teams(simulator, robot_ids)
    return simulator


class HostedMatch:
    """Remains in HALT until both teams have sent commands, or for `_OPPONENT_TIMEOUT_S` after the first."""

    def __init__(self, config: HostedMatchConfig) -> None:
        self.config = config
        robot_ids = range(config.robot_count or 0)
        self.simulator = _create_simulator(config, robot_ids)
        self.referee: Referee | None = None
        if config.has_referee:
            self.referee = Referee(
                config.field,
                self.simulator,
                seed=config.seed,
                names=config.team_names,
                knockout=config.is_knockout,
                half_time=config.half_duration_s,
                robot_ids=robot_ids,
            )
            self.referee.give(Command.HALT)
        self._simulation = Simulation(self.simulator, self.referee, repeats_messages=True)
        self._first_command_times: dict[Color, float] = {}
        self._is_waiting_for_teams = config.has_referee
        self._shutdown_time = math.inf

    @property
    def is_shutdown_due(self) -> bool:
        return self.simulator.time >= self._shutdown_time

    def register_team(self, color: Color) -> None:
        """Record that team `color` has sent a command."""
        if color not in self._first_command_times:
            self._first_command_times[color] = self.simulator.time
            _log.info("%s is sending commands", color.label)

    def step(self, duration_s: float) -> list[records.Item]:
        """Advance by `duration_s`, which must not exceed one frame, and return the items to publish."""
        messages, truth = self._simulation.step(duration_s, self._start_when_ready)
        if truth is None:
            return [*messages]
        if self.referee and self.referee.is_finished:
            self._shutdown_time = min(self._shutdown_time, self.simulator.time + _SHUTDOWN_DELAY_S)
        tracks = records.Tracked(truth, self._simulation.frame_count, "golazo-sim", "Golazo's truth")
        return [*messages, records.Truth(truth), tracks]

    def format_status(self) -> str:
        elapsed = f"{self.simulator.time:.0f} s"
        if self.referee is None:
            return f"{elapsed} simulated"
        message = self.referee.message
        state = f"{message.stage.name} | {message.command.name}".lower()
        if self._is_waiting_for_teams:
            state = "waiting for the teams"
        return f"{elapsed} | blue {message.blue.score}:{message.yellow.score} yellow | {state}"

    def build_result(self) -> dict[str, object]:
        result: dict[str, object] = {"simulated_s": self.simulator.time}
        if referee := self.referee:
            result["score"] = {color.label: referee.message.get_team(color).score for color in Color}
            result["finished"] = referee.is_finished
        return result

    def _start_when_ready(self) -> None:
        if self.referee and self._is_waiting_for_teams:
            waited_s = self.simulator.time - min(self._first_command_times.values(), default=math.inf)
            if len(self._first_command_times) == len(Color) or waited_s > _OPPONENT_TIMEOUT_S:
                self._is_waiting_for_teams = False
                self.referee.resume()
