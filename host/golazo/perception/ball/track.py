"""The ball's track: its competing motion hypotheses, the robot that holds it, and its last touch and kick."""

import math
from typing import Annotated

from golazo.model.arrays import Table
from golazo.model.ball_model import CHIP_ANGLE_RAD, GRAVITY_M_S2, BallModel
from golazo.model.jit import subkernel
from golazo.model.vector_math import limit_norm, norm, squared_norm
from golazo.perception.ball.kalman_filter import (
    Hypotheses,
    Hypothesis,
    X,
    add_planar_variance,
    compute_apex_height,
    get_ball_position,
    get_ball_velocity,
    initialize_flight,
    initialize_hypothesis,
    predict_hypothesis,
    update_hypothesis,
)
from golazo.perception.robots.kalman_filter import RobotTrack, RobotTracks
from golazo.perception.sentinels import NEVER, NO_ROBOT

# The hypotheses. A maneuvering ball is on the carpet, and accelerated by its spin, a hand or a foot.
HYPOTHESIS_COUNT = 4
ROLLING, SLIDING, FLYING, MANEUVERING = range(HYPOTHESIS_COUNT)
MAX_RUN_LENGTH = 160  # detections of one undisturbed run that are stored for the friction fit
MIN_KICK_SPEED_M_S = 0.8  # a touch that gives a lower speed is not a kick

_PRUNE_THRESHOLD = 30.0  # log-likelihood below the best, at which a hypothesis is deactivated
_ROLLING_AFTER_TOUCH_PENALTY = 4.0  # log-likelihood; a touched ball usually slides
_CHIP_PENALTY = 7.0  # log-likelihood; a flat shot misclassified as a chip would pass the keeper
_LATE_CHIP_PENALTY = 10.0
_FLIGHT_DETECTION_WINDOW_S = 0.6  # after a touch, within which a flight becomes observable
_FLIGHT_INNOVATION_THRESHOLD = 1.2  # mean normalized innovation that activates the flight hypothesis
_KICK_REFINEMENT_TIME_S = 0.25  # after a kick, during which its velocity is still refined
# The prior of a chip's vertical speed is linear in its apparent horizontal speed.
_CHIP_VZ_OFFSET_M_S, _CHIP_VZ_SLOPE, _CHIP_VZ_STD_DEV_M_S = 1.5, 0.3, 1.3
_ARMED_WINDOW_S = 0.15  # after a chip command, in which a touch by that robot is a chip
_MANEUVER_DENSITY = 0.5  # m²/s³: sliding friction in a direction that lasts for about 50 ms
_MAX_MANEUVER_ACCELERATION = 3.5  # m/s², of sliding friction
_MANEUVER_ACCELERATION_GAIN = 8.0  # m/s² of estimated acceleration for each m/s of velocity correction
# Log-likelihoods below the best hypothesis, from which one that was not in use competes again.
_MANEUVER_ENTRY_PENALTY = 10.0
_MANEUVER_EXIT_PENALTY = 4.0
_FLIGHT_EXIT_PENALTY = 25.0
_REBOUND_MANEUVER_PENALTY = 3.0  # a rebound leaves the ball spinning against its new velocity
_MIN_REBOUND_SPEED_M_S = 1.5
_MIN_OBSERVABLE_SLANT = 0.3  # nearer to the camera's axis, gravity looks no stronger than friction
_MAX_CHIP_SLOPE = 1.6  # vertical over horizontal speed: 58 degrees, where chippers are built for 45
_CHIP_SLOPE_TOLERANCE_M_S = 0.3

