"""Runs a procedure, such as a calibration or a drill, under the practice referee until it is finished."""

import math
from collections.abc import Sequence
from typing import Protocol

from golazo.league.log import Sink
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.frames import CameraFrame
from golazo.model.settings import Settings
from golazo.runtime.connections import TeamConnections
from golazo.runtime.control_loop import ControlLoop
from golazo.runtime.supervisor import TeamSupervisor
from golazo.team import Team
from golazo_tools.practice.session import COVERAGE_DURATION_S, PracticeSession
from golazo_tools.simulator.simulator import Simulator

_RESUME_COMMAND = "resume"
PAUSE_HELP = f"press Enter to halt the robots, and type {_RESUME_COMMAND} to continue"
_LOCKSTEP_PERIOD_S = 1 / 60


class Procedure(Protocol):
    """Its team runs in the caller's process, so the strategy and the procedure can share state."""

    @property
    def is_finished(self) -> bool: ...

    @property
    def progress(self) -> str:
        """The text of the status line."""

    @property
    def prompt(self) -> str:
        """What a person has to do for the procedure to continue, or an empty string."""

    def create_team(self, color: Color) -> Team:
        """Return a team with the procedure's strategy. It is also called once to load the kernels."""

    def advance(self, now: float, session: PracticeSession) -> None:
        """Called after each step, except in a pause. `session.execute_command` issues referee commands."""


class ProcedureRunner:
    """Issues FORCE_START once the colour and the area are known, and again after each pause.

    The procedure is paused in HALT by `handle_typed_line`, and while a game controller is active.
    """

    def __init__(
        self, procedure: Procedure, settings: Settings, color: Color | None, sinks: Sequence[Sink] = ()
    ) -> None:
        self.procedure = procedure
        procedure.create_team(Color.BLUE)
        self.supervisor = TeamSupervisor(procedure.create_team, settings.name, color, sinks)
        if settings.practice.robot_ids:
            self.supervisor.robot_ids = set(settings.practice.robot_ids)
        self._frames: dict[int, CameraFrame] = {}
        self.session = PracticeSession(self.supervisor, settings.practice, self._frames)
        self._is_paused = self._is_running = False
        self._first_world_at = math.inf

    @property
    def prompt(self) -> str:
        """What a person has to do for the procedure to continue, or an empty string."""
        if self.session.is_overridden:
            return "a game controller is active, so the robots are halted: stop it, or change --referee"
        if self._is_paused:
            return f"the robots are halted: type {_RESUME_COMMAND} to continue"
        return self.procedure.prompt or self.session.prompt

    def create_loop(self, connections: TeamConnections) -> ControlLoop:
        """Return the real-time loop on `connections`. Pass this runner to its `run` as a background task."""
        loop = ControlLoop(connections, self.supervisor)
        loop.frames = self._frames
        return loop

    def step_simulator(self, simulator: Simulator) -> None:
        """Advance `simulator` by one frame and control our robots, instead of a real-time loop."""
        simulator.advance(_LOCKSTEP_PERIOD_S)
        color = Color.BLUE if self.supervisor.color is None else self.supervisor.color
        now, messages, feedback = simulator.time, simulator.vision(), simulator.feedback(color)
        self._frames.update((item.camera, item) for item in messages if isinstance(item, CameraFrame))
        self.supervisor.handle_messages([*messages, *feedback])
        commands = self.supervisor.step(now)
        simulator.command(color, commands)
        self.supervisor.write_records(now, commands, feedback)
        self(now)

    def handle_typed_line(self, line: str) -> None:
        """Resume if `line` is `resume`. Any other line halts the robots."""
        self._is_paused = line.strip().lower() != _RESUME_COMMAND
        if self._is_paused:
            self.session.halt()

    def __call__(self, now: float) -> None:
        self.session(now)
        # A real match's commands must not start the procedure's strategy.
        self.supervisor.override = _STOP_OVERRIDE if self.session.is_overridden else None
        if self.supervisor.world is None or self.session.referee is None:
            return
        self._first_world_at = min(self._first_world_at, now)
        was_running = self._is_running
        self._is_running = (
            not self._is_paused
            and self.session.allows_manual_control
            and now - self._first_world_at > COVERAGE_DURATION_S
        )
        if self._is_running:
            if not was_running:
                self.session.execute_command("force_start")
            self.procedure.advance(now, self.session)


class _StopOverride:
    """A `CommandOverride` that stops every robot."""

    def override_commands(self, now: float, commands: Sequence[RobotCommand]) -> list[RobotCommand]:
        return [RobotCommand(command.id, discharge=True) for command in commands]

    def get_timeout(self) -> float:
        return math.inf


_STOP_OVERRIDE = _StopOverride()
