"""Programs that follow the manual of release 0.1.0 keep working."""

import pkgutil
from pathlib import Path

import pytest

from golazo_tools.arena.conditions import ball_near, goal_for, no_fouls

RELEASED_NAMES = {
    "golazo.draw": (
        "line path circle point sphere polygon points text label plot enabled onto Canvas.payload "
        "WHITE GRAY BLACK RED ORANGE YELLOW GREEN CYAN BLUE MAGENTA"
    ),
    "golazo.draw.remote": "RemoteViewer.frame",
    "golazo.team": "Team.step",
    "golazo.plays.play": "Play.applies Play.roles Play.begin Playbook",
    "golazo.plays.formation": "Formation.around",
    "golazo.plays.open_play": "OpenPlay",
    "golazo.plays.set_pieces": "SetPiece KickoffRush",
    "golazo.plays.restarts": "OurFreeKick Kickoff KeepAway",
    "golazo.plays.placement": "OurPlacement",
    "golazo.plays.penalties": "Penalty",
    "golazo.tactics.role": "Role given_to stand",
    "golazo.tactics.support": "support",
    "golazo.skills.go_to": "go_to stay",
    "golazo.skills.kick": "kick",
    "golazo.skills.receive": "receive redirect",
    "golazo.skills.tackle": "tackle block",
    "golazo.skills.approach": "fetch",
    "golazo.skills.carry": "carry",
    "golazo.analysis.situation": (
        "Situation.ball_player Situation.lead Situation.interceptions Situation.their_interception "
        "Situation.travel_time Situation.opponent_distance"
    ),
    "golazo.analysis.options": "shot pass_to clearance choose",
    "golazo.analysis.foresight": "choose_ahead",
    "golazo.motion.order": "Order",
    "golazo.motion.driver": "Driver.drive",
    "golazo.motion.trajectory": "travel_time limits_from",
    "golazo.perception.perception": (
        "Perception.receive Perception.world Perception.commanded Perception.latency"
    ),
    "golazo.perception.tracker": "Tracker.see Tracker.snapshot",
    "golazo.model.geometry": "Vec",
    "golazo.model.game": "Phase.PLAY GameState.barred_robot",
    "golazo.model.world": "World Ball.speed Ball.unseen Kick.time Robot.has_ball",
    "golazo.model.field": "Field FIELD_A FIELD_B",
    "golazo.model.color": "Color.BLUE",
    "golazo.model.commands": "RobotCommand",
    "golazo.model.referee": "RefereeMessage Command",
    "golazo.model.settings": "Settings",
    "golazo.model.errors": "UserError",
    "golazo.model.arrays": "Table",
    "golazo.model.jit": "kernel subkernel",
    "golazo.league.log": "LogReader",
    "golazo.league.records": "Decoder.items",
    "golazo.radio.connection": "Connection",
    "golazo.radio.remote_robot": (
        "RemoteRobot.start_sampling RemoteRobot.stop_sampling RemoteRobot.set_velocity "
        "RemoteRobot.wait RemoteRobot.telemetry"
    ),
    "golazo_tools.arena.pytest_plugin": "scene",
    "golazo_tools.arena.scene": "Scene.ball Scene.ours Scene.theirs Scene.command Scene.run",
    "golazo_tools.arena.rehearsal": "Rehearsal",
    "golazo_tools.arena.conditions": (
        "ball_near goal_for no_fouls no_goal_against touches_ball after goal_against no_exception "
        "ball_in_play ball_in_field ball_at_rest ball_untouched ball_placed pass_completed "
        "they_touch_ball has_ball robot_near slower_than clear_of_ball called"
    ),
    "golazo_tools.arena.match": "Match.step Match.play Match.result",
    "golazo_tools.referee.referee": (
        "Referee.watch Referee.call Referee.give Referee.resume Referee.set_keeper"
    ),
    "golazo_tools.referee.judge": "Judge.watch RULES",
    "golazo_tools.referee.statistics": "Statistics",
    "golazo_tools.simulator.simulator": (
        "Simulator.place_robot Simulator.command Simulator.advance Simulator.vision "
        "Simulator.feedback Simulator.truth Simulator.pins"
    ),
    "golazo_tools.simulator.spec": "RobotSpec REFERENCE_ROBOT random_robot",
    "golazo_tools.simulator.robot_file": "load_robot",
    "golazo_tools.simulator.realism": "Realism REALISTIC PERFECT",
    "golazo_tools.testbench.bench": "Bench.add_robot Bench.add_base_station Bench.remote Bench.wait",
    "golazo_tools.testbench.robot": "Encoder.DEAD",
    "golazo_tools.testbench.board": "Fault.TICK_RAISES",
    "golazo_tools.testbench.wired": "WiredSimulator",
    "golazo_tools.viewer.process": "ViewerProcess",
}


@pytest.mark.parametrize("module_name", RELEASED_NAMES)
def test_released_names_exist(module_name):
    for name in RELEASED_NAMES[module_name].split():
        assert pkgutil.resolve_name(f"{module_name}:{name}") is not None


def test_released_example_play_scores(scene):
    scene.strategy = f"{Path(__file__).with_name('released_far_post.py')}:FarPost"
    scene.ball(at=(5.0, 3.5))
    scene.ours(1, at=(4.0, 3.0))
    scene.ours(2, at=(2.0, -1.0))
    scene.theirs(0, at=(5.8, 0.7), keeper=True)
    scene.run(seconds=8, always=[no_fouls], eventually=[ball_near((3.2, -1.5), 0.7)], until=goal_for)
