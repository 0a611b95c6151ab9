"""The automatic referee: detects rule violations and reports them as game events."""

import math

from golazo.model.color import Color
from golazo.model.events import EventType, GameEvent
from golazo.model.field import Field
from golazo.model.referee import RefereeMessage
from golazo.model.rules import GRACE_TIME_S
from golazo.model.snapshot import Snapshot
from golazo_tools.referee.rule_context import RuleContext
from golazo_tools.referee.rules.ball_handling import (
    BallHoldingRule,
    DoubleTouchRule,
    DribbleDistanceRule,
    KickSpeedRule,
)
from golazo_tools.referee.rules.ball_out import BallOutRule, BoundaryCrossingRule
from golazo_tools.referee.rules.contact import CrashRule, PushingRule
from golazo_tools.referee.rules.defense_area import (
    DefenseAreaDistanceRule,
    DefenseAreaTouchRule,
    KeeperHoldingRule,
)
from golazo_tools.referee.rules.penalty import PenaltyKickRule
from golazo_tools.referee.rules.placement import PlacementInterferenceRule, PlacementOutcomeRule
from golazo_tools.referee.rules.progress import NoProgressRule
from golazo_tools.referee.rules.rule import Rule
from golazo_tools.referee.rules.stoppage import DefenderDistanceRule, StopSpeedRule
from golazo_tools.referee.rules.team_size import RobotCountRule

# The first event of a frame that stops play determines the restart, so fouls precede ball-out rules.
RULES: tuple[type[Rule], ...] = (
    CrashRule,
    KickSpeedRule,
    DefenseAreaTouchRule,
    DoubleTouchRule,
    DribbleDistanceRule,
    PushingRule,
    BallHoldingRule,
    DefenderDistanceRule,
    DefenseAreaDistanceRule,
    StopSpeedRule,
    PlacementInterferenceRule,
    PlacementOutcomeRule,
    BallOutRule,
    BoundaryCrossingRule,
    PenaltyKickRule,
    KeeperHoldingRule,
    NoProgressRule,
    RobotCountRule,
)
OFFENCE_RESET_TIME_S = 0.25  # an offence that is undetected for this long is reported as new


class Judge:
    """Runs `RULES` on snapshots, under the messages of any game controller, simulated or recorded.

    Args:
        field: The field geometry and division.
    """

    def __init__(self, field: Field) -> None:
        self.context = RuleContext(field)
        self._rules = [rule() for rule in RULES]
        self._active_rules: list[Rule] = []
        self._phase = self.context.phase
        # By event type, team and robot id: the times of the last detection and of the last report.
        self._offence_times: dict[tuple[EventType, Color | None, int | None], tuple[float, float]] = {}

    def watch(self, snapshot: Snapshot, message: RefereeMessage) -> list[GameEvent]:
        """Check one frame against the rules of the current phase.

        Args:
            snapshot: The ball and robots in the field frame, in metres, seconds and radians.
            message: The game controller's latest message.

        Returns:
            The newly detected events. A continuing offence is repeated every `GRACE_TIME_S` seconds.
        """
        context = self.context
        context.process_frame(snapshot, message)
        if context.is_new_command:
            self._rules = [rule if rule.persists_across_commands else type(rule)() for rule in self._rules]
            self._offence_times.clear()
        if context.is_new_command or context.phase is not self._phase:
            self._phase = context.phase
            self._active_rules = [rule for rule in self._rules if context.phase in rule.phases]
        return [
            event
            for rule in self._active_rules
            for event in rule.check(context)
            if self._register_event(event)
        ]

    def _register_event(self, event: GameEvent) -> bool:
        """Timestamp and record `event`. Return True if it is to be reported, and False for a duplicate."""
        timestamp = event.time = self.context.time
        offence_key = event.type, event.by_team, event.by_robot
        detected_at, reported_at = self._offence_times.get(offence_key, (-math.inf, -math.inf))
        is_new = timestamp - detected_at > OFFENCE_RESET_TIME_S or timestamp - reported_at > GRACE_TIME_S
        self._offence_times[offence_key] = timestamp, timestamp if is_new else reported_at
        return is_new
