"""A series of trials as a `Procedure` of the practice referee."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from golazo.model.area import Area, get_wall_area
from golazo.model.calibration import NO_CALIBRATION, Calibration
from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.model.field import Field
from golazo.model.geometry import Vec
from golazo.model.referee import Command
from golazo.model.rules import ROBOT_ID_COUNT
from golazo_tools.arena.drills.observer import Steps
from golazo_tools.arena.drills.trial import DrillConfig, Trial, TrialResult
from golazo_tools.practice.drills.execution import VoidTrialError, count_assistants, execute_trial
from golazo_tools.practice.drills.team import DrillTeam
from golazo_tools.practice.drills.venue import Venue
from golazo_tools.practice.session import PracticeSession

_MAX_CONSECUTIVE_VOID_COUNT = 8  # more indicate a fault of the robot that kicks
_MAX_ROBOT_AGE_S = 0.1  # since the last detection of a robot that takes part
_SIZE_TOLERANCE_M = 1e-6  # absorbs rounding

_log = logging.getLogger(__name__)


class DrillProcedure:
    """Runs `trial_count` valid trials on seeds from `first_seed`. A void trial uses up its seed.

    The robots with the lowest ids play. The others are the assistants, which feed the ball, oppose or park.
    With `field`, the area shrinks to fit a field of its size. `teleport_ball` is passed to `Venue`.
    """

    def __init__(
        self,
        trial_type: type[Trial],
        config: DrillConfig,
        first_seed: int,
        trial_count: int,
        on_result: Callable[[int, TrialResult], None] = lambda seed, result: None,
        field: Field | None = None,
        teleport_ball: Callable[[Vec], None] | None = None,
        calibration: Calibration = NO_CALIBRATION,
    ) -> None:
        self._teleport_ball, self._calibration = teleport_ball, calibration
        self._trial_type, self._config, self._on_result = trial_type, replace(config, is_live=True), on_result
        self._seed, self._trial_count, self._requested_field = first_seed, trial_count, field
        self.results: dict[int, TrialResult] = {}  # by seed
        self.void_seeds: list[int] = []
        self.error = ""  # the reason for which the series ended early
        self._our_ids: Sequence[int] = config.settings.practice.robot_ids
        self._assistant_ids: Sequence[int] = ()
        self._setup_steps: Steps[None] | None = None
        self._trial_steps: Steps[None] | None = None
        self._venue: Venue | None = None
        self._is_set_up, self._prompt, self._command_count = False, "", 0

    @property
    def is_finished(self) -> bool:
        return len(self.results) >= self._trial_count or bool(self.error)

    @property
    def progress(self) -> str:
        success_count = sum(result.is_success for result in self.results.values())
        return f"{len(self.results)} of {self._trial_count} trials, {success_count} succeeded"

    @property
    def prompt(self) -> str:
        return self._venue.prompt if self._venue else self._prompt

    def create_team(self, color: Color) -> DrillTeam:
        return DrillTeam(color, self._config.settings, self._our_ids, self._assistant_ids, self._calibration)

    def advance(self, now: float, session: PracticeSession) -> None:
        if self.is_finished:
            return
        if not self._is_set_up:
            self._setup_steps = self._setup_steps or self._set_up(session)
            next(self._setup_steps, None)
            return
        team = session.supervisor.team
        assert isinstance(team, DrillTeam)
        if (
            self._venue is None
            or self._venue.team is not team
            or session.command_count != self._command_count
        ):
            # After a pause or a restart of the team, the interrupted trial is repeated.
            self._venue = Venue(session, team, self._teleport_ball)
            self._command_count = session.command_count
            self._trial_steps = self._run_trials(self._venue)
        if self._trial_steps and self._venue.update_snapshot():
            next(self._trial_steps, None)

    def _set_up(self, session: PracticeSession) -> Steps[None]:
        """Select the area and the side, wait for enough robots, and restart the team with their roles."""
        if self._trial_type.defends_goal:
            session.execute_command("swap_sides")
        if self._requested_field and (geometry := session.supervisor.geometry):
            session.set_area(_fit_area(self._requested_field, geometry.field, session.settings.area))
        while True:
            session.halt()
            yield
            assert session.referee is not None
            world = session.supervisor.world
            robots = world.ours.values() if world else ()
            robot_ids = sorted(robot.id for robot in robots if robot.unseen < _MAX_ROBOT_AGE_S)
            if self._assign_robots(session.referee.state.field, robot_ids):
                break
        session.supervisor.restart_team()
        self._is_set_up = True

    def _assign_robots(self, field: Field, robot_ids: Sequence[int]) -> bool:
        """Divide `robot_ids` into ours and the assistants. Return False and prompt if they are too few."""
        config = replace(self._config, field=field)
        if config.robot_count is None and self._trial_type.uses_whole_team:
            has_opponents = bool(self._trial_type(self._seed, replace(config, robot_count=1)).setup.theirs)
            config = replace(config, robot_count=max(1, len(robot_ids) // (1 + has_opponents)))
        setup = self._trial_type(self._seed, config).setup
        required_count = len(setup.ours) + count_assistants(setup)
        if required_count > ROBOT_ID_COUNT:
            raise UserError(f"this drill would need {required_count} robots: pass a lower --robot-count")
        if len(robot_ids) < required_count:
            self._prompt = f"this drill needs {required_count} robots in the area, and has {len(robot_ids)}"
            return False
        self._our_ids, self._assistant_ids = robot_ids[: len(setup.ours)], robot_ids[len(setup.ours) :]
        self._config = replace(config, our_ids=self._our_ids, their_ids=self._assistant_ids)
        message = "field %.1f × %.1f m, players %s, assistants %s"
        _log.info(message, field.length, field.width, self._our_ids, self._assistant_ids)
        return True

    def _run_trials(self, venue: Venue) -> Steps[None]:
        config, void_count = replace(self._config, field=venue.field), 0
        while not self.is_finished:
            try:
                result = yield from execute_trial(venue, self._trial_type(self._seed, config))
            except VoidTrialError as error:
                _log.info("seed %d: not counted, because %s", self._seed, error)
                self.void_seeds.append(self._seed)
                if (void_count := void_count + 1) >= _MAX_CONSECUTIVE_VOID_COUNT:
                    self.error = f"{void_count} trials in a row were not counted, because {error}"
            else:
                self.results[self._seed], void_count = result, 0
                self._on_result(self._seed, result)
            self._seed += 1
        venue.issue_command(Command.HALT)


def _fit_area(requested: Field, field: Field, area: Sequence[float]) -> Area:
    """Return the area for a field of the size of `requested`, at the centre of `area` or else of `field`."""
    # The real goals are excluded, since they would be obstacles.
    usable = get_wall_area(field)._replace(x_min=-field.half_length, x_max=field.half_length)
    usable = usable.intersect(Area(*area)) if area else usable
    half_size = Vec(requested.half_length, requested.half_width) + Vec(1.0, 1.0) * field.touch_line_margin
    fitted = Area(*(usable.center - half_size), *(usable.center + half_size))
    if fitted.size.x > usable.size.x + _SIZE_TOLERANCE_M or fitted.size.y > usable.size.y + _SIZE_TOLERANCE_M:
        raise UserError(
            f"--field-size {requested.length:g}x{requested.width:g} and its margins exceed the usable "
            f"{usable.size.x:g} × {usable.size.y:g} m: pass a smaller size, or none"
        )
    return fitted
