"""Prepares, starts and evaluates one trial on the live connections."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np

from golazo.analysis.options import ActionType, BallAction
from golazo.analysis.situation import Blackboard, Situation
from golazo.model.referee import Command
from golazo.model.settings import Settings
from golazo.model.snapshot import ID
from golazo.model.world import World
from golazo.motion.order import Order
from golazo.perception.world_transform import select_own_robots
from golazo.plays.play import Strategy
from golazo.skills.kick import kick
from golazo_tools.arena.drills.observer import Steps, TrialObserver
from golazo_tools.arena.drills.trial import Trial, TrialResult, TrialSetup
from golazo_tools.practice.drills.preparation import prepare_trial
from golazo_tools.practice.drills.team import stop_robots
from golazo_tools.practice.drills.venue import Venue
from golazo_tools.practice.referee import PREPARATION_DURATION_S
from golazo_tools.referee.kicks import MIN_KICK_SPEED_M_S

_PENALTY_COMMANDS = (Command.PREPARE_PENALTY_BLUE, Command.PREPARE_PENALTY_YELLOW)
_MIN_PLACEMENT_DISTANCE_M = 0.4  # so that the ball cannot start within the tolerance of its target
_KICK_TIMEOUT_S = 6.0  # includes the charging of the capacitor
_KICK_TOLERANCE_RAD = 0.02
_KICK_CHECK_DISTANCE_M = 0.6  # of travel, after which the tracker has the velocity of a kick


class VoidTrialError(Exception):
    """The trial did not start as specified, so it is neither a success nor a failure."""


def count_assistants(setup: TrialSetup) -> int:
    """Return the robots that a trial needs besides ours: its opponents, or one that kicks the ball."""
    return max(len(setup.theirs), int(setup.kick_speed > 0))


def execute_trial(venue: Venue, trial: Trial) -> Steps[TrialResult]:
    """Advance it once per camera frame. Raise `VoidTrialError` if the trial cannot be counted."""
    setup, team = trial.setup, venue.team
    setup.ball = venue.field.clamp(setup.ball)  # a robot cannot place it beyond the lines
    target = setup.placement_target
    if target is not None and setup.ball.distance_to(target) < _MIN_PLACEMENT_DISTANCE_M:
        raise VoidTrialError("the ball would start at its target")
    feeder_id = team.assistant_ids[0] if setup.kick_speed else None
    venue.set_keepers(setup)
    yield from prepare_trial(venue, setup, feeder_id)

    hidden_ids = set(team.assistant_ids) - setup.theirs.keys()
    strategy = partial(_run_without_opponents, trial.create_strategy(), hidden_ids)
    opponent = trial.create_opponent() or stop_robots
    if feeder_id is not None:
        if setup.kick_delay_s:
            team.our_strategy.current = strategy
        yield from _feed_ball(venue, setup, feeder_id)
    else:
        venue.issue_command(setup.command, target, setup.next_command)
    team.our_strategy.current = strategy
    team.assistant_strategy.current = lambda world, settings: opponent(
        select_own_robots(world, setup.theirs), settings
    )
    return (yield from _evaluate_trial(venue, trial))


def _feed_ball(venue: Venue, setup: TrialSetup, feeder_id: int) -> Steps[None]:
    """Wait until the assistant `feeder_id` has made the initial kick of `setup`."""
    action = BallAction(ActionType.PASS, 0.0, -setup.kick_target, setup.kick_speed, _KICK_TOLERANCE_RAD)
    blackboard, kick_time = Blackboard(), venue.time + setup.kick_delay_s

    def compute_orders(world: World, settings: Settings) -> dict[int, Order]:
        robot = world.ours.get(feeder_id)
        if robot is None or not robot.can_kick or venue.time < kick_time:
            return {}
        return {feeder_id: kick(Situation(world, settings, blackboard), robot, action, may_dribble=False)}

    venue.team.assistant_strategy.current = compute_orders
    while venue.ball_velocity.length < MIN_KICK_SPEED_M_S:
        if venue.time > kick_time + _KICK_TIMEOUT_S:
            raise VoidTrialError(f"robot {feeder_id} did not kick")
        yield


def _evaluate_trial(venue: Venue, trial: Trial) -> Steps[TrialResult]:
    observer, setup, start_time = TrialObserver(venue.field), trial.setup, venue.time
    steps, is_kick_pending = trial.evaluate(observer), setup.kick_speed > 0
    while True:
        if venue.message.command in _PENALTY_COMMANDS and venue.time > start_time + PREPARATION_DURATION_S:
            venue.issue_command(Command.NORMAL_START)
        observer.process_snapshot(venue.select_participants(setup), venue.message)
        if is_kick_pending and observer.ball.distance_to(setup.ball) > _KICK_CHECK_DISTANCE_M:
            is_kick_pending = False
            if not observer.touches and not trial.is_kick_valid(observer.ball, observer.ball_velocity):
                raise VoidTrialError("the initial kick had the wrong speed or direction")
        try:
            next(steps)
        except StopIteration as end:
            if is_kick_pending:
                raise VoidTrialError("the initial kick was too weak") from None
            result: TrialResult = end.value
            return result
        yield


def _run_without_opponents(
    strategy: Strategy, hidden_ids: Collection[int], world: World, settings: Settings
) -> dict[int, Order]:
    """Run `strategy` without the opponents `hidden_ids`. Motion control still avoids them."""
    if hidden_ids:
        theirs = {robot_id: robot for robot_id, robot in world.theirs.items() if robot_id not in hidden_ids}
        table = world.their_table[np.isin(world.their_table[:, ID], list(theirs))]
        world = replace(world, theirs=theirs, their_table=table)
    return strategy(world, settings)