_RESET_STD_DEV_RATIO_PER_S = 30  # velocity error over position error: the position error in about two frames
_BRANCH_VELOCITY_STD_DEV_M_S = 3.0  # wide, so that the replayed detections determine the velocity
_BRANCH_TIME_STD_DEV_S = 0.01  # the time of a touch is known only to within a frame
_ROLLING_PENALTY = 1.0  # log-likelihood, after a velocity change without a robot
_UNKNOWN_VZ_STD_DEV_M_S = 2.0  # covers the vertical speeds of a chip
# A ball that is deflected in flight probably stays airborne, below a limit derived from its previous apex.
_AIRBORNE_SCORE = 1.0
_AIRBORNE_MIN_Z_STD_DEV_M = 0.02
_AIRBORNE_HEIGHT_MARGIN_M = 0.2
# A commanded chip starts on the carpet, with a vertical speed that is known to a fifth.
_OWN_CHIP_Z_STD_DEV_M = 0.01
_OWN_CHIP_VZ_TO_STD_DEV_RATIO = 5
# Any other chip may already have left the carpet at the estimated time of the touch.
_CHIP_Z_M, _CHIP_Z_STD_DEV_M = 0.01, 0.03
# A flight that is noticed late has an unknown height, whose parallax makes the planar state uncertain too.
_LATE_FLIGHT_Z_M, _LATE_FLIGHT_Z_STD_DEV_M, _LATE_FLIGHT_VZ_M_S = 0.2, 0.15, 0.5
_LATE_FLIGHT_POSITION_STD_DEV_M, _LATE_FLIGHT_VELOCITY_STD_DEV_M_S = 0.3, 1.5
# The rolling hypothesis inherits the converged planar state of a flight that has ended.
_LANDING_POSITION_STD_DEV_M, _LANDING_VELOCITY_STD_DEV_M_S = 0.005, 0.1


class BallTrack:
    dribbler_extent: complex  # see `contact.is_at_dribbler`
    field_extent: complex  # half the field's length and width
    wall_extent: complex

    best_index: int  # of the most likely hypothesis
    detection_time: float = NEVER
    detected_position: complex
    detection_count: int
    noise_variance: float = 0.0015**2  # m², estimated measurement variance
    last_innovation: complex
    camera: int  # slot of the primary camera; the others have less weight
    primary_detection_time: float = NEVER
    applied_offset: complex  # that camera's offset when it was last used
    relocation_count: int  # detections at positions that the ball's motion cannot explain

    can_revert: bool  # it was relocated while a robot may have occluded it, and has not moved since
    relocated_from: complex
    relocated_to: complex

    holder: int = NO_ROBOT
    held_offset: complex  # in the holder's frame
    held_since: float
    unobserved_carry_distance: float  # m that it moved with its holder without a detection or a broken beam
    is_lost: bool  # the estimate is known to be wrong, so robots at that position do not move it
    toucher: int = NO_ROBOT
    touch_time: float = NEVER

    branch_time: float  # when the current hypotheses were initialized
    kick_time: float = NEVER
    kicker: int = NO_ROBOT
    kick_origin: complex
    kick_velocity: complex
    is_chip: bool

    pending_kick_time: float = NEVER  # of a kick of ours that no frame covers yet
    pending_kicker: int
    pending_kick_origin: complex
    pending_kick_velocity: complex
    pending_kick_vz: float

    run: Annotated[Table, (MAX_RUN_LENGTH, 3)]  # time since `branch_time`, x, y
    run_length: int
    is_run_complete: bool


@subkernel
def reset_to_rolling(
    ball: BallTrack,
    hypotheses: Hypotheses,
    time: float,
    position: complex,
    velocity: complex,
    position_std_dev: float,
) -> None:
    """Replace all hypotheses by a rolling ball at `position`, with `position_std_dev` in metres."""
    initialize_hypothesis(
        hypotheses[ROLLING],
        time,
        position,
        velocity,
        position_std_dev,
        _RESET_STD_DEV_RATIO_PER_S * position_std_dev,
    )
    hypotheses[SLIDING].is_active = hypotheses[FLYING].is_active = hypotheses[MANEUVERING].is_active = False
    ball.best_index, ball.kick_time, ball.is_run_complete = ROLLING, NEVER, True


@subkernel
def is_outside_lines(ball: BallTrack, point: complex) -> bool:
    return abs(point.real) > ball.field_extent.real or abs(point.imag) > ball.field_extent.imag


@subkernel
def _is_flight_implausible(flight: Hypothesis) -> bool:
    """Return whether `flight` rises higher than its launch allows."""
    if flight.is_chip and flight.bounces == 0:
        max_vertical_speed = _MAX_CHIP_SLOPE * norm(get_ball_velocity(flight)) + _CHIP_SLOPE_TOLERANCE_M_S
        if compute_apex_height(flight) > max_vertical_speed**2 / (2 * GRAVITY_M_S2):
            return True
    return compute_apex_height(flight) > flight.max_height


