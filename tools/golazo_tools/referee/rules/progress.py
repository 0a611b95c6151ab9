"""The no-progress rule."""

from golazo.model.events import EventType
from golazo.model.game import Phase
from golazo.model.geometry import Vec
from golazo_tools.referee.rule_context import RuleContext
from golazo_tools.referee.rules.rule import GameEvents, Rule, create_team_event

MIN_PROGRESS_DISTANCE_M = 0.1


class NoProgressRule(Rule):
    """Reports a ball that stays within `MIN_PROGRESS_DISTANCE_M` for longer than `no_progress_time`."""

    phases = (Phase.PLAY,)

    def __init__(self) -> None:
        self._reference_position: Vec | None = None
        self._reference_time = 0.0

    def check(self, context: RuleContext) -> GameEvents:
        if (
            self._reference_position is None
            or context.ball_position.distance_to(self._reference_position) > MIN_PROGRESS_DISTANCE_M
        ):
            self._reference_position, self._reference_time = context.ball_position, context.time
        stall_duration = context.time - self._reference_time
        # Inside a defense area, `KeeperHoldingRule` applies instead.
        if (
            stall_duration > context.field.division.no_progress_time
            and context.compute_defense_area_distance(
                context.get_defending_team(context.ball_position), context.ball_position
            )
            > 0
        ):
            yield create_team_event(
                EventType.NO_PROGRESS_IN_GAME, None, context.ball_position, time=stall_duration
            )
