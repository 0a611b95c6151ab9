"""Tracking on recordings from other teams' cameras and simulators."""

import numpy as np
import pytest

from golazo.league.log import LogReader
from golazo.league.records import Decoder
from golazo.model.color import Color
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.game import Phase
from golazo.model.referee import RefereeMessage
from golazo.model.snapshot import VX, VY
from golazo.perception.perception import Perception
from golazo_tools.bench._tracking_truth import score_recording


def replay_log(path):
    perception = Perception(Color.BLUE)
    for time, item in Decoder().items(LogReader(path)):
        if isinstance(item, CameraFrame | Geometry | RefereeMessage):
            perception.receive(item)
        if isinstance(item, CameraFrame) and (world := perception.world(time)):
            yield item, perception.tracker.snapshot(), world


def test_tracking_error_on_the_er_force_recording_is_within_limits(shared_data):
    directory = shared_data / "league"
    score = score_recording(directory / "erforce-kicks.log.gz", directory / "erforce-kicks.truth.jsonl.gz")
    assert score.robot_velocity_rms_m_s < 0.06
    assert score.accurate_ball_fraction > 0.9


@pytest.mark.parametrize(
    ("name", "max_robot_speed", "max_ball_speed"),
    [("robocup2018-a", 5.0, 7.0), ("robocup2018-b", 4.5, 6.0), ("thunderbots-4cameras", 2.6, 0.0)],
)
def test_tracks_match_the_detections_and_stay_within_speed_limits(
    shared_data, name, max_robot_speed, max_ball_speed
):
    position_errors = []
    for frame, snapshot, world in replay_log(shared_data / "league" / f"{name}.log.gz"):
        assert np.hypot(snapshot.robots[:, VX], snapshot.robots[:, VY]).max(initial=0) < max_robot_speed
        assert world.ball.speed <= max_ball_speed
        if len(frame.balls):
            position_errors.append(np.hypot(*(frame.balls[:, :2] - snapshot.ball[:2]).T).min())
    assert np.percentile(position_errors, 90) < 0.02


def test_recorded_controller_commands_give_the_expected_phase_sequence(shared_data):
    phases = [Phase.HALT]
    for _, _, world in replay_log(shared_data / "league" / "twente-selfplay.log.gz"):
        if world.game.phase is not phases[-1]:
            phases.append(world.game.phase)
    assert " ".join(phase.name for phase in phases) == (
        "HALT PLAY STOP PREPARE_PENALTY PENALTY STOP PLACEMENT STOP FREE_KICK PLAY "
        "STOP PLACEMENT STOP FREE_KICK PLAY PLACEMENT STOP FREE_KICK"
    )
