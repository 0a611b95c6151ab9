"""Decides which page may drive which robot, and ends its control when the dead-man input is lost."""

import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from golazo.league.network.receivers import STREAM_TIMEOUT_S
from golazo.model.area import Area, get_wall_area
from golazo.model.commands import RobotCommand
from golazo.model.settings import Settings
from golazo.runtime.supervisor import TeamSupervisor
from golazo_tools.practice.input_expiry import PageClock
from golazo_tools.practice.manual_motion import ManualMotion, TrackedSurroundings
from golazo_tools.practice.session import PracticeSession
from golazo_tools.viewer.team_controls import DriveRobot, PageDisconnected

_TRACKING_TIMEOUT_S = 0.15  # an older position cannot keep a robot inside the area


@dataclass(slots=True)
class _DeadManHold:
    """The state from pressing the dead-man control until the stop."""

    control: DriveRobot
    expires_at: float
    command_count: int  # of the session, at the start
    motion: ManualMotion
    was_tracked: bool = False


class ManualControl:
    """One page drives one robot at a time. `get_time` is the clock of `TeamControl.received_at`."""

    def __init__(
        self,
        supervisor: TeamSupervisor,
        session: PracticeSession,
        settings: Settings,
        get_time: Callable[[], float] = time.monotonic,
    ) -> None:
        self._supervisor, self._session, self._settings = supervisor, session, settings
        self._get_time = get_time
        self._page_clocks: defaultdict[int, PageClock] = defaultdict(PageClock)
        self._armed_page_ids: set[int] = set()  # pages whose last input had the dead-man control released
        self._hold: _DeadManHold | None = None
        self._is_stop_pending = self._is_emergency_stop_engaged = False
        self._stop_reason = ""

    def handle_input(self, control: DriveRobot) -> None:
        page_id, hold = control.page_id, self._hold
        expires_at = self._page_clocks[page_id].compute_expiry(control.sent_at, control.received_at)
        is_armed = page_id in self._armed_page_ids
        if control.is_held:
            self._armed_page_ids.discard(page_id)
        else:
            self._armed_page_ids.add(page_id)
        if hold and hold.control.page_id == page_id:
            if not control.is_held or control.robot_id != hold.control.robot_id:
                self._end_hold("")
            else:
                hold.control, hold.expires_at = control, expires_at
        elif hold is None and control.is_held and is_armed:
            self._stop_reason = self._find_refusal(control.robot_id, expires_at)
            if not self._stop_reason:
                self._session.halt()
                motion = ManualMotion(self._settings)
                self._hold = _DeadManHold(control, expires_at, self._session.command_count, motion)

    def handle_disconnection(self, control: PageDisconnected) -> None:
        self._page_clocks.pop(control.page_id, None)
        self._armed_page_ids.discard(control.page_id)
        if self._hold and self._hold.control.page_id == control.page_id:
            self._end_hold("the driving page disconnected")

    def set_emergency_stop(self, is_engaged: bool) -> None:
        """Halt the practice, also on release, so that no robot starts by itself."""
        self._is_emergency_stop_engaged = is_engaged
        self._session.halt()
        self._end_hold("")

    def get_timeout(self) -> float:
        """Return the seconds until the last result of `compute_command` expires, or infinity."""
        if self._is_stop_pending or (self._hold and self._find_stop_reason(self._hold)):
            return 0.0
        return self._hold.expires_at - self._get_time() if self._hold else math.inf

    def compute_command(self, now: float) -> RobotCommand | None:
        """Return the driven robot's command, or None. `now` is on the supervisor's clock."""
        command = None
        if hold := self._hold:
            surroundings = self._find_surroundings(now, hold.control.robot_id)
            reason = self._find_stop_reason(hold)
            if not reason and surroundings is None:
                reason = self._find_tracking_requirement(now, hold)
            if reason:
                self._end_hold(reason)
            else:
                hold.was_tracked = surroundings is not None
                command = hold.motion.compute_command(now, hold.control, surroundings)
        self._is_stop_pending = False
        return command

    def build_status(self) -> dict[str, object]:
        """Return the page's `TeamStatus.manual`."""
        return {
            "robotIds": sorted(self._supervisor.robot_ids),
            "drivenId": self._hold.control.robot_id if self._hold else None,
            "message": self._find_lockout() or self._stop_reason,
        }

    def _end_hold(self, reason: str) -> None:
        self._is_stop_pending |= self._hold is not None
        self._hold, self._stop_reason = None, reason

    def _find_lockout(self) -> str:
        if self._is_emergency_stop_engaged:
            return "the emergency stop is engaged"
        if not self._session.allows_manual_control:
            return "a game controller is sending"
        return "" if self._session.referee else "our colour is unknown: pass --team"

    def _find_refusal(self, robot_id: int, expires_at: float) -> str:
        if robot_id not in self._supervisor.robot_ids:
            return f"robot {robot_id} is not in practice.robot_ids"
        if self._get_time() >= expires_at:
            return "the input timed out: release the dead-man control and hold it again"
        return self._find_lockout()

    def _find_stop_reason(self, hold: _DeadManHold) -> str:
        if hold.command_count != self._session.command_count:
            return "stopped by a practice command"
        return self._find_refusal(hold.control.robot_id, hold.expires_at)

    def _find_tracking_requirement(self, now: float, hold: _DeadManHold) -> str:
        """Return why the untracked robot of `hold` may not drive, or an empty string."""
        prefix = f"robot {hold.control.robot_id} is not tracked"
        if hold.control.frame == "field" or hold.control.target:
            return f"{prefix}, which the field's frame and a target require"
        if self._session.settings.area and self._supervisor.get_vision_age(now) < STREAM_TIMEOUT_S:
            return f"{prefix}: carry it into the practice area"
        return f"{prefix} any more" if hold.was_tracked else ""

    def _find_surroundings(self, now: float, robot_id: int) -> TrackedSurroundings | None:
        world, session = self._supervisor.world, self._session
        if world is None or (robot := world.ours.get(robot_id)) is None:
            return None
        if max(robot.unseen, now - world.time, self._supervisor.get_vision_age(now)) > _TRACKING_TIMEOUT_S:
            return None
        area = get_wall_area(world.field)
        if session.settings.area:
            area = area.intersect(Area(*session.settings.area).flip(session.is_flipped))
        robots = [*world.ours.values(), *world.theirs.values()]
        obstacles = [other.position for other in robots if other is not robot]
        return TrackedSurroundings(robot, area, obstacles, session.is_flipped)
