"""The kernel that computes the numbers of one frame's `World`, in the team frame."""

import numpy as np

from golazo.model.arrays import Table
from golazo.model.jit import kernel, subkernel
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.model.structs import RecordBuffer
from golazo.model.world import ROBOT_DTYPE, WorldRobotArray
from golazo.perception.ball.track import BallTrack
from golazo.perception.feedback_fusion import FusionStateArray, apply_feedback, update_beam_states
from golazo.perception.sentinels import NEVER, NO_ROBOT
from golazo.perception.state_prediction import BallFields, predict_tracks
from golazo.perception.tracker_state import TrackerStateArray

VISION_TIMEOUT_S = 0.5  # without a camera frame, after which the team stops
_MAX_DETECTION_AGE_S = 3600.0  # `Ball.unseen` of a ball that was never detected

type RobotSummary = tuple[int, int, float]
"""The id masks of our and their robots, and the longest time in seconds for which one of ours is unseen."""
type KickFields = tuple[float, int, complex, complex, bool]
"""A kick's time (or `NEVER`), kicker's track index, origin and velocity, and whether it is a chip."""
type BallObservations = tuple[float, complex, int, int, float]
"""The latest detection's age and position, the relocation count, and the toucher and its touch time."""


@subkernel
def _get_latest_kick(ball: BallTrack, delay: float, flipped: bool) -> KickFields:
    if ball.pending_kick_time > NEVER:
        time, kicker, is_chip = ball.pending_kick_time, ball.pending_kicker, ball.pending_kick_vz > 0
        origin, velocity = ball.pending_kick_origin, ball.pending_kick_velocity
    else:
        time, kicker, is_chip = ball.kick_time, ball.kicker, ball.is_chip
        origin, velocity = ball.kick_origin, ball.kick_velocity
    if flipped:
        origin, velocity = -origin, -velocity
    return time - delay if time > NEVER else NEVER, kicker, origin, velocity, is_chip


@subkernel
def _summarize_robots(robots: WorldRobotArray, our_count: int, count: int) -> RobotSummary:
    our_mask, their_mask, max_unseen = 0, 0, 0.0
    for row in range(count):
        if row < our_count:
            our_mask, max_unseen = our_mask | 1 << robots[row].id, max(max_unseen, robots[row].unseen)
        else:
            their_mask |= 1 << robots[row].id
    return our_mask, their_mask, max_unseen


@kernel
def predict_world(
    fusions: FusionStateArray,
    trackers: TrackerStateArray,
    frame_time: float,
    now: float,
    flipped: bool,
    table: Table,
    robot_buffer: RecordBuffer,
) -> tuple[RobotSummary, BallFields, KickFields, BallObservations]:
    """Predict the tracks to when the commands sent at `now` take effect. Times are on the clock of `now`.

    Fill `table` and `robot_buffer`, ours first. The kick is the one that caused the ball's current motion.
    """
    fusion, tracker = fusions[0], trackers[0]
    ball, delay = tracker.ball, tracker.commands.delay
    robots = np.frombuffer(robot_buffer, ROBOT_DTYPE)
    update_beam_states(fusion, tracker, now)
    prediction_time = min(now, frame_time + VISION_TIMEOUT_S) + delay
    our_count, count, ball_fields, holder = predict_tracks(
        trackers, frame_time, prediction_time, fusion.color, flipped, table, robots
    )
    for row in range(count):
        robot, color = robots[row], fusion.color if row < our_count else 1 - fusion.color
        robot.has_ball, robot.is_hot = color * ROBOT_ID_COUNT + robot.id == holder, False
        robot.can_kick = robot.can_drive = robot.is_kicker_functional = True
    x, y, _, vx, vy, _, _, _ = ball_fields
    unseen = min(frame_time - ball.detection_time, _MAX_DETECTION_AGE_S)
    apply_feedback(fusion, robots, our_count, now, complex(x, y), unseen)
    kick = _get_latest_kick(ball, delay, flipped)
    if holder != NO_ROBOT or vx == vy == 0:
        kick = NEVER, NO_ROBOT, 0j, 0j, False
    detected_position = -ball.detected_position if flipped else ball.detected_position
    observations = unseen, detected_position, ball.relocation_count, ball.toucher, ball.touch_time - delay
    return _summarize_robots(robots, our_count, count), ball_fields, kick, observations
