"""The record that holds all filters of a tracker, and the kernels that update it."""

from collections.abc import Sequence
from typing import Annotated, Any

from golazo.model.arrays import FloatArray, Table
from golazo.model.ball_model import BallModel
from golazo.model.jit import kernel, subkernel
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.structs import allocate_records, get_array_type
from golazo.perception.ball.kalman_filter import Hypotheses, Hypothesis
from golazo.perception.ball.tentative_tracks import MAX_TENTATIVE_TRACK_COUNT, TentativeTrack, TentativeTracks
from golazo.perception.ball.track import HYPOTHESIS_COUNT, BallTrack
from golazo.perception.ball.tracking import update_ball_track
from golazo.perception.cameras.offset_filter import OffsetFilter, create_offset_filter
from golazo.perception.robots.command_log import CommandLog
from golazo.perception.robots.kalman_filter import RobotTrack, RobotTracks
from golazo.perception.robots.tracking import create_robot_tracks, update_robot_tracks


class TrackerState:
    robots: Annotated[RobotTracks, RobotTrack, (2 * ROBOT_ID_COUNT,)]
    offset_filter: OffsetFilter
    ball: BallTrack
    hypotheses: Annotated[Hypotheses, Hypothesis, (HYPOTHESIS_COUNT,)]
    tentative_tracks: Annotated[TentativeTracks, TentativeTrack, (MAX_TENTATIVE_TRACK_COUNT,)]
    commands: CommandLog
    ball_model: BallModel  # as an argument, a named tuple would take a microsecond to dispatch


type TrackerStateArray = Annotated[Sequence[TrackerState], get_array_type(TrackerState)]


def create_tracker_state() -> Any:
    """Return an array of one `TrackerState` without tracks."""
    state = allocate_records(TrackerState, 1)
    state["robots"], state["offset_filter"] = create_robot_tracks(), create_offset_filter()
    state["ball"], state["commands"] = allocate_records(BallTrack, 1), allocate_records(CommandLog, 1)
    state["tentative_tracks"] = allocate_records(TentativeTrack, MAX_TENTATIVE_TRACK_COUNT)
    state["ball_model"] = BallModel()
    return state


@subkernel
def get_ball_model(state: TrackerState) -> BallModel:
    """Return the record `state.ball_model` as a tuple."""
    model = state.ball_model
    return BallModel(
        model.slide_deceleration,
        model.roll_deceleration,
        model.rolling_speed_fraction,
        model.first_hop_damping,
        model.later_hop_damping,
        model.vertical_damping,
    )


@kernel
def apply_frame(
    states: TrackerStateArray,
    time: float,
    camera: int,
    camera_position: FloatArray,
    robot_detections: Table,
    ball_detections: Table,
    is_startup: bool,
) -> bool:
    """Update `states[0]` with one camera frame. Return whether the ball's track holds a completed run."""
    state = states[0]
    robots, offset_filter = state.robots, state.offset_filter
    update_robot_tracks(robots, offset_filter, state.commands, time, camera, robot_detections, is_startup)
    return update_ball_track(
        state.ball,
        state.hypotheses,
        state.tentative_tracks,
        robots,
        offset_filter,
        get_ball_model(state),
        time,
        camera,
        camera_position,
        ball_detections,
    )
