"""The transitions from a stoppage to play: ball placement, robot positioning, and teleports on timeout."""

import random

from golazo.model import rules
from golazo.model.color import Color
from golazo.model.command_phase import get_command_phase
from golazo.model.events import EventType
from golazo.model.game import Phase
from golazo.model.geometry import Vec, clamp
from golazo.model.referee import Command
from golazo_tools.referee import restart_positions
from golazo_tools.referee.field_operator import MIN_BALL_DISTANCE_M, FieldOperator
from golazo_tools.referee.robots import COLORS, RobotSnapshot
from golazo_tools.referee.rule_context import RuleContext
from golazo_tools.referee.rules.defense_area import find_robots_near_opponent_area
from golazo_tools.referee.rules.penalty import find_penalty_violators
from golazo_tools.referee.state import MatchState

MIN_COMMAND_DURATION_S = 2.0  # of every stoppage command
POSITIONING_TIMEOUT_S = 10.0  # robots that are still out of position are then teleported
MAX_PLACEMENT_DURATION_S = 60.0  # bounds the extra time that repeated interference adds
MARK_TOLERANCE_M = 0.15  # from the ball to the center mark or the penalty mark
_BALL_CLEARANCE_M = rules.STOP_BALL_DISTANCE_M + rules.ROBOT_RADIUS_M  # from the ball to a robot's center


