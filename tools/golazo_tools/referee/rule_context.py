"""The input of every rule: the current and previous frame, and the game phase derived from the commands."""

import math

from golazo.model import rules
from golazo.model.ball_model import BallState
from golazo.model.color import Color
from golazo.model.command_phase import PHASE_AFTER_NORMAL_START, get_command_phase
from golazo.model.field import Field
from golazo.model.game import Phase
from golazo.model.geometry import ZERO, Vec
from golazo.model.referee import Command, RefereeMessage, Stage
from golazo.model.snapshot import Snapshot
from golazo_tools.referee.robots import EMPTY_ROBOT_TABLE, RobotTable
from golazo_tools.referee.touches import TouchDetector

MAX_REST_SPEED_M_S = 0.05  # a ball at this speed stops within 3 mm
# the phases in which the match clock runs
RUNNING_PHASES = frozenset({Phase.KICKOFF, Phase.FREE_KICK, Phase.PENALTY, Phase.PLAY})


def get_phase_time_limit(phase: Phase, field: Field) -> float | None:
    """Return the time limit of `phase` in seconds, or None if it has no limit."""
    return {
        Phase.KICKOFF: rules.KICKOFF_TIME_S,
        Phase.FREE_KICK: field.division.free_kick_time,
        Phase.PENALTY: rules.PENALTY_TIME_S,
        Phase.PLACEMENT: rules.PLACEMENT_TIME_S,
    }.get(phase)


class RuleContext:
    """Tracks a stream of snapshots and referee messages, simulated or recorded, in the field frame."""

    def __init__(self, field: Field) -> None:
        self.field = field
        self.message = RefereeMessage(0.0, Stage.NORMAL_FIRST_HALF_PRE, Command.HALT, -1, 0.0)
        self.time = -math.inf
        self.dt = 0.0  # s since the previous frame
        self.robots = self.previous_robots = EMPTY_ROBOT_TABLE
        self.ball_state: BallState | None = None
        # the last detected values
        self.ball_position = self.previous_ball_position = self.ball_velocity = ZERO
        self.touches = TouchDetector()

        self.is_new_command = False
        self.phase = self.initial_phase = Phase.HALT  # they differ once the ball is in play
        self.command_time = 0.0  # s; the frame time at which the command was received
        self.restart_team: Color | None = None  # the team that executes the restart or placement
        self.restart_position = ZERO  # the ball position at `command_time`
        self.deadline = math.inf  # s; of the restart or placement
        self.ball_in_play = False

    def process_frame(self, snapshot: Snapshot, message: RefereeMessage) -> None:
        """Update the ball, robots, touches and phase from `snapshot` and the latest `message`."""
        self.dt = max(0.0, snapshot.time - self.time) if math.isfinite(self.time) else 0.0
        self.time = snapshot.time
        self.previous_robots, self.robots = self.robots, RobotTable(snapshot.robots)
        previous_ball, ball = self.ball_state, snapshot.ball
        self.ball_state, self.previous_ball_position = ball, self.ball_position
        if ball is not None:
            self.ball_position, self.ball_velocity = Vec(ball.x, ball.y), Vec(ball.vx, ball.vy)
        self.is_new_command = message.command_counter != self.message.command_counter
        if self.is_new_command:
            self._start_phase(message.command)
        if message is not self.message:
            self.message = message
            if message.action_time_left is not None:
                self.deadline = self.time + message.action_time_left
        if not self.is_new_command:  # a command can coincide with a teleport of the ball
            self.touches.detect_touches(self.time, self.dt, previous_ball, ball, self.robots)
        if not self.ball_in_play and self.phase in RUNNING_PHASES:
            self._update_ball_in_play()

    @property
    def is_ball_at_rest(self) -> bool:
        ball = self.ball_state
        return ball is not None and math.hypot(ball.vx, ball.vy, ball.vz) < MAX_REST_SPEED_M_S

    def get_goal_side(self, color: Color) -> float:
        """Return the sign of x, 1.0 or -1.0, of the goal that team `color` defends."""
        return 1.0 if (color is Color.BLUE) == bool(self.message.blue_defends_positive_x) else -1.0

    def get_defending_team(self, point: Vec) -> Color:
        """Return the team whose half contains `point`."""
        return Color.BLUE if point.x * self.get_goal_side(Color.BLUE) > 0 else Color.YELLOW

    def compute_defense_area_distance(self, defender: Color, point: Vec) -> float:
        """Return the distance in metres from `point` to the defense area of `defender`."""
        if self.get_goal_side(defender) > 0:
            return self.field.get_distance_to_their_area(point)
        return self.field.get_distance_to_our_area(point)

    def apply_command(self, command: Command) -> None:
        """Set the phase and `restart_team` from `command`.

        Also call it for a command that is replaced before the next frame: NORMAL_START depends on it.
        """
        self.phase = self.initial_phase = get_command_phase(command, self.phase)
        if self.phase not in PHASE_AFTER_NORMAL_START.values():
            self.restart_team = command.color

    def _start_phase(self, command: Command) -> None:
        self.apply_command(command)
        self.command_time, self.restart_position = self.time, self.ball_position
        self.deadline = self.time + (get_phase_time_limit(self.phase, self.field) or math.inf)
        self.ball_in_play = self.phase is Phase.PLAY
        if self.phase in RUNNING_PHASES:
            self.touches = TouchDetector()
        self.touches.current = []

    def _update_ball_in_play(self) -> None:
        has_ball_moved = self.ball_position.distance_to(self.restart_position) >= rules.IN_PLAY_DISTANCE_M
        if self.phase is Phase.PENALTY:
            self.ball_in_play = has_ball_moved
        elif has_ball_moved or self.time >= self.deadline:
            self.phase, self.ball_in_play = Phase.PLAY, True
