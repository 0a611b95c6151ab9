"""Runs a trial in our simulator, and evaluates it from the true state."""

from collections.abc import Iterator
from functools import partial

from golazo.model.geometry import ZERO
from golazo.model.referee import Command
from golazo_tools.arena.drills.observer import Steps, TrialObserver
from golazo_tools.arena.drills.trial import DrillConfig, Trial, TrialResult
from golazo_tools.arena.match import Match
from golazo_tools.arena.rehearsal import Rehearsal
from golazo_tools.arena.robot_build import apply_robot_settings
from golazo_tools.arena.scene import Scene
from golazo_tools.arena.simulation import FRAME_RATE_HZ
from golazo_tools.simulator.realism import REALISTIC
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.simulator.variation import sample_realism


def simulate_trial(trial_type: type[Trial], seed: int, config: DrillConfig) -> TrialResult:
    trial, observer = trial_type(seed, config), TrialObserver(config.field)
    match = create_scene(trial, seed).start(config.sinks).match
    steps = _play_trial(trial, observer, match)
    while True:
        if trial.ignores_stoppages:
            _prevent_stoppage(match)
        message = match.referee.message  # the step may replace it, in response to an event of that frame
        match.step()
        observer.process_snapshot(match.simulator.truth(), message)
        try:
            next(steps)
        except StopIteration as end:
            result: TrialResult = end.value
            return result


def create_scene(trial: Trial, seed: int) -> Scene:
    config, setup = trial.config, trial.setup
    scene = Scene("drill", config.field, seed)
    scene.strategy, scene.opponent = trial.create_strategy(), trial.create_opponent()
    scene.settings = config.settings
    scene.make_simulator = partial(
        Simulator,
        robot=apply_robot_settings(config.robot, config.settings),
        realism=sample_realism(seed) if config.is_varied else REALISTIC,
    )
    ball = scene.ball(at=setup.ball)
    if setup.rolling_velocity != ZERO:
        ball.velocity, ball.is_rolling = setup.rolling_velocity, True
    elif setup.kick_speed and not setup.kick_delay_s:
        ball.velocity = setup.kick_velocity
    for robot_id, pose in setup.ours.items():
        scene.ours(robot_id, *pose, keeper=robot_id == setup.our_keeper_id)
    for robot_id, pose in setup.theirs.items():
        scene.theirs(robot_id, *pose, keeper=robot_id == setup.their_keeper_id)
    scene.command(setup.command, setup.placement_target, setup.next_command)
    return scene


def step_without_stoppages(rehearsal: Rehearsal, duration_s: float) -> Iterator[None]:
    """Step `rehearsal` for `duration_s` seconds of uninterrupted play, and yield after each frame."""
    for _ in range(round(duration_s * FRAME_RATE_HZ)):
        _prevent_stoppage(rehearsal.match)
        rehearsal.step()
        yield


def _prevent_stoppage(match: Match) -> None:
    """Repeat FORCE_START each second, which prevents a stoppage for no progress. Call it each frame."""
    if match.frame_count % FRAME_RATE_HZ == 0:
        match.referee.give(Command.FORCE_START)


def _play_trial(trial: Trial, observer: TrialObserver, match: Match) -> Steps[TrialResult]:
    if trial.setup.kick_delay_s:
        yield from observer.wait_for(trial.setup.kick_delay_s)
        match.simulator.place_ball(trial.setup.ball, trial.setup.kick_velocity)
    return (yield from trial.evaluate(observer))