@subkernel
def record_kick(ball: BallTrack, time: float, kicker: int, origin: complex, velocity: complex) -> None:
    """Record a touch by track `kicker` at `time`. It is a kick if `velocity` exceeds `MIN_KICK_SPEED_M_S`."""
    ball.kick_time = time if norm(velocity) > MIN_KICK_SPEED_M_S else NEVER
    ball.kicker, ball.kick_origin, ball.kick_velocity = kicker, origin, velocity
    if kicker != NO_ROBOT:
        ball.toucher, ball.touch_time = kicker, time


@subkernel
def _set_ground_priors(
    hypotheses: Hypotheses, model: BallModel, speed: float, toucher: int, is_rebound: bool
) -> None:
    """Set the priors of the sliding, rolling and maneuvering hypotheses after a change to `speed` (m/s)."""
    hypotheses[SLIDING].rolling_transition_speed = model.rolling_speed_fraction * speed
    hypotheses[SLIDING].is_active = speed > MIN_KICK_SPEED_M_S / 2
    hypotheses[ROLLING].score = -_ROLLING_AFTER_TOUCH_PENALTY if toucher != NO_ROBOT else -_ROLLING_PENALTY
    hypotheses[MANEUVERING].score = -_REBOUND_MANEUVER_PENALTY if is_rebound else -_MANEUVER_ENTRY_PENALTY


@subkernel
def _set_airborne_prior(flight: Hypothesis, height: float, previous_apex: float) -> None:
    """Set the prior of `flight` for a ball that was deflected at `height` (m)."""
    initialize_flight(flight, height, height / 2 + _AIRBORNE_MIN_Z_STD_DEV_M, 0.0, _UNKNOWN_VZ_STD_DEV_M_S)
    flight.score, flight.max_height = _AIRBORNE_SCORE, 2 * previous_apex + _AIRBORNE_HEIGHT_MARGIN_M


@subkernel
def _set_commanded_chip_prior(flight: Hypothesis, kick_speed: float) -> None:
    """Set the prior of `flight` for a chip that we commanded at `kick_speed` (m/s)."""
    vz = kick_speed * math.sin(CHIP_ANGLE_RAD)
    initialize_flight(flight, 0.0, _OWN_CHIP_Z_STD_DEV_M, vz, vz / _OWN_CHIP_VZ_TO_STD_DEV_RATIO)
    flight.score = _CHIP_PENALTY  # here a flat kick has the penalty


@subkernel
def _set_possible_chip_prior(flight: Hypothesis, speed: float, is_slope_limited: bool) -> None:
    """Set the prior of `flight` for a touch of unknown type with an apparent `speed` (m/s)."""
    vz = _CHIP_VZ_OFFSET_M_S + _CHIP_VZ_SLOPE * speed
    initialize_flight(flight, _CHIP_Z_M, _CHIP_Z_STD_DEV_M, vz, _CHIP_VZ_STD_DEV_M_S)
    flight.is_chip = is_slope_limited
    flight.score = -_CHIP_PENALTY if speed > MIN_KICK_SPEED_M_S else -_LATE_CHIP_PENALTY


@subkernel
def _is_chip_commanded(track: RobotTrack, time: float) -> bool:
    return time - track.armed_time < _ARMED_WINDOW_S and track.is_chip_armed


