"""Match stages: halves, overtime, the shoot-out and the end of the match. Breaks have zero duration."""

import random

from golazo.model.color import Color
from golazo.model.game import Phase
from golazo.model.referee import Command, Stage
from golazo_tools.referee.cards import advance_card_timers
from golazo_tools.referee.event_handling import create_kickoff, create_penalty
from golazo_tools.referee.field_operator import FieldOperator
from golazo_tools.referee.robots import COLORS
from golazo_tools.referee.rule_context import RUNNING_PHASES
from golazo_tools.referee.state import MatchState

HALF_DURATION_S = 300.0  # of playing time; an overtime half lasts half as long
OVERTIME_TIMEOUT_COUNT = 2
OVERTIME_TIMEOUT_DURATION_S = 150.0  # in total, per team
EARLY_END_GOALS = 10
EARLY_END_LEAD = 2
FORFEIT_GOALS = 10
SHOOTOUT_ROUNDS = 5
SHOOTOUT_ROBOT_COUNT = 2  # a shooter and a keeper
MAX_SHOOTOUT_ROUNDS = 15  # then the winner is drawn at random, so that every match terminates

_HALF_BY_PRE_STAGE = frozendict(
    {
        Stage.NORMAL_FIRST_HALF_PRE: Stage.NORMAL_FIRST_HALF,
        Stage.NORMAL_SECOND_HALF_PRE: Stage.NORMAL_SECOND_HALF,
        Stage.EXTRA_FIRST_HALF_PRE: Stage.EXTRA_FIRST_HALF,
        Stage.EXTRA_SECOND_HALF_PRE: Stage.EXTRA_SECOND_HALF,
    }
)


class StageController:
    """Runs the match clocks and the transitions between stages, and determines the winner."""

    def __init__(
        self,
        state: MatchState,
        operator: FieldOperator,
        rng: random.Random,
        is_knockout: bool,
        half_duration_s: float,
    ) -> None:
        self._state, self._operator, self._rng = state, operator, rng
        self._is_knockout, self._half_duration_s = is_knockout, half_duration_s
        self._first_kickoff_team = rng.choice(COLORS)
        self._attempt_count = 0  # completed shoot-out attempts
        self._is_attempt_active = False
        self.winner: Color | None = None
        state.restart = create_kickoff(self._first_kickoff_team)

    def update_stage(self, dt: float) -> None:
        """Advance the clocks by `dt` seconds, and end the stage or the match if its end condition is met."""
        state = self._state
        if state.phase in RUNNING_PHASES:
            self._advance_clocks(dt)
        elif state.command in (Command.TIMEOUT_BLUE, Command.TIMEOUT_YELLOW):
            self._advance_timeout(dt)
        blue, yellow = state.teams
        if not (blue.max_robots and yellow.max_robots):
            self._forfeit_match()
        elif state.stage is Stage.PENALTY_SHOOTOUT:
            self._update_shootout()
        elif max(blue.score, yellow.score) >= EARLY_END_GOALS and abs(self._blue_lead) >= EARLY_END_LEAD:
            self._finish_match()
        elif (
            state.stage_time_left is not None and state.stage_time_left <= 0 and not self._is_penalty_pending
        ):
            self._end_half()

    @property
    def _blue_lead(self) -> int:
        return self._state.teams[Color.BLUE].score - self._state.teams[Color.YELLOW].score

    @property
    def _is_penalty_pending(self) -> bool:
        state = self._state
        is_awarded = state.restart.command in (Command.PREPARE_PENALTY_BLUE, Command.PREPARE_PENALTY_YELLOW)
        return state.phase is Phase.PENALTY or (is_awarded and state.phase not in RUNNING_PHASES)

    def _advance_clocks(self, dt: float) -> None:
        state = self._state
        if state.stage in _HALF_BY_PRE_STAGE:
            is_overtime = state.stage > Stage.EXTRA_TIME_BREAK
            state.stage, state.stage_time_left = (
                _HALF_BY_PRE_STAGE[state.stage],
                self._half_duration_s / (2 if is_overtime else 1),
            )
            state.has_changed = True
        if state.stage_time_left is not None:
            state.stage_time_left -= dt
        advance_card_timers(state, dt)

    def _advance_timeout(self, dt: float) -> None:
        state = self._state
        assert state.command.color is not None
        team = state.teams[state.command.color]
        team.timeout_time = max(0.0, team.timeout_time - dt)
        if not team.timeout_time:
            state.is_paused = False
            state.issue_command(Command.STOP)

    def _end_half(self) -> None:
        state = self._state
        if state.stage in (Stage.NORMAL_FIRST_HALF, Stage.EXTRA_FIRST_HALF):
            self._operator.swap_sides()
            self._start_stage(Stage(state.stage + 2), self._first_kickoff_team.opponent)
        elif self._blue_lead or not self._is_knockout:
            self._finish_match()
        elif state.stage is Stage.NORMAL_SECOND_HALF:
            self._start_stage(Stage.EXTRA_FIRST_HALF_PRE, self._first_kickoff_team)
            for team in state.teams:
                team.timeouts, team.timeout_time = OVERTIME_TIMEOUT_COUNT, OVERTIME_TIMEOUT_DURATION_S
        else:
            self._start_stage(Stage.PENALTY_SHOOTOUT, self._first_kickoff_team)
            state.restart = create_penalty(state, self._first_kickoff_team)
            for color, team in zip(COLORS, state.teams, strict=True):
                team.roster_size = min(team.max_robots, SHOOTOUT_ROBOT_COUNT) + team.red_cards
                team.timeouts, team.timeout_time, team.yellow_card_times = 0, 0.0, []
                self._operator.remove_excess_robots(color)

    def _start_stage(self, stage: Stage, kickoff_team: Color) -> None:
        state = self._state
        state.stage, state.stage_time_left, state.restart = stage, None, create_kickoff(kickoff_team)
        for team in state.teams:
            team.placement_failures = 0
        state.issue_command(Command.HALT)

    def _update_shootout(self) -> None:
        """After each attempt, finish the match if the shoot-out is decided, or schedule the next attempt."""
        state = self._state
        was_active, self._is_attempt_active = self._is_attempt_active, state.phase is Phase.PENALTY
        if self._is_attempt_active or not was_active:
            return
        self._attempt_count += 1
        first_team = self._first_kickoff_team
        round_count = max(SHOOTOUT_ROUNDS, (self._attempt_count + 1) // 2)
        first_remaining, second_remaining = (
            round_count - (self._attempt_count + 1) // 2,
            round_count - self._attempt_count // 2,
        )
        first_lead = self._blue_lead if first_team is Color.BLUE else -self._blue_lead
        if first_lead > second_remaining or -first_lead > first_remaining:
            self._finish_match()
        elif self._attempt_count >= 2 * MAX_SHOOTOUT_ROUNDS:
            self._finish_match()
            self.winner = self._rng.choice(COLORS)
        else:
            state.restart = create_penalty(
                state, first_team.opponent if self._attempt_count % 2 else first_team
            )
            state.has_changed = True

    def _forfeit_match(self) -> None:
        blue, yellow = self._state.teams
        blue.score, yellow.score = (FORFEIT_GOALS if team.max_robots else 0 for team in (blue, yellow))
        self._finish_match()

    def _finish_match(self) -> None:
        self._state.stage, self._state.stage_time_left = Stage.POST_GAME, None
        self._state.issue_command(Command.HALT)
        self.winner = None if not self._blue_lead else Color.BLUE if self._blue_lead > 0 else Color.YELLOW
