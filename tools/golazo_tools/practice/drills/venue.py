"""The tracker and the practice referee, in a trial's frame: our team is blue and attacks +x."""

import math
from collections.abc import Callable

import numpy as np

from golazo.model.area import Area, get_wall_area
from golazo.model.color import Color
from golazo.model.geometry import Vec
from golazo.model.referee import Command, RefereeMessage, Stage, TeamInfo
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.snapshot import COLOR, ID, Snapshot
from golazo_tools.arena.drills.trial import TrialSetup
from golazo_tools.arena.rehearsal import OUR_COLOR, THEIR_COLOR
from golazo_tools.practice.drills.team import DrillTeam
from golazo_tools.practice.referee import BALL_PROMPT
from golazo_tools.practice.session import PracticeSession
from golazo_tools.practice.snapshot import flip_snapshot, is_ball_missing
from golazo_tools.referee.restart_positions import is_ball_unreachable
from golazo_tools.referee.robots import RobotSnapshot, RobotTable
from golazo_tools.referee.translation import localize_snapshot


class Venue:
    """`snapshot` holds the tracks at the last exposure, without the prediction that a `World` has.

    `teleport_ball` takes a position in the cameras' frame, and replaces the person in a league simulator.
    """

    def __init__(
        self, session: PracticeSession, team: DrillTeam, teleport_ball: Callable[[Vec], None] | None
    ) -> None:
        assert session.referee is not None
        self._teleport_ball = teleport_ball
        self._session, self._referee, self.team = session, session.referee, team
        self.field = self._referee.state.field
        self.message = RefereeMessage(0.0, Stage.NORMAL_FIRST_HALF, Command.HALT, 0, 0.0)
        self.snapshot = self._read_snapshot()
        self.prompt = ""  # what a person has to do

    def update_snapshot(self) -> bool:
        """Read the tracker, and return whether it has processed a new frame."""
        previous_time, self.snapshot = self.snapshot.time, self._read_snapshot()
        return self.snapshot.time > previous_time

    @property
    def time(self) -> float:
        return self.snapshot.time

    @property
    def ball(self) -> Vec | None:
        """The ball's position, or None if it is lost or outside the area."""
        ball, world, area = self.snapshot.ball, self.team.world, self._session.settings.area
        if ball is None or world is None:
            return None
        visible_area = Area(*area).flip(self._session.is_flipped) if area else get_wall_area(world.field)
        return None if is_ball_missing(world, visible_area) else Vec(ball.x, ball.y)

    @property
    def ball_velocity(self) -> Vec:
        ball = self.snapshot.ball
        return Vec(ball.vx, ball.vy) if ball else Vec(math.inf, 0.0)

    @property
    def is_ball_reachable(self) -> bool:
        return (ball := self.ball) is not None and not is_ball_unreachable(self.field, ball)

    def find_robot(self, robot_id: int) -> RobotSnapshot | None:
        """Return the robot `robot_id` of our team or of the assistants, if it is tracked."""
        color = THEIR_COLOR if robot_id in self.team.assistant_ids else OUR_COLOR
        return RobotTable(self.snapshot.robots).find_robot(color, robot_id)

    def select_participants(self, setup: TrialSetup) -> Snapshot:
        """Return `snapshot` with only the robots of `setup`."""
        robots = self.snapshot.robots
        is_ours = robots[:, COLOR] == OUR_COLOR
        mask = np.where(is_ours, *(np.isin(robots[:, ID], list(ids)) for ids in (setup.ours, setup.theirs)))
        return Snapshot(self.time, self.snapshot.ball, robots[mask])

    def set_keepers(self, setup: TrialSetup) -> None:
        our_id, their_id = (
            max(set(range(ROBOT_ID_COUNT)) - set(ids), default=0) if keeper_id is None else keeper_id
            for keeper_id, ids in (
                (setup.our_keeper_id, setup.ours),
                (setup.their_keeper_id, self.team.assistant_ids),
            )
        )
        self._session.keeper_id = our_id
        self._referee.state.teams[self._referee.color.opponent].keeper = their_id
        self.message.blue, self.message.yellow = TeamInfo(keeper=our_id), TeamInfo(keeper=their_id)

    def issue_command(
        self, command: Command, target: Vec | None = None, next_command: Command | None = None
    ) -> None:
        """Issue `command` to both teams, and store it in `message` for the evaluation."""
        referee, position = self._referee, None if target is None else self._globalize_position(target)
        referee.issue_command(self._apply_color(command), position)
        if next_command is not None:
            referee.state.restart.command = self._apply_color(next_command)
        self.message = RefereeMessage(
            self.time,
            self.message.stage,
            command,
            self.message.command_counter + 1,
            self.time,
            self.message.blue,
            self.message.yellow,
            blue_defends_positive_x=False,
            next_command=next_command,
            designated_position=target,
        )

    def request_ball(self, position: Vec) -> None:
        """Teleport the ball to `position` if that is possible, and otherwise prompt a person."""
        if self._teleport_ball:
            self._teleport_ball(self._globalize_position(position))
        else:
            self.prompt = BALL_PROMPT

    def _globalize_position(self, position: Vec) -> Vec:
        return (-position if self._session.is_flipped else position) + self._referee.origin

    def _apply_color(self, command: Command) -> Command:
        if command.color is None or self._referee.color is OUR_COLOR:
            return command
        return command.with_color(command.color.opponent)

    def _read_snapshot(self) -> Snapshot:
        snapshot = localize_snapshot(self.team.perception.tracker.snapshot(), self._referee.origin)
        if self._session.is_flipped:
            snapshot = flip_snapshot(snapshot)
        robots = snapshot.robots.copy()
        if self._referee.color is Color.YELLOW:
            robots[:, COLOR] = 1 - robots[:, COLOR]
        return Snapshot(snapshot.time, snapshot.ball, robots)
