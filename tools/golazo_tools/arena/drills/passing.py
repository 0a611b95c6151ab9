"""The pass, chip, one-touch and interception drills, which have no opponents."""

import math
import random
from abc import abstractmethod
from typing import ClassVar

from golazo.analysis.options import BallAction, clearance, pass_to, shot
from golazo.analysis.situation import Situation
from golazo.model.ball_model import BallModel
from golazo.model.ball_motion import compute_kick_speed, predict_ground_motion
from golazo.model.errors import UserError
from golazo.model.field import Field
from golazo.model.geometry import Vec
from golazo.model.rules import ROBOT_HEIGHT_M
from golazo.model.settings import Settings
from golazo.model.world import Robot, World
from golazo.motion.order import Order
from golazo.plays.play import Playbook, Strategy
from golazo.plays.strategies import DEFAULT_PLAYS
from golazo.tactics.attacker import Attacker
from golazo_tools.arena.drills.goals import has_scored
from golazo_tools.arena.drills.observer import Steps, TrialObserver
from golazo_tools.arena.drills.reception import find_reception_failure
from golazo_tools.arena.drills.sampling import (
    is_in_open_field,
    limit_attempts,
    sample_heading,
    sample_position,
)
from golazo_tools.arena.drills.trial import DrillConfig, Pose, Trial
from golazo_tools.arena.rehearsal import OUR_COLOR
from golazo_tools.referee.kicks import MIN_KICK_SPEED_M_S, MIN_SHOT_SPEED_M_S
from golazo_tools.referee.touches import Touch

_TIMEOUT_S = 8.0
_PASS_TOLERANCE_M = 0.3  # from the line to the target, at the reception
_MAX_RECEPTION_OFFSET_M = 0.5  # along that line, from the target
_HANDOVER_DISTANCE_M = 0.3  # of the kicked ball from its start, at which a user's strategy takes over
_MAX_ONE_TOUCH_DURATION_S = 0.1  # from the first contact to the last
_MAX_SHOT_RANGE_M, _MAX_PASS_LENGTH_M = 4.5, 6.0
_MIN_CHIP_ARRIVAL_M_S = 0.5  # the bounces take two thirds of the speed
_PASSER_DISTANCE_M = 0.3  # behind the ball of a cross
# An interception is sampled for a robot with these limits, so that the trials do not depend on the settings.
_REFERENCE_ACCELERATION_M_S2, _REFERENCE_BRAKING_M_S2 = 3.0, 4.5
_INTERCEPTION_MARGIN_S = 0.4  # reserved for detecting the kick and aligning with the ball
_BALL_MODEL = BallModel()


class ForcedPassTrial(Trial):
    """The default attacker is forced to pass. Another strategy takes over at the kick."""

    is_chip: ClassVar[bool] = False

    def _place_pass(self, ball: Vec, passer: Vec, target: Vec) -> None:
        """Fill `setup` for a pass from `ball` to a receiver at `target`."""
        if self.is_chip and not self.config.settings.robot.has_chipper:
            raise UserError("this drill needs a chip kicker, but robot.has_chipper is false")
        self.setup.ball, self._target = ball, target
        passer_id, self._receiver_id = self.config.our_ids[:2]
        self.setup.ours[passer_id] = Pose(passer, sample_heading(self.rng))
        self.setup.ours[self._receiver_id] = Pose(target, sample_heading(self.rng))
        self._add_teammates()

    def create_strategy(self) -> Strategy:
        forced_pass = Playbook(DEFAULT_PLAYS, attacker=Attacker(self._select_kick))
        if self.config.strategy == DrillConfig.strategy:
            return forced_pass
        user_strategy, has_kicked = super().create_strategy(), False

        def compute_orders(world: World, settings: Settings) -> dict[int, Order]:
            nonlocal has_kicked
            ball = world.ball
            has_left = ball.position.distance_to(self.setup.ball) > _HANDOVER_DISTANCE_M
            has_kicked = has_kicked or (has_left and ball.speed > MIN_KICK_SPEED_M_S)
            return (user_strategy if has_kicked else forced_pass)(world, settings)

        return compute_orders

    def _select_kick(
        self, situation: Situation, robot: Robot, origin: Vec, current_action: BallAction | None
    ) -> BallAction:
        if robot.id == self._receiver_id:
            return self._select_next_kick(situation, robot, origin)
        return pass_to(situation, origin, self._target, self._receiver_id, self.is_chip)

    @abstractmethod
    def _select_next_kick(self, situation: Situation, robot: Robot, origin: Vec) -> BallAction:
        """Return the kick that the receiver prepares."""

    def _wait_for_reception(self, observer: TrialObserver) -> Steps[Touch | None]:
        """Return the receiver's first touch, or None if no kicked ball reaches it."""

        def find_reception() -> Touch | None:
            return next((touch for touch in observer.touches if touch.robot.id == self._receiver_id), None)

        yield from observer.wait_until(find_reception, _TIMEOUT_S)
        touch = find_reception()
        if touch is None or touch is observer.touches[0]:
            return None
        if self.is_chip:
            is_pass = (
                observer.max_ball_height > ROBOT_HEIGHT_M and touch.arrival_speed > _MIN_CHIP_ARRIVAL_M_S
            )
        else:
            is_pass = touch.arrival_speed >= MIN_KICK_SPEED_M_S
        return touch if is_pass else None


