"""Runs the practice referee beside a supervised team, and applies the user's commands. It has no clock."""

import logging
import math
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from golazo.league import records
from golazo.model.area import Area, ReducedField, fit_field, get_wall_area
from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.model.frames import CameraFrame
from golazo.model.game import Phase
from golazo.model.geometry import ZERO, Vec
from golazo.model.referee import Command, RefereeMessage
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.settings.practice import MIN_AREA_SIZE_M, PracticeSettings
from golazo.model.world import World
from golazo.perception.cameras.coverage import CameraCoverage
from golazo.perception.detection_filter import DetectionFilter
from golazo.perception.referee_filter import REFEREE_TIMEOUT_S
from golazo.runtime.supervisor import TeamSupervisor
from golazo_tools.practice.referee import BALL_PROMPT, MESSAGE_SOURCE, PracticeReferee
from golazo_tools.practice.snapshot import build_snapshot

COMMAND_HELP = (
    "halt, stop, force_start, auto, prepare_kickoff, prepare_penalty, normal_start, direct_free, "
    "ball_placement X Y, keeper N, swap_sides, area X_MIN Y_MIN X_MAX Y_MAX"
)
COVERAGE_DURATION_S = 2.0  # after the first frame, in which a partial view becomes the area
_COLOR_DURATION_S = 0.5  # for which only one colour must be visible to be selected
_MIN_ROBOTS_WITH_KEEPER = 4  # fewer robots are all field players, unless there are opponents
_HANDOVER_DURATION_S = 1.5  # after a controller's timeout, in which the team may still use its sides
_RECORD_PERIOD_S = 0.1  # between unchanged referee messages in a recording

_log = logging.getLogger(__name__)


