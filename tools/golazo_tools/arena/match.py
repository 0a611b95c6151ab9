"""A simulated match: two teams on the simulation loop."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from golazo.league import records
from golazo.league.log import Sink
from golazo.model.area import Area, ReducedField, fit_field
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.errors import UserError
from golazo.model.field import Field
from golazo.model.game import Phase
from golazo.model.geometry import ZERO
from golazo.model.packed_lists import FeedbackList
from golazo.model.settings import Settings
from golazo.plays.play import Strategy
from golazo.plays.strategies import REVISION_PREFIX
from golazo.plays.substitution import find_disabled_robots, select_replacement_keeper
from golazo.runtime.duration_statistics import DurationStatistics
from golazo.runtime.supervisor import TeamSupervisor, create_team_factory
from golazo.runtime.team_executor import InProcessExecutor
from golazo.runtime.team_reload import InProcessReloader
from golazo.team import Team
from golazo_tools.arena.initial_positions import place_teams
from golazo_tools.arena.robot_build import apply_robot_settings
from golazo_tools.arena.simulation import FRAME_PERIOD_S, FRAME_RATE_HZ, Simulation
from golazo_tools.referee.referee import Referee
from golazo_tools.referee.robots import COLORS, RobotTable
from golazo_tools.referee.stages import HALF_DURATION_S
from golazo_tools.referee.statistics import Statistics
from golazo_tools.referee.translation import TranslatedTeleporter
from golazo_tools.revisions.checkout import check_out_revision
from golazo_tools.revisions.executor import RevisionExecutor
from golazo_tools.simulator.realism import REALISTIC, Realism
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.simulator.spec import REFERENCE_ROBOT, RobotSpec

DEFAULT_SETTINGS = Settings()

type StrategySpec = Strategy | str | None
"""A strategy, its name as on the command line, or None for stationary robots."""
type _TeamSource = Callable[[Color], Team] | RevisionExecutor


class Match:
    """A simulated match, which is deterministic for a given seed.

    Each team runs under the supervisor of `golazo play`, but without its timeout for a step. Messages pass
    from the simulator to the teams as objects. Encoding and drawing occur only for `sinks`.

    Args:
        field: The field geometry and division, such as `FIELD_A`.
        blue: The strategy of the blue team, which defends -x. `git:REVISION` runs in a subprocess.
        yellow: The strategy of the yellow team.
        seed: Seeds the simulator and the referee.
        settings: The settings of the blue and the yellow team.
        knockout: If True, a tied match continues with overtime and a shoot-out.
        half_time: The duration of a half, in seconds of playing time.
        robot: The robot model, to which each team's `[robot]` settings are applied.
        sinks: Receive the match's log records; for example a `Recorder`.
        simulator: A simulator with its robots already placed, for other initial positions.
        robot_count: The robots per team. By default, those of blue's `practice.robot_ids` or of the division.
        realism: The error model, such as a result of `sample_realism`. It does not apply to a `simulator`.
    """

    def __init__(
        self,
        field: Field,
        blue: StrategySpec = "golazo",
        yellow: StrategySpec = "golazo",
        *,
        seed: int = 0,
        settings: tuple[Settings, Settings] = (DEFAULT_SETTINGS, DEFAULT_SETTINGS),
        knockout: bool = False,
        half_time: float = HALF_DURATION_S,
        robot: RobotSpec = REFERENCE_ROBOT,
        sinks: Sequence[Sink] = (),
        simulator: Simulator | None = None,
        robot_count: int | None = None,
        realism: Realism = REALISTIC,
    ) -> None:
        self.simulator = simulator or Simulator(field, seed=seed, robot=robot, realism=realism)
        practice = settings[0].practice
        reduced = fit_field(field, Area(*practice.area)) if practice.area else ReducedField(field, ZERO)
        if reduced is None:
            raise UserError(f"practice.area = {list(practice.area)} is outside the field: correct it")
        robot_ids = sorted(set(practice.robot_ids))[:robot_count] or range(robot_count or 0)
        if simulator is None:
            for color, team_settings in zip(COLORS, settings, strict=True):
                self.simulator.team_specs[color] = apply_robot_settings(robot, team_settings)
            place_teams(self.simulator, robot_ids, reduced)
        names = _format_team_name(Color.BLUE, blue), _format_team_name(Color.YELLOW, yellow)
        referee = Referee(
            reduced.field,
            TranslatedTeleporter(self.simulator, reduced.origin),
            seed=seed,
            names=names,
            knockout=knockout,
            half_time=half_time,
            robot_ids=robot_ids,
        )
        self._simulation = Simulation(self.simulator, referee, repeats_messages=False, origin=reduced.origin)
        self.statistics = Statistics(reduced.field)
        self.sinks = list(sinks)
        self._supervisors: list[TeamSupervisor | None] = []
        self._start_supervisors(
            _create_team_source(blue, settings[0]), _create_team_source(yellow, settings[1])
        )
        self._max_winding_temperatures_c = [-math.inf, -math.inf]

    @property
    def teams(self) -> tuple[Team | None, ...]:
        """The blue and the yellow team; None for stationary robots or a revision. Assign to replace them."""
        return tuple(supervisor.team if supervisor else None for supervisor in self._supervisors)

    @teams.setter
    def teams(self, teams: Sequence[Team | None]) -> None:
        teams_by_color = {color: team for color, team in zip(COLORS, teams, strict=True) if team}
        self._start_supervisors(*(teams_by_color.__getitem__ if team else None for team in teams))

    @property
    def fault_count(self) -> int:
        """The frames that either team lost to an exception or an invalid order."""
        return sum(supervisor.fault_count for supervisor in self._supervisors if supervisor)

    @property
    def referee(self) -> Referee:
        """The referee, which also accepts manual commands."""
        return self._simulation.referee

    @referee.setter
    def referee(self, referee: Referee) -> None:
        self._simulation.referee = referee

    @property
    def frame_count(self) -> int:
        """The number of frames that have been simulated."""
        return self._simulation.frame_count

    @property
    def time(self) -> float:
        """The simulated time, in seconds."""
        return self.simulator.time

    @property
    def finished(self) -> bool:
        """Whether the referee has ended the match."""
        return self.referee.is_finished

    def play(self, seconds: float = math.inf) -> None:
        """Step until the match is finished or `seconds` have elapsed.

        Args:
            seconds: The maximum duration, in simulated seconds.
        """
        last_frame = self.frame_count + seconds * FRAME_RATE_HZ
        while self.frame_count < last_frame and not self.finished:
            self.step()

    def step(self) -> None:
        """Simulate one frame of 1/60 s: the physics, the referee, and then both teams."""
        is_first_frame_of_second = self.frame_count % FRAME_RATE_HZ == 0
        messages, truth = self._simulation.step(
            FRAME_PERIOD_S, self._run_periodic_tasks if is_first_frame_of_second else None
        )
        self.statistics.process_message(self.referee.message)
        self.statistics.process_context(self.referee.context)
        if self.sinks and truth is not None:
            self._write_records(*messages, records.Truth(truth))
        for color, supervisor in zip(COLORS, self._supervisors, strict=True):
            feedback = self.simulator.feedback(color)  # also drains the queue of a stationary team
            if supervisor:
                supervisor.sinks = self.sinks
                supervisor.handle_messages(
                    [*messages, feedback if type(feedback) is FeedbackList else FeedbackList(feedback)]
                )
                commands = supervisor.step(self.time)
                if self.sinks:
                    feedback = self.simulator.attach_telemetry(color, feedback)
                supervisor.write_records(self.time, commands, feedback)
            else:
                commands = [RobotCommand(robot_id) for robot_id in self.referee.context.robots.get_ids(color)]
            self.simulator.command(color, commands)

    def result(self) -> dict[str, Any]:
        """Summarize the match up to the current frame.

        Returns:
            The object that `golazo match --json` prints: `score`, `winner`, `finished`, `simulated_s`,
            `live_s`, `stalls`, and each team's statistics under `blue` and `yellow`.
        """
        referee = self.referee
        return {
            "score": {color.label: referee.state.teams[color].score for color in COLORS},
            "winner": None if referee.winner is None else referee.winner.label,
            "finished": self.finished,
            "simulated_s": round(self.time, 3),
            "live_s": round(self.statistics.live_s, 2),
            "stalls": {
                "no_progress": self.statistics.no_progress,
                "interventions": dict(referee.interventions),
            },
        } | {color.label: self._build_team_result(color) for color in COLORS}

    def create_reloader(self) -> InProcessReloader:
        """Create a reloader for the teams whose strategy was given by name, except `git:REVISION`.

        Returns:
            The target for a `ReloadScheduler`.
        """
        return InProcessReloader([supervisor.executor for supervisor in self._supervisors if supervisor])

    def close(self) -> None:
        """End the subprocesses of `git:REVISION` teams. Garbage collection and program exit also do."""
        for supervisor in self._supervisors:
            if supervisor and isinstance(supervisor.executor, RevisionExecutor):
                supervisor.executor.close()

    def _start_supervisors(self, *sources: _TeamSource | None) -> None:
        """Supervise a team from each of `sources`, blue first. The first local team's tracks are recorded."""
        self._supervisors, epoch = [], records.SIMULATED_EPOCH
        for color, source in zip(COLORS, sources, strict=True):
            supervisor = None
            if source:
                executor = (
                    source
                    if isinstance(source, RevisionExecutor)
                    else InProcessExecutor(source, epoch=epoch, records_tracks=not any(self.teams))
                )
                supervisor = TeamSupervisor(
                    executor, self.referee.state.teams[color].name, color, epoch=epoch
                )
            self._supervisors.append(supervisor)

    def _write_records(self, *items: records.Item) -> None:
        for item in items:
            record = records.encode_item(item, self.time, records.SIMULATED_EPOCH)
            for sink in self.sinks:
                sink.write(record)

    def _run_periodic_tasks(self) -> None:
        self._sample_winding_temperatures()
        self._apply_substitutions()

    def _apply_substitutions(self) -> None:
        """Apply the keeper changes and substitutions that a live team requests from the game controller."""
        if self.referee.state.phase not in (Phase.STOP, Phase.PLACEMENT):
            return
        for color, supervisor in zip(COLORS, self._supervisors, strict=True):
            keeper_id, robot_ids = _get_substitutions(supervisor) if supervisor else (None, [])
            if keeper_id is not None:
                self.referee.set_keeper(color, keeper_id)
            for robot_id in robot_ids:
                self.referee.substitute_robot(color, robot_id)

    def _sample_winding_temperatures(self) -> None:
        robots, maxima = RobotTable(self.simulator.truth().robots), self._max_winding_temperatures_c
        for color in COLORS:
            for robot_id in robots.get_ids(color):
                maxima[color] = max(maxima[color], self.simulator.get_winding_temperature(color, robot_id))

    def _build_team_result(self, color: Color) -> dict[str, Any]:
        max_temperature_c, supervisor = self._max_winding_temperatures_c[color], self._supervisors[color]
        return self.statistics.compute_totals()[color].as_dict() | {
            "name": self.referee.state.teams[color].name,
            "hottest_winding_c": round(max_temperature_c, 1) if math.isfinite(max_temperature_c) else None,
            "lost_frames": supervisor.fault_count if supervisor else 0,
            "frame_ms": (supervisor.frame_times if supervisor else DurationStatistics()).summarize_ms(),
        }


def _get_substitutions(supervisor: TeamSupervisor) -> tuple[int | None, list[int]]:
    """Return the id of the requested keeper or None, and the ids of the robots to substitute."""
    if isinstance(supervisor.executor, RevisionExecutor):
        return supervisor.executor.get_substitutions()
    if (world := supervisor.world) is None:
        return None, []
    return select_replacement_keeper(world), [robot.id for robot in find_disabled_robots(world)]


def _create_team_source(strategy: StrategySpec, settings: Settings) -> _TeamSource | None:
    if isinstance(strategy, str) and strategy.startswith(REVISION_PREFIX):
        return RevisionExecutor(check_out_revision(strategy.removeprefix(REVISION_PREFIX)), settings)
    if isinstance(strategy, str):
        return create_team_factory(settings, strategy)
    return None if strategy is None else partial(Team, settings=settings, strategy=strategy)


def _format_team_name(color: Color, strategy: StrategySpec) -> str:
    """Return a name that includes `color`, since a team finds its colour in a recording by a unique name."""
    return f"{strategy.rpartition(':')[2]} ({color.label})" if isinstance(strategy, str) else color.label