@subkernel
def branch_hypotheses(
    ball: BallTrack,
    hypotheses: Hypotheses,
    tracks: RobotTracks,
    model: BallModel,
    time: float,
    origin: complex,
    velocity: complex,
    position_std_dev: float,
    height: float,
    toucher: int,
) -> None:
    """Reinitialize every hypothesis, with its prior, at a change to `velocity` at `time` and `origin`.

    `height` is the ball's height then, in metres. `toucher` is a track index or `NO_ROBOT`.
    """
    speed, flight = norm(velocity), hypotheses[FLYING]
    previous_apex = compute_apex_height(flight)
    is_rebound = norm(get_ball_velocity(hypotheses[ball.best_index])) > max(speed, _MIN_REBOUND_SPEED_M_S)
    for index in range(len(hypotheses)):
        initialize_hypothesis(
            hypotheses[index], time, origin, velocity, position_std_dev, _BRANCH_VELOCITY_STD_DEV_M_S
        )
        add_planar_variance(hypotheses[index], X, velocity * _BRANCH_TIME_STD_DEV_S, 0.0)
    _set_ground_priors(hypotheses, model, speed, toucher, is_rebound)

    if height > 0:
        _set_airborne_prior(flight, height, previous_apex)
    elif toucher != NO_ROBOT and _is_chip_commanded(tracks[toucher], time):
        _set_commanded_chip_prior(flight, tracks[toucher].kick_speed)
    elif toucher == NO_ROBOT and is_outside_lines(ball, origin):
        flight.is_active = False  # it hit a wall or the goal
    else:
        # A rebound soon after the previous touch may be a blocked chip, which can rise at any slope.
        is_slope_limited = is_rebound and time - ball.branch_time > _KICK_REFINEMENT_TIME_S
        _set_possible_chip_prior(flight, speed, is_slope_limited)
    ball.best_index, ball.branch_time, ball.holder, ball.is_run_complete = ROLLING, time, NO_ROBOT, True


@subkernel
def update_flight_candidacy(
    ball: BallTrack,
    hypotheses: Hypotheses,
    time: float,
    detected_position: complex,
    parallax: complex,
    is_clear_of_robots: bool,
    is_in_contact: bool,
) -> None:
    """Activate the flight hypothesis if a free ball curves or accelerates, and deactivate it on contact.

    Such a ball may be a chip that was missed or blocked.
    """
    ground, flight = hypotheses[ball.best_index], hypotheses[FLYING]
    was_recently_touched = time - max(ball.branch_time, ball.touch_time) < _FLIGHT_DETECTION_WINDOW_S
    if is_in_contact and ball.best_index != FLYING and time - ball.branch_time > _KICK_REFINEMENT_TIME_S:
        flight.is_active = False  # contact forces resemble gravity in the image
    elif (
        is_clear_of_robots
        and was_recently_touched
        and norm(parallax) > _MIN_OBSERVABLE_SLANT
        and not is_outside_lines(ball, detected_position)
        and not flight.is_active
        and squared_norm(ground.mean_innovation) > _FLIGHT_INNOVATION_THRESHOLD**2
    ):
        initialize_hypothesis(
            flight,
            ground.time,
            get_ball_position(ground),
            get_ball_velocity(ground),
            _LATE_FLIGHT_POSITION_STD_DEV_M,
            _LATE_FLIGHT_VELOCITY_STD_DEV_M_S,
        )
        initialize_flight(
            flight, _LATE_FLIGHT_Z_M, _LATE_FLIGHT_Z_STD_DEV_M, _LATE_FLIGHT_VZ_M_S, _UNKNOWN_VZ_STD_DEV_M_S
        )
        update_hypothesis(flight, time, detected_position, parallax, ball.noise_variance)
        flight.score = -_LATE_CHIP_PENALTY


@subkernel
def predict_hypotheses(
    ball: BallTrack, hypotheses: Hypotheses, model: BallModel, time: float, contact_density: float
) -> None:
    """Predict the active hypotheses to `time`, and deactivate a flight that is over or implausible."""
    for index in range(len(hypotheses)):
        if hypotheses[index].is_active:
            predict_hypothesis(
                hypotheses[index], model, time, contact_density + (index == MANEUVERING) * _MANEUVER_DENSITY
            )
    flight = hypotheses[FLYING]
    is_implausible = _is_flight_implausible(flight)
    if ball.best_index == FLYING and (is_implausible or not flight.is_flying):
        initialize_hypothesis(
            hypotheses[ROLLING],
            time,
            get_ball_position(flight),
            get_ball_velocity(flight),
            _LANDING_POSITION_STD_DEV_M,
            _LANDING_VELOCITY_STD_DEV_M_S,
        )
        ball.best_index, hypotheses[SLIDING].is_active, hypotheses[MANEUVERING].is_active = (
            ROLLING,
            False,
            False,
        )
    if ball.best_index != FLYING and (is_implausible or flight.bounces > 0 or not flight.is_flying):
        flight.is_active = False  # it reached the carpet without becoming the best hypothesis


