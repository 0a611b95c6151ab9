"""Fetches and kicks the ball at a series of rising speeds, and measures each kick."""

import math
import statistics

from golazo.analysis.passes import MAX_HOP_LENGTH_M
from golazo.model.ball_motion import compute_chip_speed
from golazo.model.calibration import MAX_SENT_SPEED_M_S, KickerCalibration, SpeedPair
from golazo.model.geometry import Vec, wrap_angle
from golazo.model.rules import ROBOT_RADIUS_M
from golazo.motion.chip_distance import MEASUREMENT_DURATION_S
from golazo.motion.order import Order
from golazo.skills.approach import approach_ball, fetch, wait_behind_ball
from golazo.skills.carry import carry, turn_with_ball
from golazo.skills.go_to import stay
from golazo.skills.receive import is_ball_incoming, receive
from golazo.tactics.placer import OCCLUSION_TIMEOUT_S, Placer
from golazo_tools.calibration.curve import fit_curve
from golazo_tools.calibration.kick_runs import (
    Run,
    find_launch,
    fit_run_speeds,
    measure_chip,
    measure_flat_kick,
)
from golazo_tools.calibration.lane import KickRange, Shot
from golazo_tools.calibration.procedure import CalibrationError, StepContext

# The speed of each kick, as a fraction of the range. A kicker's scatter is relative, so a quadratic is best
# determined at both ends and below the middle. The other levels keep each step small.
_FLAT_LEVELS = (0.0,) * 6 + (0.22,) * 5 + (0.42,) * 4 + (0.68,) * 3 + (1.0,) * 8
_CHIP_LEVELS = (0.0,) * 3 + (0.3,) * 2 + (0.62,) * 2 + (1.0,) * 3
_MIN_FLAT_SPEED_M_S, _MIN_HOP_M = 1.6, 0.6  # the softest kicks that are measured well
_MIN_RANGE_RATIO = 1.25  # of the highest to the lowest speed, for a curve
_UNKNOWN_GAIN_MARGIN, _KNOWN_GAIN_MARGIN = 1.45, 1.12  # on a kick's speed, before and after the first result
_SPEED_STEP_M_S = 0.05  # in the search for the highest safe speed
_NEIGHBOR_COUNT = 3  # recent kicks whose median gain predicts the next

_POSITION_TOLERANCE_M, _HEADING_TOLERANCE_RAD = 0.1, 0.03
_MAX_SPEED_M_S, _MAX_SPIN_RAD_S = 0.05, 0.3  # of a robot that counts as stationary
_SETTLING_DURATION_S = 0.15  # stationary before a kick, since the robot's speed adds to the ball's
_MAX_CARRY_ANGLE_RAD = 0.5  # with a larger heading error the robot first turns
_MAX_REVERSE_DISTANCE_M = 1.2  # over a longer distance the robot turns, and carries the ball forward
_ROBOT_RETREAT_M = 0.5  # beyond the centre of the lane, to uncover an occluded ball
_MIN_REBOUND_SPEED_M_S, _REBOUND_HORIZON_S, _MAX_REBOUND_GAP_M = 0.15, 1.2, 0.1  # of a ball that is awaited
_MAX_ARMING_GAP_M = 0.03  # from dribbler to ball; a farther ball would be taken for a kicked one
_LAUNCH_TIMEOUT_S = 0.5  # for which the robot does not follow a soft kick, which would hide its launch
_LAUNCH_DISTANCE_M = 0.2  # from robot to ball, at which an armed kick has fired
_CREEP_SPEED_M_S = 0.15  # at which a robot without a dribbler drives into the ball
_NO_DRIBBLER_TOLERANCE_M = 0.2
_LANE_CLEARANCE_M = ROBOT_RADIUS_M + 0.15  # from the ball's path to another robot
_FLAT_MEASUREMENT_DELAY_S = 0.6

_MAX_DETECTION_AGE_S = 0.1  # of a ball that is visible
_MAX_REST_DETECTION_AGE_S = 0.5  # so that a false detection does not end the prompt
_LOST_BALL_TIMEOUT_S = 4.0
_WITHDRAWAL_DURATION_S = 3.0  # for which a ball that a person has returned must rest
_FETCH_TIMEOUT_S = 30.0
_FIRE_TIMEOUT_S = 8.0  # after arming; long enough to fetch a ball that was lost meanwhile
_MAX_UNMEASURED_COUNT = 5  # consecutive kicks

