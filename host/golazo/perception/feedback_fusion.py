"""Fuses the commands and the feedback of our robots with the camera tracks."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

from golazo.model.arrays import FloatArray
from golazo.model.color import Color
from golazo.model.jit import kernel, subkernel
from golazo.model.packed_lists import FEEDBACK_VALUE_COUNT
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.structs import allocate_records, get_array_type
from golazo.model.vector_math import norm
from golazo.model.world import WorldRobotArray
from golazo.perception.ball.kick_prediction import set_pending_kick
from golazo.perception.robots.breakbeam import (
    BEAM_BROKEN,
    BEAM_CLEAR,
    BEAM_UNKNOWN,
    BreakbeamState,
    is_brief_dropout,
    update_beam_state,
    validate_against_vision,
)
from golazo.perception.robots.tracking import record_commands
from golazo.perception.sentinels import NEVER, NO_ROBOT
from golazo.perception.tracker_state import TrackerState, TrackerStateArray
from golazo_protocol import faults
from golazo_protocol.wheels import WHEELS

# Times are on the clock of `World.time`, which includes the wheels' lag. A kicker has no lag.
_KICKER_LEAD_S = 0.008  # by which a kick precedes that clock
_REPORT_DELAY_S = 0.022  # from a kick until its report
_KICK_REPLY_TIMEOUT_S = 0.025  # after it, a robot that still reports a ball and a charge has not kicked
_ARMED_WINDOW_S = 0.1  # after a kick command, in which a discharge is attributed to it
_MAX_KICK_DISTANCE_M = 0.3  # from the robot's centre to the estimated ball position
_HOT_FAULTS = faults.MOTOR_HOT * (2**WHEELS - 1)


class _RobotStatus(BreakbeamState):
    """The latest report of one of our robots, and its state in the latest world."""

    has_report: bool
    can_kick: bool = True
    can_drive: bool = True
    is_kicker_functional: bool = True
    is_hot: bool
    armed_at: float = -math.inf  # the time of its last kick command
    beam_state: int
    is_near_ball: bool
    is_ready_to_kick: bool  # its beam is broken by the ball, and its capacitor is charged


class FusionState:
    color: int
    unresponsive_mask: int  # bit `id` is set for a robot that does not follow its commands
    kicker_id: int = NO_ROBOT  # of the latest predicted kick
    kick_time: float = -math.inf
    robots: Annotated[Sequence[_RobotStatus], _RobotStatus, (ROBOT_ID_COUNT,)]


type FusionStateArray = Annotated[Sequence[FusionState], get_array_type(FusionState)]


def start_fusion(color: Color, tracker_state: Any) -> Any:
    """Return an array of one new `FusionState`, and remove all earlier feedback from `tracker_state`."""
    tracker_state["robots"]["beam_state"], tracker_state["robots"]["may_dribble"] = BEAM_UNKNOWN, True
    tracker_state["ball"]["pending_kick_time"] = NEVER
    state = allocate_records(FusionState, 1)
    state["color"], state["robots"] = color, allocate_records(_RobotStatus, ROBOT_ID_COUNT)
    return state


@subkernel
def _predict_kick(fusion: FusionState, tracker: TrackerState, robot_id: int, time: float) -> None:
    if fusion.robots[robot_id].is_near_ball:
        fusion.kicker_id, fusion.kick_time = robot_id, time
        kicker, commands = fusion.color * ROBOT_ID_COUNT + robot_id, tracker.commands
        set_pending_kick(tracker.ball, tracker.robots, commands, kicker, time + commands.delay)


@kernel
def apply_report(
    fusions: FusionStateArray,
    trackers: TrackerStateArray,
    robot_id: int,
    received: float,
    has_ball: bool,
    can_kick: bool,
    can_drive: bool,
    is_kicker_functional: bool,
    is_hot: bool,
) -> None:
    """Store the fields of one `RobotFeedback`, and predict or cancel a kick according to its kicker state."""
    if not 0 <= robot_id < ROBOT_ID_COUNT:
        return
    fusion = fusions[0]
    status = fusion.robots[robot_id]
    had_report, was_discharged = status.has_report, status.can_kick and not can_kick
    status.has_report, status.reported_at, status.is_reported_broken = True, received, has_ball
    status.can_kick, status.can_drive, status.is_hot = can_kick, can_drive, is_hot
    status.is_kicker_functional = is_kicker_functional
    if not had_report:
        return
    if robot_id == fusion.kicker_id and received < fusion.kick_time + _ARMED_WINDOW_S:
        if has_ball and can_kick and received > fusion.kick_time + _KICK_REPLY_TIMEOUT_S:
            fusion.kicker_id, trackers[0].ball.pending_kick_time = NO_ROBOT, NEVER
    elif was_discharged and received - status.armed_at < _ARMED_WINDOW_S:
        _predict_kick(fusion, trackers[0], robot_id, received - _REPORT_DELAY_S)


@kernel
def apply_packed_reports(fusions: FusionStateArray, trackers: TrackerStateArray, values: FloatArray) -> None:
    """Call `apply_report` for each report in `values`, which has the format of `FeedbackList.packed`."""
    for offset in range(0, len(values), FEEDBACK_VALUE_COUNT):
        fault_bits = int(values[offset + 4])
        apply_report(
            fusions,
            trackers,
            int(values[offset]),
            values[offset + 1],
            values[offset + 2] > 0,
            values[offset + 3] > 0,
            fault_bits & faults.STOP_WHEELS == 0,
            fault_bits & faults.STOP_KICKER == 0,
            fault_bits & _HOT_FAULTS != 0,
        )


@kernel
def apply_commands(
    fusions: FusionStateArray, trackers: TrackerStateArray, timestamp: float, values: FloatArray
) -> None:
    """Record the flat commands sent at `timestamp`, and predict a kick by an armed robot with the ball."""
    fusion, tracker = fusions[0], trackers[0]
    armed_mask = record_commands(tracker.robots, tracker.commands, fusion.color, timestamp, values)
    for robot_id in range(ROBOT_ID_COUNT):
        if armed_mask >> robot_id & 1:
            fusion.robots[robot_id].armed_at = timestamp
            if fusion.robots[robot_id].is_ready_to_kick:
                _predict_kick(fusion, tracker, robot_id, timestamp - _KICKER_LEAD_S)


@subkernel
def update_beam_states(fusion: FusionState, tracker: TrackerState, timestamp: float) -> None:
    """Copy each breakbeam's state at `timestamp` into its robot's track."""
    for robot_id in range(ROBOT_ID_COUNT):
        status = fusion.robots[robot_id]
        status.is_near_ball = status.is_ready_to_kick = False
        if status.has_report:
            beam_state = update_beam_state(status, timestamp)
            if robot_id == fusion.kicker_id and status.reported_at < fusion.kick_time + _KICK_REPLY_TIMEOUT_S:
                beam_state = BEAM_UNKNOWN  # the report predates the kick
            status.beam_state = beam_state
            tracker.robots[fusion.color * ROBOT_ID_COUNT + robot_id].beam_state = beam_state


@subkernel
def apply_feedback(
    fusion: FusionState,
    robots: WorldRobotArray,
    our_count: int,
    timestamp: float,
    ball_position: complex,
    ball_unseen: float,
) -> None:
    """Overwrite the flags of the first `our_count` `robots`: feedback is newer than the camera frames."""
    for row in range(our_count):
        robot = robots[row]
        status, ball_distance = fusion.robots[robot.id], norm(ball_position - robot.position)
        robot.can_kick, robot.is_hot = status.can_kick, status.is_hot
        robot.can_drive = status.can_drive and not fusion.unresponsive_mask >> robot.id & 1
        robot.is_kicker_functional = status.is_kicker_functional
        if status.beam_state == BEAM_BROKEN:
            robot.has_ball = validate_against_vision(status, timestamp, ball_distance, ball_unseen)
            status.is_ready_to_kick = robot.has_ball and robot.can_kick
        elif status.beam_state == BEAM_CLEAR:
            robot.has_ball = is_brief_dropout(status, timestamp, ball_distance)
        status.is_near_ball = ball_distance < _MAX_KICK_DISTANCE_M