class PassTrial(ForcedPassTrial):
    """A pass that its receiver must trap."""

    min_distance_m: ClassVar[float] = 1.0

    def __init__(self, seed: int, config: DrillConfig) -> None:
        super().__init__(seed, config)
        rng, field = self.rng, self.field
        max_distance = min(_MAX_PASS_LENGTH_M, 0.8 * (field.length - 1.5))
        distance = rng.uniform(min(self.min_distance_m, max_distance), max_distance)
        for _ in limit_attempts(field):
            ball = sample_position(rng, field)
            target = ball + Vec.polar(sample_heading(rng), distance)
            passer = ball + Vec.polar(sample_heading(rng), rng.uniform(0.25, 0.45))
            if all(is_in_open_field(field, ball + (target - ball) * (step / 10)) for step in range(11)):
                break
        self.description = f"{distance:.1f} m"
        self._place_pass(ball, passer, target)

    def _select_next_kick(self, situation: Situation, robot: Robot, origin: Vec) -> BallAction:
        return clearance(situation, origin, robot.heading)  # a shot or a pass could be a one-touch kick

    def _find_failure(self, observer: TrialObserver) -> Steps[str]:
        if (touch := (yield from self._wait_for_reception(observer))) is None:
            return "no pass arrived"
        error = (touch.location - self._target).rotated(-self.setup.ball.angle_to(self._target))
        if abs(error.y) > _PASS_TOLERANCE_M or abs(error.x) > _MAX_RECEPTION_OFFSET_M:
            self.description += f", received {error.x:+.2f} m along and {abs(error.y):.2f} m beside"
            return "missed the target"
        return (yield from find_reception_failure(observer, touch))


class ChipTrial(PassTrial):
    """A chipped pass that its receiver must trap."""

    is_chip, min_distance_m = True, 2.0


class ChipFinishTrial(ForcedPassTrial):
    """A chipped cross that its receiver must redirect into the open goal."""

    is_chip = True

    def __init__(self, seed: int, config: DrillConfig) -> None:
        super().__init__(seed, config)
        ball, shooter, self.description = _sample_cross(self.rng, self.field)
        self._place_pass(ball, ball.toward(shooter, -_PASSER_DISTANCE_M), shooter)

    def _select_next_kick(self, situation: Situation, robot: Robot, origin: Vec) -> BallAction:
        return shot(situation, origin, robot.heading)

    def _find_failure(self, observer: TrialObserver) -> Steps[str]:
        if (touch := (yield from self._wait_for_reception(observer))) is None:
            return "no pass arrived"
        return (yield from _find_finish_failure(observer, touch))


class OneTouchTrial(Trial):
    """Redirect a pass into the open goal, by up to 65 degrees and with up to 0.25 m of lateral error."""

    def __init__(self, seed: int, config: DrillConfig) -> None:
        super().__init__(seed, config)
        rng = self.rng
        ball, shooter, self.description = _sample_cross(rng, self.field)
        target = shooter + Vec.polar(ball.angle_to(shooter) + math.pi / 2, rng.uniform(-0.25, 0.25))
        speed = compute_kick_speed(ball.distance_to(target), rng.uniform(2.0, 3.0), _BALL_MODEL)
        self.setup.ball, self.setup.kick_target, self.setup.kick_speed = ball, target, speed
        self.setup.ours[config.our_ids[0]] = Pose(shooter, shooter.angle_to(ball))
        self._add_teammates()

    def _find_failure(self, observer: TrialObserver) -> Steps[str]:
        if not (yield from observer.wait_until(lambda: observer.touches, _TIMEOUT_S)):
            return "no touch"
        return (yield from _find_finish_failure(observer, observer.touches[0]))