BALL_PROMPT = "put the ball inside the practice area, and step back"
LANE_PROMPT = "a robot stands in the ball's path: move it away"


class KickMeasurement:
    """A `Measurement` of the flat kicker or the chipper, up to a ball speed of `max_speed` m/s."""

    def __init__(self, is_chip: bool, max_speed: float) -> None:
        self.is_chip, self.prompt, self.sent_speed = is_chip, "", 0.0
        self._samples: list[SpeedPair] = []
        self._runs: list[Run] = []
        self._levels = _CHIP_LEVELS if is_chip else _FLAT_LEVELS
        self._min_speed = compute_chip_speed(_MIN_HOP_M) if is_chip else _MIN_FLAT_SPEED_M_S
        self.requested_max_speed = (
            min(max_speed, compute_chip_speed(MAX_HOP_LENGTH_M)) if is_chip else max_speed
        )
        self.safe_max_speed: float | None = None  # lower if the lane is too short
        self._shot: Shot | None = None  # planned when the robot gets the ball
        self._placer = Placer(Vec(0.0, 0.0))
        self._armed: tuple[float, float, Shot] | None = None  # since when, with which sent speed
        self._launched_at: float | None = None
        self._last_armed_at = -math.inf
        self._attempt_duration_s = self._armed_duration_s = self._rest_duration_s = 0.0
        self._settled_duration_s, self._lost_duration_s = 0.0, math.inf
        self._unmeasured_count = 0

    @property
    def is_finished(self) -> bool:
        return len(self._samples) == len(self._levels)

    @property
    def progress(self) -> str:
        return f"{'chip' if self.is_chip else 'kick'} {len(self._samples) + 1} of {len(self._levels)}"

    def fit_calibration(self) -> KickerCalibration:
        """Return the curve of a finished measurement. Raise `CalibrationError` if it has none."""
        if self.is_chip:
            return fit_curve(self._samples)
        speeds = fit_run_speeds(self._runs)
        return fit_curve(
            [SpeedPair(sent, speed) for (sent, _), speed in zip(self._samples, speeds, strict=True)]
        )

    def compute_order(self, context: StepContext) -> Order:
        situation, robot = context.situation, context.robot
        self.sent_speed = 0.0
        if not robot.is_kicker_functional:
            raise CalibrationError("it reports a kicker fault: run `golazo robot check`")
        if self._armed:
            self._process_kick(context, *self._armed)
        if self.is_finished or self._is_waiting_for_ball(context):
            return stay(robot)
        self._attempt_duration_s += context.dt * (not self.prompt)
        if self._attempt_duration_s > _FETCH_TIMEOUT_S:
            raise CalibrationError(
                f"it did not get the ball ready within {_FETCH_TIMEOUT_S:.0f} s:"
                " check its dribbler, breakbeam and charger"
            )
        self.prompt = ""
        speed, sent_speed, shot = self._plan_kick(context)
        if situation.settings.robot.has_dribbler:
            order, is_ready = self._carry_to_origin(context, shot)
        else:
            order, is_ready = self._push_to_origin(context, shot)
        self._settled_duration_s = self._settled_duration_s + context.dt if is_ready else 0.0
        gap = robot.position.distance_to(situation.ball.position) - situation.contact_distance
        can_fire = robot.can_kick and gap < _MAX_ARMING_GAP_M and self._launched_at is None
        if can_fire and self._settled_duration_s > _SETTLING_DURATION_S:
            if _is_path_blocked(context, shot):
                self.prompt = LANE_PROMPT if _are_teammates_parked(context) else ""
                return wait_behind_ball(situation, shot.direction.angle) if not robot.has_ball else order
            order.kick_speed, order.chip, self.sent_speed = speed, self.is_chip, sent_speed
            self._last_armed_at = situation.time
            self._armed = self._armed[0] if self._armed else situation.time, sent_speed, shot
        return order

    def _plan_kick(self, context: StepContext) -> tuple[float, float, Shot]:
        """Return the expected ball speed, the speed to send and the shot of the next kick."""
        ball, robot, lane = context.situation.ball, context.robot, context.lane

        def plan_shot(speed: float, margin: float) -> Shot | None:
            kick = KickRange(speed / margin, speed * margin, self.is_chip)
            position = ball.position if robot.has_ball else ball.predict_position(1.0)
            return lane.plan_shot(position, robot.heading, kick, ball.model)

        def find_safe_speed(speed: float, margin: float, min_speed: float) -> float:
            while not plan_shot(speed, margin):
                speed -= _SPEED_STEP_M_S
                if speed < min_speed:
                    raise CalibrationError(
                        f"the ball would leave the {2 * lane.half_length:.1f} m lane:"
                        " enlarge practice.area, or extend it to a wall"
                    )
            return speed

        if self.safe_max_speed is None:
            min_speed = _MIN_RANGE_RATIO * self._min_speed
            self.safe_max_speed = find_safe_speed(self.requested_max_speed, _KNOWN_GAIN_MARGIN, min_speed)
        speed = self._min_speed + self._levels[len(self._samples)] * (self.safe_max_speed - self._min_speed)
        gains = [sample.ball_speed / sample.sent_speed for sample in self._samples[-_NEIGHBOR_COUNT:]]
        margin = _KNOWN_GAIN_MARGIN if gains else _UNKNOWN_GAIN_MARGIN
        speed = find_safe_speed(speed, margin, self._min_speed / _UNKNOWN_GAIN_MARGIN)
        gain = statistics.median_high(gains or [1.0])
        sent_speed = min(speed / gain, MAX_SENT_SPEED_M_S)
        if not (self._shot and (robot.has_ball or not context.situation.settings.robot.has_dribbler)):
            self._shot = plan_shot(speed, margin)
        assert self._shot is not None
        return sent_speed * gain, sent_speed, self._shot

    def _carry_to_origin(self, context: StepContext, shot: Shot) -> tuple[Order, bool]:
        """Return the order of a robot with a dribbler, and whether it may kick."""
        situation, robot, heading = context.situation, context.robot, shot.direction.angle
        ball = situation.ball.position
        distance = ball.distance_to(shot.origin)
        if not robot.has_ball:
            return self._fetch_ball(context), False
        heading_error = abs(wrap_angle(robot.heading - heading))
        if distance > _MAX_REVERSE_DISTANCE_M or heading_error > _MAX_CARRY_ANGLE_RAD:
            if distance > _MAX_REVERSE_DISTANCE_M or self._is_near_end(context):
                self._placer.target = shot.origin
                return self._placer(situation, robot), False
            return turn_with_ball(situation, robot, heading), False
        is_ready = (
            distance < _POSITION_TOLERANCE_M
            and heading_error < _HEADING_TOLERANCE_RAD
            and robot.velocity.length < _MAX_SPEED_M_S
            and abs(robot.spin) < _MAX_SPIN_RAD_S
        )
        return carry(situation, shot.origin, heading), is_ready

    def _fetch_ball(self, context: StepContext) -> Order:
        situation, robot = context.situation, context.robot
        if self._launched_at is None and situation.time - self._last_armed_at < _LAUNCH_TIMEOUT_S:
            return Order(robot.position, robot.heading, ball_clearance=None, dribble=1.0)
        ball, forward = situation.ball, Vec.polar(robot.heading)
        dribbler = robot.position + forward * situation.contact_distance
        arrival = dribbler.project_onto_segment(ball.position, ball.predict_position(_REBOUND_HORIZON_S))
        if -ball.velocity.dot(forward) > max(_MIN_REBOUND_SPEED_M_S, 0.9 * ball.speed) and (
            abs((arrival - dribbler).dot(forward)) < _MAX_REBOUND_GAP_M
        ):  # waiting saves carrying the ball back
            target = robot.position + (arrival - dribbler)
            return Order(target, robot.heading, ball_clearance=None, dribble=1.0)
        if is_ball_incoming(situation, robot):
            return receive(situation, robot)
        if self._launched_at is not None and not self.is_chip:  # the robot must not disturb the measured run
            return stay(robot)
        if self._lost_duration_s > OCCLUSION_TIMEOUT_S:
            return Order(
                context.lane.center.toward(situation.ball.position, -_ROBOT_RETREAT_M), robot.heading
            )
        return fetch(situation, robot)

    def _push_to_origin(self, context: StepContext, shot: Shot) -> tuple[Order, bool]:
        """Return the order of a robot without a dribbler, and whether it may kick."""
        situation, robot, heading = context.situation, context.robot, shot.direction.angle
        ball = situation.ball
        if self._launched_at is not None:
            return stay(robot), False
        if ball.position.distance_to(shot.origin) > _NO_DRIBBLER_TOLERANCE_M:
            self._placer.target = shot.origin
            return self._placer(situation, robot), False
        order = approach_ball(situation, robot, heading, _HEADING_TOLERANCE_RAD)
        if order.ball_clearance is None:
            order.max_speed = _CREEP_SPEED_M_S
        is_aligned = abs(wrap_angle(robot.heading - heading)) < 2 * _HEADING_TOLERANCE_RAD
        return (
            order,
            is_aligned and order.ball_clearance is None and robot.velocity.length < 2 * _CREEP_SPEED_M_S,
        )

    def _is_near_end(self, context: StepContext) -> bool:
        return not context.situation.field.contains(context.situation.ball.position)

    def _process_kick(self, context: StepContext, armed_at: float, sent_speed: float, shot: Shot) -> None:
        """Detect the launch of the armed kick, and measure it once its frames have arrived."""
        situation, robot = context.situation, context.robot
        if self._launched_at is None:
            self._armed_duration_s += context.dt
            if self._armed_duration_s > _FIRE_TIMEOUT_S:
                raise CalibrationError("its kicker does not move the ball: run `golazo robot check`")
            if (
                situation.ball.position.distance_to(robot.position) < _LAUNCH_DISTANCE_M
                or situation.ball.unseen > _MAX_DETECTION_AGE_S
            ):
                return
            self._launched_at, self._shot = situation.time, None
        if situation.time - self._launched_at < (
            MEASUREMENT_DURATION_S if self.is_chip else _FLAT_MEASUREMENT_DELAY_S
        ):
            return
        launch = find_launch(context, armed_at)
        speed = None
        if launch and self.is_chip:
            speed = measure_chip(context, launch)
        elif launch and (run := measure_flat_kick(context, launch, shot.wall_distance)):
            speed = run.speed
            self._runs.append(run)
        self._armed = self._launched_at = self._shot = None
        self._attempt_duration_s = self._armed_duration_s = 0.0
        self._unmeasured_count = 0 if speed else self._unmeasured_count + 1
        if speed:
            self._samples.append(SpeedPair(sent_speed, speed))
        elif self._unmeasured_count >= _MAX_UNMEASURED_COUNT:
            raise CalibrationError(
                f"the cameras measured none of {_MAX_UNMEASURED_COUNT} kicks in a row: check the kicker,"
                " and the ball detection and camera calibration with `golazo doctor`"
            )

    def _is_waiting_for_ball(self, context: StepContext) -> bool:
        """Prompt for a missing ball, and then wait until the person has had time to leave."""
        ball = context.situation.ball
        is_lost = ball.unseen > _MAX_DETECTION_AGE_S and not context.robot.has_ball
        self._lost_duration_s = self._lost_duration_s + context.dt if is_lost else 0.0
        if self._lost_duration_s > _LOST_BALL_TIMEOUT_S:
            self.prompt, self._rest_duration_s, self._shot = BALL_PROMPT, 0.0, None
        elif self.prompt == BALL_PROMPT:
            is_at_rest = ball.speed < _MAX_SPEED_M_S and ball.unseen < _MAX_REST_DETECTION_AGE_S
            self._rest_duration_s = self._rest_duration_s + context.dt if is_at_rest else 0.0
            if self._rest_duration_s > _WITHDRAWAL_DURATION_S:
                self.prompt = ""
        return self.prompt == BALL_PROMPT


def _is_path_blocked(context: StepContext, shot: Shot) -> bool:
    end, situation = shot.origin + shot.direction * shot.wall_distance, context.situation
    return any(
        other is not context.robot
        and other.position.distance_to_segment(shot.origin, end) < _LANE_CLEARANCE_M
        for other in (*situation.ours.values(), *situation.theirs.values())
    )


def _are_teammates_parked(context: StepContext) -> bool:
    return all(robot.velocity.length < 2 * _MAX_SPEED_M_S for robot in context.situation.ours.values())
