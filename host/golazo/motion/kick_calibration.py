"""Applies each kicker's stored curve, learns its remaining gain in play, and keeps the commands legal.

The curve is applied last. Every other speed in this module is one that a nominal kicker would be sent.
"""

import math
import statistics
from collections import defaultdict, deque
from typing import NamedTuple

from golazo.model.ball_motion import compute_chip_speed
from golazo.model.calibration import (
    MAX_SENT_SPEED_M_S,
    NO_CALIBRATION,
    Calibration,
    Kicker,
    KickerCalibration,
    LearntKicks,
    SpeedPair,
)
from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.events import EventType, GameEvent
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.geometry import Vec, clamp
from golazo.model.messages import Observation
from golazo.model.referee import RefereeMessage
from golazo.model.rules import MAX_BALL_SPEED_M_S
from golazo.model.world import Kick, Robot, World
from golazo.motion import chip_distance
from golazo.motion.kick_speed import measure_kick_speed
from golazo.perception.cameras.calibration_selector import CalibrationSelector

_MAX_SAMPLE_COUNT = 20  # of each kicker
_NEIGHBOR_COUNT = 5  # samples in the median, which rejects an occasional outlier
_PRIOR_GAINS = [1.0, 1.0]  # fill the median until there are enough samples
_OTHER_ROBOT_DISTANCE_M_S = 2.0  # m/s added to the speed difference of another robot's sample
_MIN_GAIN, _MAX_GAIN = 0.6, 2.0  # outside this range, a measurement is an error
_GAIN_DEADBAND = 0.03  # the scatter of a kicker
_CURVE_DEADBAND = 0.05  # a curve is more precise than the median of a few kicks in play

_MIN_SAMPLE_SPEED_M_S = 1.5  # in a softer kick, the robot's motion dominates
_MIN_CURVE_SAMPLE_SPEED_M_S = 3.0  # a softer flat kick is measured too imprecisely to correct a curve
_MAX_ARRIVAL_SPEED_M_S = 1.5  # a faster ball adds a rebound to the kick...
_REBOUND_TIME_S = 0.3  # ...for this many seconds
_REBOUND_FRACTION = 0.15  # of the closing speed
_MAX_ROBOT_SPEED_M_S = 0.5  # m/s in a sample: it adds to the kick on a real field, but not in grSim
_MAX_CHIP_ROBOT_SPEED_M_S = 1.0  # higher, since most chips have a run-up
_COMMAND_TOLERANCE_S = 0.1  # s between a command and the kick that it caused
_MEASUREMENT_DELAY_S = 0.3  # s after a kick, by when the frames of its run have arrived
_CHIP_MEASUREMENT_DELAY_S = chip_distance.MEASUREMENT_DURATION_S + 0.1
_FRAME_RETENTION_S = _CHIP_MEASUREMENT_DELAY_S + 0.2
_COMMAND_RETENTION_S = 2.0  # a referee's call arrives within this time
_REPLACEMENT_TIME_S = 2.0  # s of absence, after which an id may belong to another robot or battery

_CONFIRMATION_COUNT = 3  # measured kicks that allow a command above `max_kick_speed`...
_MAX_EXTRAPOLATION = 1.08  # ...up to this multiple of theirs: 6.5 m/s over the default of 6
_MAX_CURVE_EXTRAPOLATION = 1.04  # of the highest command of a curve, which is about `max_kick_speed`


class _SentKick(NamedTuple):
    time: float
    speed: float  # m/s, as sent
    chip: bool
    direction: Vec
    robot_speed: float  # m/s along `direction`
    added_speed: float  # m/s that the robot's motion and the ball's rebound may add
    is_measurable: bool


class _KickSample(NamedTuple):
    sent_speed: float
    kicker_speed: float  # measured, without the robot's motion
    ball_speed: float  # measured
    is_stored: bool = False  # from an earlier run, so the id may since belong to another robot

    @property
    def gain(self) -> float:
        return self.kicker_speed / self.sent_speed