class PracticeSession:
    """Call it after each step of `supervisor`. `frames` holds the latest frame of each camera, by id."""

    def __init__(
        self,
        supervisor: TeamSupervisor,
        settings: PracticeSettings,
        frames: Mapping[int, CameraFrame],
        keeper_id: int | None = None,
    ) -> None:
        self.supervisor, self._initial_settings, self._frames = supervisor, settings, frames
        self.settings, self.keeper_id = settings, keeper_id
        self.referee: PracticeReferee | None = None
        self.is_overridden = False  # by a game controller
        self.allows_manual_control = True  # False while a game controller is active, and shortly after
        self.command_count = 0  # of referee commands and changes of the area
        self._is_side_selected, self._has_field = False, True
        self._coverage = CameraCoverage()
        self._controller_messages: Sequence[RefereeMessage | None] = ()
        self._controller_received_at = self._recorded_at = -math.inf
        self._first_world_at = self._single_color_since = math.inf
        self._recorded_counter = -1
        if supervisor.color is not None:
            self.referee = PracticeReferee(supervisor.color, supervisor.name)

    @property
    def prompt(self) -> str:
        """What a person has to do for the practice to continue, or an empty string."""
        if self.is_overridden or self.supervisor.geometry is None:
            return ""
        if self.referee is None:
            return "our colour is unknown, because no robots or both colours are visible: pass --team"
        if not self._has_field:
            return f"the practice area {list(self.settings.area)} is outside the field: correct it"
        return BALL_PROMPT if self.referee.needs_person else ""

    @property
    def is_flipped(self) -> bool:
        """Whether the team's frame is the cameras' frame rotated by 180°."""
        return self.referee is not None and _is_flipped(self.referee)

    def halt(self) -> None:
        """Issue HALT, unless a game controller is active or the colour is unknown."""
        if self.referee and not self.is_overridden:
            self.execute_command("halt")

    def __call__(self, now: float) -> None:
        self._update_override(now)
        if self.referee is None and not self.is_overridden:
            self._select_color(now)
        if self.referee and not self.is_overridden:
            if world := self.supervisor.world:
                self._adopt_visible_area(self.referee, world, now)
                self._process_world(self.referee, world)
            else:
                self._select_side(self.referee)
            self._send_message(self.referee, now)
        if self.settings is not self._initial_settings:  # repeated, because the team may have been restarted
            self.supervisor.handle_messages([self.settings])

    def execute_command(self, line: str) -> None:
        """Apply `line`, a league command or one of `COMMAND_HELP`. Raise `UserError` if it is invalid."""
        name, *arguments = line.lower().replace(",", " ").split() or [""]
        if not name:
            return
        if name == "area":
            self.set_area(_parse_numbers(name, arguments, 4))
            return
        if self.is_overridden:
            raise UserError("a game controller is active: give the command there, or stop it")
        if (referee := self.referee) is None:
            raise UserError("our colour is not known yet: pass --team blue or --team yellow")
        self.command_count += 1
        match name, arguments:
            case "auto", []:
                referee.start_automatic_game()
            case "swap_sides", []:
                self._is_side_selected = True
                referee.state.blue_defends_positive_x ^= True
                if referee.state.phase is not Phase.HALT:
                    referee.issue_command(Command.STOP)
            case "keeper", [robot_id] if robot_id in map(str, range(ROBOT_ID_COUNT)):
                self.keeper_id = int(robot_id)
            case _:
                command = _parse_command(name, referee.color)
                numbers = _parse_numbers(name, arguments, 2 if name.startswith("ball_placement") else 0)
                referee.issue_command(command, Vec(*numbers) if numbers else None)

    def set_area(self, sides: Sequence[float]) -> None:
        """Replace the area by `sides`: x_min, y_min, x_max, y_max. Raise `UserError` if it is invalid."""
        area, geometry = Area(*(round(side, 2) for side in sides)), self.supervisor.geometry
        try:
            settings = PracticeSettings.model_validate(dict(self.settings) | {"area": tuple(area)})
        except ValidationError:
            settings = None
        if settings is None or (geometry and fit_field(geometry.field, area) is None):
            size = f"{MIN_AREA_SIZE_M:g} × {MIN_AREA_SIZE_M:g} m"
            raise UserError(f"area {list(area)} is invalid: expected at least {size} of the field, in metres")
        self.settings = settings
        self.command_count += 1
        _log.info("practice area changed. To keep it, set in [practice]: area = %s", list(area))

    def build_status(self) -> dict[str, Any] | None:
        """Return the page's `PracticeStatus`, or None until the geometry is known."""
        if (geometry := self.supervisor.geometry) is None:
            return None
        return {
            "area": self.settings.area or get_wall_area(geometry.field),
            "isAutomatic": self.referee is not None and self.referee.is_automatic,
            "isOverridden": self.is_overridden,
            "prompt": self.prompt,
        }

    def _update_override(self, now: float) -> None:
        messages = self.supervisor.referee, self.supervisor.foreign_referee
        for message in messages:
            is_new = all(message is not previous for previous in self._controller_messages)
            if message and message.source != MESSAGE_SOURCE and is_new:
                self._controller_received_at = now
        self._controller_messages = messages
        message_age_s = now - self._controller_received_at
        is_overridden = message_age_s < REFEREE_TIMEOUT_S
        self.allows_manual_control = message_age_s > REFEREE_TIMEOUT_S + _HANDOVER_DURATION_S
        if is_overridden == self.is_overridden:
            return
        self.is_overridden = is_overridden
        if is_overridden:
            _log.warning("a game controller is sending: it overrides the practice referee")
        else:
            _log.warning("the game controller is silent: the practice referee resumes in HALT")
        if self.referee and self.supervisor.color not in (None, self.referee.color):
            self.referee = PracticeReferee(self.referee.color.opponent, self.supervisor.name)
        if self.referee:  # the team needs up to a second to accept another source, and must not play on
            self.referee.issue_command(Command.HALT)
            self._send_message(self.referee, now)

    def _select_color(self, now: float) -> None:
        """Create the referee once the colour is known: from a controller, or as the only visible one."""
        detection_filter, robot_ids = DetectionFilter(self.settings), self.settings.robot_ids
        frames = filter(None, map(detection_filter.filter_frame, self._frames.values()))
        rows = [row for frame in frames for row in frame.robots.tolist()]
        colors = {int(row[0]) for row in rows if not robot_ids or row[1] in robot_ids}
        self._single_color_since = min(self._single_color_since, now) if len(colors) == 1 else math.inf
        color = self.supervisor.color
        if color is None and now - self._single_color_since > _COLOR_DURATION_S:
            color = Color(colors.pop())
        if color is not None:
            self.referee = PracticeReferee(color, self.supervisor.name)

    def _adopt_visible_area(self, referee: PracticeReferee, world: World, now: float) -> None:
        self._first_world_at = min(self._first_world_at, now)
        if self.settings.area or now - self._first_world_at > COVERAGE_DURATION_S:
            return
        coverage = self._coverage
        coverage.geometry = self.supervisor.geometry
        coverage.frame_times = {
            camera: frame.received
            for camera, frame in self._frames.items()
            if camera not in self.settings.ignored_cameras
        }
        coverage.update_area(world, _is_flipped(referee))
        if (
            coverage.area
            and min((area := coverage.area.intersect(get_wall_area(world.field))).size) > 2 * MIN_AREA_SIZE_M
        ):
            _log.info("the cameras see only a part of the field")
            self.set_area(area)

    def _process_world(self, referee: PracticeReferee, world: World) -> None:
        area = Area(*self.settings.area) if self.settings.area else None
        reduced = fit_field(world.field, area) if area else ReducedField(world.field, ZERO)
        self._has_field = reduced is not None
        if reduced:
            referee.set_field(reduced)
            snapshot = build_snapshot(world, _is_flipped(referee), area or get_wall_area(world.field))
            referee.process_snapshot(snapshot)
        if referee.state.phase is Phase.HALT or world.time - self._first_world_at < COVERAGE_DURATION_S:
            self._select_side(referee)
            referee.state.teams[referee.color].keeper = _select_keeper(world)
        if self.keeper_id is not None:
            referee.state.teams[referee.color].keeper = self.keeper_id

    def _select_side(self, referee: PracticeReferee) -> None:
        """Attack toward the end of the field at which the area is, since a real goal may be there."""
        if not self._is_side_selected and self.settings.area and (x := Area(*self.settings.area).center.x):
            referee.state.blue_defends_positive_x = (x < 0) == (referee.color is Color.BLUE)

    def _send_message(self, referee: PracticeReferee, now: float) -> None:
        message = referee.build_message(now)
        self.supervisor.handle_messages([message])
        has_new_command = message.command_counter != self._recorded_counter
        if has_new_command:
            _log.info("practice referee: %s", message.command.name)
        if has_new_command or now - self._recorded_at >= _RECORD_PERIOD_S:
            self._recorded_counter, self._recorded_at = message.command_counter, now
            for sink in self.supervisor.sinks:
                sink.write(records.encode_item(message, now))


def _is_flipped(referee: PracticeReferee) -> bool:
    return referee.state.get_goal_side(referee.color) > 0


def _select_keeper(world: World) -> int:
    """Return the lowest id of our robots, or an unused id if all of them should be field players."""
    if len(world.ours) >= (2 if world.theirs else _MIN_ROBOTS_WITH_KEEPER):
        return min(world.ours)
    return max(set(range(ROBOT_ID_COUNT)) - world.ours.keys())


def _parse_command(name: str, color: Color) -> Command:
    """Return the command called `name`. One that needs a colour and has none is for `color`."""
    for candidate in name.upper(), f"{name.upper()}_{color.name}":
        if candidate in Command.__members__:
            return Command[candidate]
    raise UserError(f"invalid practice command {name[:40]!r}: expected one of {COMMAND_HELP}")


def _parse_numbers(name: str, words: Sequence[str], count: int) -> list[float]:
    try:
        numbers = list(map(float, words))
    except ValueError:
        numbers = [math.nan]
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        expected = f"{count} numbers in metres" if count else "no arguments"
        raise UserError(f"{name} takes {expected}, got {' '.join(words)[:40]!r}")
    return numbers