@subkernel
def update_hypotheses(
    ball: BallTrack,
    hypotheses: Hypotheses,
    model: BallModel,
    time: float,
    detected_position: complex,
    parallax: complex,
    noise_variance: float,
) -> None:
    """Update the active hypotheses with a detection, select the best one, and prune unlikely ones."""
    best_score = -math.inf
    for index in range(len(hypotheses)):
        if hypotheses[index].is_active:
            predicted_velocity = get_ball_velocity(hypotheses[index])
            update_hypothesis(hypotheses[index], time, detected_position, parallax, noise_variance)
            if index == MANEUVERING:
                change = (
                    get_ball_velocity(hypotheses[index]) - predicted_velocity
                ) * _MANEUVER_ACCELERATION_GAIN
                hypotheses[index].acceleration = limit_norm(
                    hypotheses[index].acceleration + change, _MAX_MANEUVER_ACCELERATION
                )
            if hypotheses[index].score > best_score:
                ball.best_index, best_score = index, hypotheses[index].score
    for index in range(len(hypotheses)):
        hypotheses[index].score -= best_score
        hypotheses[index].is_active &= hypotheses[index].score > -_PRUNE_THRESHOLD or index == MANEUVERING
    _reseed_hypotheses(ball, hypotheses)
    _refine_kick(ball, hypotheses, model, time - ball.branch_time)
    ball.detection_time, ball.detected_position, ball.detection_count = (
        max(ball.detection_time, time),
        detected_position,
        ball.detection_count + 1,
    )
    ball.is_lost, ball.unobserved_carry_distance = False, 0.0


@subkernel
def _reseed_hypotheses(ball: BallTrack, hypotheses: Hypotheses) -> None:
    """Keep a hypothesis ready for the start of a maneuver, and one for its end."""
    maneuvering, rolling = hypotheses[MANEUVERING], hypotheses[ROLLING]
    if ball.best_index == FLYING:
        maneuvering.score = max(maneuvering.score, -_FLIGHT_EXIT_PENALTY)
    elif ball.best_index == MANEUVERING:
        if not rolling.is_active or rolling.score < -_MANEUVER_EXIT_PENALTY:
            hypotheses[ROLLING] = maneuvering
            rolling.score, rolling.acceleration = -_MANEUVER_EXIT_PENALTY, 0j
    elif not maneuvering.is_active or maneuvering.score < -_MANEUVER_ENTRY_PENALTY:
        hypotheses[MANEUVERING] = hypotheses[ball.best_index]
        maneuvering.score = -_MANEUVER_ENTRY_PENALTY


@subkernel
def _refine_kick(ball: BallTrack, hypotheses: Hypotheses, model: BallModel, elapsed: float) -> None:
    """Update the kick's velocity and the rolling transition speed, `elapsed` seconds after the touch."""
    sliding, best = hypotheses[SLIDING], hypotheses[ball.best_index]
    speed_loss = model.slide_deceleration * elapsed
    if (
        norm(get_ball_velocity(sliding)) > sliding.rolling_transition_speed
        and elapsed < _KICK_REFINEMENT_TIME_S
    ):
        sliding.rolling_transition_speed = model.rolling_speed_fraction * (
            norm(get_ball_velocity(sliding)) + speed_loss
        )
    if ball.kick_time != ball.branch_time or best.bounces > 0:
        return
    velocity = get_ball_velocity(best)
    if best.is_flying or (elapsed < _KICK_REFINEMENT_TIME_S and norm(velocity) > 0):
        relative_speed_loss = (
            speed_loss / norm(velocity) if norm(velocity) > best.rolling_transition_speed else 0.0
        )
        ball.kick_velocity, ball.is_chip = velocity * (1 + relative_speed_loss), best.is_flying
    if elapsed < _KICK_REFINEMENT_TIME_S and not best.is_flying and norm(velocity) < MIN_KICK_SPEED_M_S / 2:
        ball.kick_time = NEVER