class KickSpeedCalibrator:
    """Kickers are nonlinear and differ, so a gain is the median of the most similar measured kicks."""

    def __init__(self, max_kick_speed: float, calibration: Calibration = NO_CALIBRATION) -> None:
        self._max_kick_speed = max_kick_speed
        self._curves: dict[Kicker, KickerCalibration] = {}
        self._samples: dict[Kicker, list[_KickSample]] = {}
        for robot_id, robot in calibration.robots.items():
            for is_chip in False, True:
                kicker, stored = Kicker(robot_id, is_chip), robot.get_kicker(is_chip)
                self._curves |= {kicker: stored} if stored.curve else {}
                samples = (_KickSample(sent, speed, speed, is_stored=True) for sent, speed in stored.learnt)
                self._samples[kicker] = [sample for sample in samples if _MIN_GAIN < sample.gain < _MAX_GAIN]
        self._changed_kickers: set[Kicker] = set()
        self._pending_chips: deque[tuple[Kick, int, _SentKick]] = deque()  # with the robot's id
        self._cameras = CalibrationSelector()
        self._frames: deque[CameraFrame] = deque()
        self._flipped = False
        self._sent_kicks: defaultdict[int, deque[_SentKick]] = defaultdict(deque)
        self._present_ids: tuple[int, ...] = ()  # in the last world
        self._last_world_time = math.inf
        self._last_seen: dict[int, float] = {}  # of the robots that are absent
        self._last_kicker_id: int | None = None
        self._fast_ball_time = self._measured_kick_time = -math.inf
        self._foul_gains: dict[Kicker, float] = {}  # from the referee's calls
        self._handled_fouls: list[GameEvent] = []

    def receive(self, message: Observation, color: Color, flipped: bool) -> None:
        """Store the ball detections in `message`, or apply its calls against team `color`."""
        self._flipped = flipped
        if isinstance(message, CameraFrame) and len(message.balls):
            self._frames.append(message)
            while abs(message.received - self._frames[0].received) > _FRAME_RETENTION_S:
                self._frames.popleft()
        elif isinstance(message, Geometry):
            self._cameras.add_geometry(message)
        elif isinstance(message, RefereeMessage):
            for event in message.events:
                if event.type is EventType.BOT_KICKED_BALL_TOO_FAST and event.by_team is color:
                    self._apply_foul(event)

    def strength(self, robot: int, speed: float, chip: bool = False) -> float:
        """Return the learnt gain of `robot` for a kick of about `speed`, relative to any curve."""
        kicker = Kicker(robot, chip)
        has_curve = kicker in self._curves
        # Another robot's low gain must not raise this robot's command: with a nominal kicker that is a foul.
        neighbors = sorted(
            (abs(sample.kicker_speed - speed), sample.gain)
            if other == kicker
            else (abs(sample.kicker_speed - speed) + _OTHER_ROBOT_DISTANCE_M_S, max(1.0, sample.gain))
            for other, samples in self._samples.items()
            if other == kicker or (other.is_chip == chip and not has_curve)
            for sample in samples
        )
        gains = [gain for _, gain in neighbors[:_NEIGHBOR_COUNT]]
        gain = statistics.median([*gains, *_PRIOR_GAINS][:_NEIGHBOR_COUNT])
        return gain if abs(gain - 1) > (_CURVE_DEADBAND if has_curve else _GAIN_DEADBAND) else 1.0

    def pop_learnt_kicks(self) -> LearntKicks:
        """Return all samples of each kicker whose samples have changed since the last call."""
        changed, self._changed_kickers = self._changed_kickers, set()
        return {
            kicker: tuple(
                SpeedPair(sample.sent_speed, sample.kicker_speed) for sample in self._samples[kicker]
            )
            for kicker in changed
        }

    def correct_commands(self, world: World, commands: list[RobotCommand], *, learns: bool = True) -> None:
        """Replace the requested kick speed in each of `commands` by the speed to send.

        `learns` is False if no robot executes the commands.
        """
        self._detect_replacements(world)
        if world.ball.speed > _MAX_ARRIVAL_SPEED_M_S:
            self._fast_ball_time = world.time
        if (kick := world.ball.kick) and kick.by_us and kick.robot is not None:
            self._last_kicker_id = kick.robot
            if learns:
                self._process_kick(world, kick, kick.robot)
        if self._pending_chips and world.time - self._pending_chips[0][0].time > _CHIP_MEASUREMENT_DELAY_S:
            self._measure_chip(world, *self._pending_chips.popleft())
        for command in commands:
            if command.kick_speed > 0 and (robot := world.ours.get(command.id)):
                self._correct_command(world, robot, command)

    def _correct_command(self, world: World, robot: Robot, command: RobotCommand) -> None:
        direction = Vec.polar(robot.heading)
        robot_speed = robot.velocity.dot(direction)
        closing_speed = robot_speed - world.ball.velocity.dot(direction)
        added_speed = max(0.0, robot_speed) + _REBOUND_FRACTION * max(0.0, closing_speed)
        speed, kicker = command.kick_speed, Kicker(robot.id, command.chip)
        limit = max(speed, self._get_confirmed_limit(kicker) - added_speed)
        speed = min(speed / self.strength(robot.id, speed, command.chip), limit)
        if foul_gain := self._foul_gains.get(kicker):
            speed = min(speed, max(_MIN_SAMPLE_SPEED_M_S, self._max_kick_speed - added_speed) / foul_gain)
        command.kick_speed, min_speed = speed, _MIN_SAMPLE_SPEED_M_S
        if curve := self._curves.get(kicker):
            max_sent_speed = max(self._max_kick_speed, curve.curve[-1].sent_speed * _MAX_CURVE_EXTRAPOLATION)
            command.kick_speed = min(curve.compute_sent_speed(speed), max_sent_speed, MAX_SENT_SPEED_M_S)
            speed = curve.compute_ball_speed(command.kick_speed)
            min_speed = min_speed if command.chip else _MIN_CURVE_SAMPLE_SPEED_M_S
        is_measurable = (
            speed > min_speed
            and abs(robot_speed) < (_MAX_CHIP_ROBOT_SPEED_M_S if command.chip else _MAX_ROBOT_SPEED_M_S)
            and world.time - self._fast_ball_time > _REBOUND_TIME_S
        )
        self._expire_sent_kicks(robot.id)
        self._sent_kicks[robot.id].append(
            _SentKick(world.time, speed, command.chip, direction, robot_speed, added_speed, is_measurable)
        )

    def _get_confirmed_limit(self, kicker: Kicker) -> float:
        """Return `max_kick_speed`, or a higher command that is measured to give no faster ball."""
        samples = [sample for sample in self._samples.get(kicker, ()) if not sample.is_stored]
        # A call shows that the measurements cannot be relied on, for any robot.
        if self._foul_gains or kicker.is_chip or len(samples) < _CONFIRMATION_COUNT:
            return self._max_kick_speed
        fastest = sorted(samples, key=lambda sample: sample.sent_speed)[-_CONFIRMATION_COUNT:]
        highest_gain = max(
            max(sample.kicker_speed, sample.ball_speed) / sample.sent_speed
            for sample in (*fastest, samples[-1])
        )
        limit = min(fastest[0].sent_speed * _MAX_EXTRAPOLATION, self._max_kick_speed / highest_gain)
        return max(self._max_kick_speed, limit)

    def _process_kick(self, world: World, kick: Kick, robot_id: int) -> None:
        """Measure a new flat `kick`, or queue a new chip until it has bounced."""
        is_new = abs(kick.time - self._measured_kick_time) > _COMMAND_TOLERANCE_S
        if not is_new or world.time - kick.time < _MEASUREMENT_DELAY_S:
            return
        self._measured_kick_time = kick.time
        # The robot may stay armed after the kick, when the ball is already too fast for `is_measurable`.
        candidates = [
            sent
            for sent in self._sent_kicks[robot_id]
            if sent.is_measurable and abs(sent.time - kick.time) < _COMMAND_TOLERANCE_S
        ]
        if not candidates:
            return
        sent = min(candidates, key=lambda candidate: abs(candidate.time - kick.time))
        if sent.chip:
            self._pending_chips.append((kick, robot_id, sent))
        elif speed := measure_kick_speed(*self._select_run(kick, sent), world.ball.model):
            self._add_sample(
                Kicker(robot_id, False), _KickSample(sent.speed, speed - sent.robot_speed, speed)
            )

    def _measure_chip(self, world: World, kick: Kick, robot_id: int, sent: _SentKick) -> None:
        run = self._select_run(kick, sent)
        if hop := chip_distance.measure_first_hop(*run, self._cameras.get_camera_position, world.ball.model):
            speed = compute_chip_speed(max(0.0, hop.distance - sent.robot_speed * hop.flight_time))
            self._add_sample(Kicker(robot_id, True), _KickSample(sent.speed, speed, speed))

    def _select_run(self, kick: Kick, sent: _SentKick) -> tuple[list[CameraFrame], Vec, Vec]:
        """Return the frames since `kick`, and its origin and direction in their coordinates."""
        sign = -1.0 if self._flipped else 1.0
        frames = [frame for frame in self._frames if frame.received >= kick.time]
        return frames, kick.origin * sign, sent.direction * sign

    def _add_sample(self, kicker: Kicker, sample: _KickSample) -> None:
        if _MIN_GAIN < sample.gain < _MAX_GAIN:
            self._replace_samples(kicker, [*self._samples.get(kicker, ()), sample][-_MAX_SAMPLE_COUNT:])

    def _replace_samples(self, kicker: Kicker, samples: list[_KickSample]) -> None:
        if samples != self._samples.get(kicker, []):
            self._samples[kicker] = samples
            self._changed_kickers.add(kicker)

    def _apply_foul(self, event: GameEvent) -> None:
        """Limit the robot in `event` to the command that would have given `max_kick_speed`."""
        # The controller repeats an event until play resumes.
        if any(event.id == other.id if event.id else event == other for other in self._handled_fouls):
            return
        self._handled_fouls.append(event)
        robot_id = self._last_kicker_id if event.by_robot is None else event.by_robot
        if robot_id is None:
            return
        self._expire_sent_kicks(robot_id)
        expected_speed, chip = max(
            ((sent.speed + sent.added_speed, sent.chip) for sent in self._sent_kicks[robot_id]),
            default=(self._max_kick_speed, bool(event.details.get("is_chip"))),
        )
        reported_speed = event.details.get("initial_ball_speed")
        ball_speed = max(
            MAX_BALL_SPEED_M_S, reported_speed if isinstance(reported_speed, int | float) else 0.0
        )
        gain = clamp(ball_speed / expected_speed, 1.0, _MAX_GAIN)
        kicker = Kicker(robot_id, chip)
        self._foul_gains[kicker] = max(gain, self._foul_gains.get(kicker, 1.0))
        self._discard_low_gains(robot_id)

    def _expire_sent_kicks(self, robot_id: int) -> None:
        sent_kicks = self._sent_kicks[robot_id]
        while sent_kicks and abs(self._last_world_time - sent_kicks[0].time) > _COMMAND_RETENTION_S:
            sent_kicks.popleft()

    def _detect_replacements(self, world: World) -> None:
        """Discard the low gains of each robot in `world` that was absent for over `_REPLACEMENT_TIME_S`."""
        previous_time, self._last_world_time = self._last_world_time, world.time
        if world.our_ids == self._present_ids and world.time - previous_time <= _REPLACEMENT_TIME_S:
            return
        self._last_seen |= dict.fromkeys(self._present_ids, previous_time)
        self._present_ids = world.our_ids
        for robot_id in world.ours:
            if world.time - self._last_seen.pop(robot_id, world.time) > _REPLACEMENT_TIME_S:
                self._discard_low_gains(robot_id)

    def _discard_low_gains(self, robot_id: int) -> None:
        """Discard the samples that would raise the commands of `robot_id`."""
        for kicker in Kicker(robot_id, False), Kicker(robot_id, True):
            samples = self._samples.get(kicker, ())
            self._replace_samples(kicker, [sample for sample in samples if sample.gain >= 1])