class StoppageController:
    """Issues the next command of a stoppage when the ball and the robots are in position."""

    def __init__(
        self, state: MatchState, context: RuleContext, operator: FieldOperator, rng: random.Random
    ) -> None:
        self._state, self._context, self._operator, self._rng = state, context, operator, rng

    def update_stoppage(self) -> None:
        """Advance the current stoppage, unless it is paused or younger than `MIN_COMMAND_DURATION_S`."""
        state = self._state
        elapsed_s = state.time - state.command_time
        if state.is_paused or elapsed_s < MIN_COMMAND_DURATION_S:
            return
        match state.phase:
            case Phase.HALT:
                # After any other halt, such as half-time, robots near a defense area are not teleported.
                recent_event_types = (
                    event.type for event in state.events[-3:] if event.time >= state.command_time
                )
                if EventType.ATTACKER_TOO_CLOSE_TO_DEFENSE_AREA in recent_event_types:
                    self._relocate_blocking_robots(
                        [robot for robot, _ in find_robots_near_opponent_area(self._context)]
                    )
                state.issue_command(Command.STOP)
            case Phase.STOP:
                self._update_stop(has_timed_out=elapsed_s > POSITIONING_TIMEOUT_S)
            case Phase.PLACEMENT:
                self._update_placement(elapsed_s)
            case Phase.PREPARE_KICKOFF | Phase.PREPARE_PENALTY:
                self._update_preparation(has_timed_out=elapsed_s > POSITIONING_TIMEOUT_S)

    def _update_stop(self, has_timed_out: bool) -> None:
        """Issue the restart command once the ball is in position and no robot is too near to it."""
        state, context = self._state, self._context
        if not self._prepare_ball(has_timed_out) or any(
            self._operator.count_excess_robots(color) > 0 for color in COLORS
        ):
            return
        command = state.restart.command
        phase = get_command_phase(command)
        blocking_robots = [
            robot
            for robot in context.robots.select_near_point(context.ball_position, _BALL_CLEARANCE_M)
            if not (phase is Phase.FREE_KICK and robot.color is command.color)
        ]
        if not blocking_robots:
            state.issue_command(command)
        elif has_timed_out:
            self._relocate_blocking_robots(blocking_robots)

    def _prepare_ball(self, has_timed_out: bool) -> bool:
        """Return True if the ball rests at the restart position; otherwise have it placed or teleported."""
        state, context = self._state, self._context
        if get_command_phase(state.restart.command) in (Phase.PREPARE_KICKOFF, Phase.PREPARE_PENALTY):
            return self._prepare_ball_on_mark()
        if state.restart.follows_ball:
            if not (context.is_ball_at_rest or has_timed_out):
                return False
            state.restart.position = restart_positions.get_free_kick_position(
                state.field, context.ball_position
            )
            if state.restart.command is Command.FORCE_START and state.field.contains(context.ball_position):
                return True
            state.restart.follows_ball = False
        if context.ball_state is None or restart_positions.is_ball_unreachable(
            state.field, context.ball_position
        ):
            self._teleport_ball()
        elif not restart_positions.is_ball_in_position(
            state.field, context.ball_position, state.restart.position
        ):
            self._request_placement()
        elif context.is_ball_at_rest:
            return True
        elif has_timed_out:
            self._teleport_ball("ball kept moving")
        return False

    def _prepare_ball_on_mark(self) -> bool:
        """Return True if the ball rests on the center or penalty mark; otherwise teleport it there."""
        context = self._context
        is_ready = (
            context.is_ball_at_rest
            and context.ball_position.distance_to(self._state.restart.position) <= MARK_TOLERANCE_M
        )
        if not is_ready:
            self._teleport_ball()
        return is_ready

    def _request_placement(self) -> None:
        state, restart = self._state, self._state.restart
        first_team = self._rng.choice(COLORS) if restart.command.color is None else restart.command.color
        for color in (first_team, first_team.opponent):
            if color not in restart.placing_teams and state.teams[color].can_place_ball:
                restart.placing_teams.append(color)
                restart.has_interference = False
                state.issue_command(Command.BALL_PLACEMENT_BLUE.with_color(color))
                return
        self._teleport_ball("nobody placed the ball")

    def _update_placement(self, elapsed_s: float) -> None:
        context = self._context
        is_stuck = context.is_ball_at_rest and restart_positions.is_ball_unreachable(
            context.field, context.ball_position
        )
        if (
            elapsed_s > MAX_PLACEMENT_DURATION_S
            or is_stuck
            or restart_positions.is_outside_walls(context.field, context.ball_position)
        ):
            self._teleport_ball("placement given up")
            self._state.issue_command(Command.STOP)

    def _teleport_ball(self, intervention_cause: str | None = None) -> None:
        """Teleport the ball to the restart position, and count an intervention if a cause is given."""
        target = self._state.restart.position
        if intervention_cause:
            self._operator.interventions[intervention_cause] += 1
        if overlapping_robots := self._context.robots.select_near_point(
            target, rules.ROBOT_RADIUS_M + 2 * rules.BALL_RADIUS_M
        ):
            self._operator.relocate_robots(
                overlapping_robots, lambda _, position: position.distance_to(target) > MIN_BALL_DISTANCE_M
            )
        self._operator.place_ball(target)

    def _update_preparation(self, has_timed_out: bool) -> None:
        """Issue NORMAL_START once the ball and robots are in position for the kick-off or penalty."""
        state = self._state
        kicking_team = state.command.color
        assert kicking_team is not None
        if not self._prepare_ball_on_mark():
            return
        is_kickoff = state.phase is Phase.PREPARE_KICKOFF
        misplaced_robots = (
            self._find_kickoff_violators(kicking_team)
            if is_kickoff
            else find_penalty_violators(self._context, kicking_team)
        )
        if not misplaced_robots:
            state.issue_command(Command.NORMAL_START)
        elif has_timed_out:
            self._operator.interventions["robots out of position"] += 1
            if is_kickoff:
                self._operator.relocate_robots(misplaced_robots, self._is_legal_kickoff_position)
            else:
                self._relocate_for_penalty(misplaced_robots, kicking_team.opponent)

    def _find_kickoff_violators(self, kicking_team: Color) -> list[RobotSnapshot]:
        context = self._context
        robots = sorted(context.robots.get_all(), key=lambda robot: robot.position.length)
        kicker = next((robot for robot in robots if robot.color is kicking_team), None)
        circle_radius = context.field.center_radius + rules.ROBOT_RADIUS_M
        return [
            robot
            for robot in robots
            if robot.position.x * context.get_goal_side(robot.color) < rules.ROBOT_RADIUS_M
            or (robot is not kicker and robot.position.length < circle_radius)
        ]

    def _is_legal_kickoff_position(self, robot: RobotSnapshot, position: Vec) -> bool:
        return (
            position.x * self._context.get_goal_side(robot.color) > 2 * rules.ROBOT_RADIUS_M
            and position.length > MIN_BALL_DISTANCE_M
        )

    def _relocate_for_penalty(self, misplaced_robots: list[RobotSnapshot], defender: Color) -> None:
        field, side = self._state.field, self._state.get_goal_side(defender)
        keeper_key = defender, self._state.teams[defender].keeper
        max_bystander_x = (
            self._context.ball_position.x * side
            - rules.PENALTY_BYSTANDER_DISTANCE_M
            - 2 * rules.ROBOT_RADIUS_M
        )
        bystanders = [robot for robot in misplaced_robots if robot.key != keeper_key]
        self._operator.relocate_robots(bystanders, lambda _, position: position.x * side < max_bystander_x)
        for robot in misplaced_robots:
            if robot.key == keeper_key:
                max_keeper_y = field.goal_width / 2 - 2 * rules.ROBOT_RADIUS_M
                self._operator.teleport_robot(
                    robot, Vec(side * field.half_length, clamp(robot.position.y, -max_keeper_y, max_keeper_y))
                )

    def _relocate_blocking_robots(self, robots: list[RobotSnapshot]) -> None:
        context = self._context
        min_area_distance = rules.STOP_DEFENSE_AREA_DISTANCE_M + 2 * rules.ROBOT_RADIUS_M

        def is_legal_position(robot: RobotSnapshot, position: Vec) -> bool:
            area_distance = context.compute_defense_area_distance(robot.color.opponent, position)
            return (
                area_distance > min_area_distance
                and position.distance_to(context.ball_position) > MIN_BALL_DISTANCE_M
            )

        if robots:
            self._operator.interventions["robots in the way"] += 1
            self._operator.relocate_robots(robots, is_legal_position)