class InterceptTrial(Trial):
    """Intercept a kick that passes 0.3 to 2 m from the robot, which has time to stop on the ball's path."""

    def __init__(self, seed: int, config: DrillConfig) -> None:
        super().__init__(seed, config)
        rng, field = self.rng, self.field
        for _ in limit_attempts(field):
            ball, direction = sample_position(rng, field), Vec.polar(sample_heading(rng))
            speed, offset = rng.uniform(2.0, 5.0), rng.choice((-1, 1)) * rng.uniform(0.3, 2.0)
            robot = ball + direction * rng.uniform(1.0, 5.0) + direction.rotated(math.pi / 2) * offset
            is_open = is_in_open_field(field, ball) and is_in_open_field(field, robot)
            if is_open and _can_intercept(field, ball, direction * speed, robot):
                break
        self.setup.ball, self.setup.kick_speed = ball, speed
        self.setup.kick_target = ball + direction * field.length
        self.setup.ours[config.our_ids[0]] = Pose(robot, sample_heading(rng))
        self.description = f"{speed:.1f} m/s, {abs(offset):.1f} m offset"
        self._add_teammates()

    def _find_failure(self, observer: TrialObserver) -> Steps[str]:
        yield from observer.wait_until(
            lambda: observer.touches or observer.context.is_ball_at_rest, _TIMEOUT_S
        )
        if not observer.touches:
            return "no touch"
        return (yield from find_reception_failure(observer, observer.touches[0]))


def _sample_cross(rng: random.Random, field: Field) -> tuple[Vec, Vec, str]:
    """Return the positions of the ball and of a shooter that can redirect it, and their description."""
    scale = min(1.0, field.length / (2 * _MAX_SHOT_RANGE_M))  # 1 in both divisions
    for _ in limit_attempts(field):
        shot_length = scale * rng.uniform(2.0, _MAX_SHOT_RANGE_M)
        shooter = field.their_goal - Vec.polar(rng.uniform(-0.9, 0.9), shot_length)
        angle = rng.choice((-1, 1)) * math.radians(rng.uniform(20, 65))
        pass_length = max(1.0, scale * rng.uniform(2.0, 4.0))
        ball = shooter + Vec.polar(shooter.angle_to(field.their_goal) + angle, pass_length)
        if is_in_open_field(field, shooter) and is_in_open_field(field, ball, 0.2):
            break
    return ball, shooter, f"turning {math.degrees(abs(angle)):.0f} degrees"


def _find_finish_failure(observer: TrialObserver, touch: Touch) -> Steps[str]:
    """Follow the ball after the shooter's first `touch`. Return an empty string for a one-touch goal."""
    max_speed, deadline = 0.0, observer.time + _TIMEOUT_S
    while not observer.is_play_stopped and observer.time < deadline:
        if observer.touches[-1].time - touch.time > _MAX_ONE_TOUCH_DURATION_S:
            return "not in one touch"
        max_speed = max(max_speed, observer.ball_velocity.length)
        yield
    if not has_scored(observer, OUR_COLOR):
        return "no goal"
    return "" if max_speed >= MIN_SHOT_SPEED_M_S else "too slow for a shot"


def _can_intercept(field: Field, ball: Vec, velocity: Vec, robot: Vec) -> bool:
    for time_step in range(1, round(_TIMEOUT_S * 10)):
        distance, speed = predict_ground_motion(
            velocity.length, velocity.length * _BALL_MODEL.rolling_speed_fraction, _BALL_MODEL, time_step / 10
        )
        point = ball + velocity.with_length(distance)
        if speed < 1.0 or not is_in_open_field(field, point):
            return False
        # Rest-to-rest time. The speed limit is negligible over these distances.
        travel_time_s = math.sqrt(
            2 * robot.distance_to(point) * (1 / _REFERENCE_ACCELERATION_M_S2 + 1 / _REFERENCE_BRAKING_M_S2)
        )
        if travel_time_s + _INTERCEPTION_MARGIN_S < time_step / 10:
            return True
    return False
