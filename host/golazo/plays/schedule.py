"""The frames in which a playbook selects its play and assigns roles."""

import math

from golazo.analysis.situation import Situation
from golazo.model.game import GameState, Phase
from golazo.model.geometry import ZERO
from golazo.model.world import World

# Every fourth and every sixth frame at 60 Hz, with a margin for jitter.
DEFENDING_PERIOD_S, DEFAULT_PERIOD_S = 0.06, 0.092
MAX_DEFENDING_LEAD_S = 0.25  # with a larger lead to the ball, the defenders' positions are not urgent
# Between decisions friction changes the velocity by less, so the ball was kicked, deflected or stopped.
MAX_BALL_VELOCITY_CHANGE_M_S = 0.7
_RESTART_PHASES = (Phase.KICKOFF, Phase.FREE_KICK)


class DecisionSchedule:
    """Makes a decision due periodically, and at once on a command, a kick or a change of robots."""

    def __init__(self) -> None:
        self._decided_at, self._ball_velocity = -math.inf, ZERO
        self._period = DEFENDING_PERIOD_S
        self._key: tuple[object, ...] = ()

    def is_due(self, world: World) -> bool:
        """Return whether the last decision is too old for `world`, or its inputs have changed."""
        return (
            not 0 <= world.time - self._decided_at < self._period
            or world.ball.velocity.distance_to(self._ball_velocity) > MAX_BALL_VELOCITY_CHANGE_M_S
            or _create_key(world) != self._key
        )

    def record_decision(self, situation: Situation) -> None:
        """Restart the period. It is shorter while an opponent can take the ball in our half."""
        world = situation.world
        min_x = min(world.ball.position.x, situation.their_interception[1].point.x)
        is_defending = min_x < 0 and situation.lead < MAX_DEFENDING_LEAD_S
        self._period = DEFENDING_PERIOD_S if is_defending else DEFAULT_PERIOD_S
        self._decided_at, self._ball_velocity = world.time, world.ball.velocity
        self._key = _create_key(world)

    def invalidate(self) -> None:
        """Make a decision due until the next `record_decision`."""
        self._decided_at = -math.inf


def _create_key(world: World) -> tuple[object, ...]:
    """Return the discrete inputs of a decision."""
    game = world.game
    return (
        game.phase,
        game.ours,
        game.since,
        game.our_keeper,
        game.max_robots,
        game.barred_robot,
        world.field.length,
        world.our_ids,
        world.their_ids,
    )


def is_new_command(previous: GameState, current: GameState) -> bool:
    """Return whether a referee command separates two states. A restart turns into play without one."""
    if previous.phase in _RESTART_PHASES and current.phase is Phase.PLAY:
        return False
    return (previous.phase, previous.ours, previous.since) != (current.phase, current.ours, current.since)
