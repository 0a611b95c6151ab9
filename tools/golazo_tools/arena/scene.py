"""Scenario tests: an initial state, simulated play, and conditions that must hold."""

import copy
import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from golazo.league.log import Sink
from golazo.league.log.recorder import Recorder
from golazo.model.color import Color
from golazo.model.field import FIELD_A, Field
from golazo.model.geometry import ZERO, Vec
from golazo.model.referee import Command
from golazo.model.rules import ROBOT_ID_COUNT
from golazo_tools.arena.conditions import Point, Predicate, get_condition_name, no_exception
from golazo_tools.arena.match import DEFAULT_SETTINGS, Match, StrategySpec
from golazo_tools.arena.moment_setup import apply_moment
from golazo_tools.arena.rehearsal import OUR_COLOR, THEIR_COLOR, Rehearsal
from golazo_tools.arena.robot_build import apply_robot_settings
from golazo_tools.arena.simulation import FRAME_RATE_HZ
from golazo_tools.moments.moment import InitialBall, Moment
from golazo_tools.referee.event_format import format_event
from golazo_tools.referee.robots import RobotKey, RobotSnapshot
from golazo_tools.simulator.simulator import Simulator

_POST_FAILURE_DURATION_S = 1.0  # recorded after the failure
_FAILURE_LOG_DIRECTORY = Path("failed-scenes")
_MAX_LOG_NAME_LENGTH = 150  # characters; file systems allow 255 bytes


class SceneBall(InitialBall):
    """The ball's initial state, as returned by `Scene.ball`. It is at rest unless a method is called.

    Attributes:
        position: The position, in metres.
        velocity: The horizontal velocity, in m/s.
        vertical_speed: The upward speed, in m/s.
        is_rolling: Whether the ball starts without a sliding phase.
    """

    def kicked(self, toward: Point, speed: float) -> None:
        """Start the ball as after a flat kick: it slides, and then rolls.

        Args:
            toward: A position on the ball's path, in metres.
            speed: The initial speed, in m/s.
        """
        self.velocity = (Vec(*toward) - self.position).with_length(speed)

    def rolling(self, toward: Point, speed: float) -> None:
        """Start the ball rolling, without a sliding phase.

        Args:
            toward: A position on the ball's path, in metres.
            speed: The initial speed, in m/s.
        """
        self.kicked(toward, speed)
        self.is_rolling = True

    def chipped(self, toward: Point, speed: float) -> None:
        """Start the ball as after a chip kick with an elevation of 45 degrees.

        Args:
            toward: A position on the ground below the ball's path, in metres.
            speed: The initial speed along the trajectory, in m/s.
        """
        self.vertical_speed = speed / math.sqrt(2)
        self.kicked(toward, self.vertical_speed)


class Scene:
    """A scenario test. Our team is blue and attacks +x. By default the ball is in play.

    Set any attribute before `run`.

    Args:
        name: The file name of the log that a failure writes, without its extension.
        field: The field geometry and division.
        seed: Seeds the simulator and the referee.

    Attributes:
        strategy: Our strategy, its name, or None for stationary robots. The default is "golazo".
        opponent: The opponent's strategy or its name. The default is None, for stationary robots.
        settings: Our team's settings. Their `[robot]` section also applies to our simulated robots.
        make_simulator: Called with `field` and `seed=`. A `partial` selects another realism or robot model.
    """

    def __init__(self, name: str = "scene", field: Field = FIELD_A, seed: int = 0) -> None:
        self.name, self.field, self.seed = name, field, seed
        self.strategy: StrategySpec = "golazo"
        self.opponent: StrategySpec = None
        self.settings = DEFAULT_SETTINGS
        self.make_simulator: Callable[..., Simulator] = Simulator
        self._ball = SceneBall()
        self._robots: dict[RobotKey, RobotSnapshot] = {}
        self._keeper_ids: dict[Color, int] = {}
        self._command: tuple[Command, Vec | None, Command | None] = Command.FORCE_START, None, None

    def ball(self, at: Point) -> SceneBall:
        """Place the ball at rest. Without this call it is at the centre.

        Args:
            at: The position, in metres.

        Returns:
            The ball, whose `kicked`, `rolling` or `chipped` gives it a velocity.
        """
        self._ball = SceneBall(Vec(*at))
        return self._ball

    def ours(
        self, id: int, at: Point, heading: float = 0.0, keeper: bool = False, velocity: Point = ZERO
    ) -> None:
        """Add one of our robots.

        Args:
            id: The robot id, 0 to 15.
            at: The position, in metres.
            heading: The heading, in radians counter-clockwise from +x.
            keeper: Whether the robot is our keeper. By default the team has none.
            velocity: The initial velocity in the field frame, in m/s.
        """
        self._add_robot(OUR_COLOR, id, at, heading, keeper, velocity)

    def theirs(
        self, id: int, at: Point, heading: float = math.pi, keeper: bool = False, velocity: Point = ZERO
    ) -> None:
        """Add an opponent robot.

        Args:
            id: The robot id, 0 to 15.
            at: The position, in metres.
            heading: The heading, in radians counter-clockwise from +x.
            keeper: Whether the robot is the opponent's keeper. By default the team has none.
            velocity: The initial velocity in the field frame, in m/s.
        """
        self._add_robot(THEIR_COLOR, id, at, heading, keeper, velocity)

    def command(self, command: Command, target: Point | None = None, then: Command | None = None) -> None:
        """Set the initial referee command. The referee continues as in a match, but HALT and STOP persist.

        Args:
            command: The command. Without this call it is `Command.FORCE_START`.
            target: The target position in metres, which a ball placement requires.
            then: The restart after a ball placement; by default the placing team's free kick.
        """
        self._command = command, None if target is None else Vec(*target), then

    def run(
        self,
        seconds: float,
        always: Sequence[Predicate] = (),
        eventually: Sequence[Predicate] = (),
        at_end: Sequence[Predicate] = (),
        until: Predicate | None = None,
    ) -> Rehearsal:
        """Simulate the scene and check the conditions.

        Args:
            seconds: The maximum duration, in simulated seconds.
            always: Conditions that must hold in every frame. `no_exception` is always included.
            eventually: Conditions that must each hold in at least one frame. If no other conditions are
                given, the scene ends as soon as all of these have held.
            at_end: Conditions that must hold in the last frame.
            until: A condition that ends the scene, and must hold within `seconds`.

        Returns:
            The final state, for further assertions.

        Raises:
            AssertionError: A condition failed. The scene is then simulated again and recorded in
                `failed-scenes/`, and the message names the log.
        """
        __tracebackhide__ = True
        initial_strategies = copy.deepcopy((self.strategy, self.opponent))  # strategies are stateful
        rehearsal = self.start()
        invariants: list[Predicate] = [no_exception, *always]
        pending, violations = list(eventually), []
        for _ in range(round(seconds * FRAME_RATE_HZ)):
            rehearsal.step()
            pending = [condition for condition in pending if not condition(rehearsal)]
            violations = [
                f"broken at {rehearsal.time:.2f} s: {get_condition_name(condition)}"
                for condition in invariants
                if not condition(rehearsal)
            ]
            is_done = until(rehearsal) if until else eventually and not (pending or always or at_end)
            if violations or is_done:
                break
        if until and not violations and not until(rehearsal):
            pending.append(until)
        unmet_at_end = (condition for condition in at_end if not condition(rehearsal))
        failures = violations or [
            *(f"not met within {rehearsal.time:.2f} s: {name}" for name in map(get_condition_name, pending)),
            *(f"not met in the last frame: {name}" for name in map(get_condition_name, unmet_at_end)),
        ]
        if failures:
            self.strategy, self.opponent = initial_strategies
            event_lines = [f"the referee called {format_event(event)}" for event in rehearsal.events]
            log_path = self._record_failure_log(rehearsal.time + _POST_FAILURE_DURATION_S)
            raise AssertionError("\n".join([*failures, *event_lines, f"replay: golazo view {log_path}"]))
        return rehearsal

    def start(self, sinks: Sequence[Sink] = ()) -> Rehearsal:
        """Set up the scene for a custom loop that calls `Rehearsal.step`. No conditions are checked.

        Args:
            sinks: Receive the scene's log records.

        Returns:
            The scene at time 0.
        """
        simulator = self.make_simulator(self.field, seed=self.seed)
        simulator.team_specs[OUR_COLOR] = apply_robot_settings(simulator.robot, self.settings)
        match = Match(
            self.field,
            self.strategy,
            self.opponent,
            seed=self.seed,
            settings=(self.settings, DEFAULT_SETTINGS),
            sinks=sinks,
            simulator=simulator,
        )
        keeper_ids = self._get_keeper_id(Color.BLUE), self._get_keeper_id(Color.YELLOW)
        robots = tuple(self._robots.values())
        apply_moment(match, Moment(self.field, self._ball, robots, keeper_ids, *self._command))
        return Rehearsal(match)

    def _add_robot(
        self, color: Color, robot_id: int, position: Point, heading: float, is_keeper: bool, velocity: Point
    ) -> None:
        self._robots[color, robot_id] = RobotSnapshot(
            color, robot_id, Vec(*position), heading, Vec(*velocity)
        )
        if is_keeper:
            self._keeper_ids[color] = robot_id

    def _get_keeper_id(self, color: Color) -> int:
        """Return the keeper's id, or an unused id if team `color` has no keeper."""
        unused_ids = (id for id in reversed(range(ROBOT_ID_COUNT)) if (color, id) not in self._robots)
        return self._keeper_ids.get(color, next(unused_ids, 0))

    def _record_failure_log(self, duration_s: float) -> Path:
        _FAILURE_LOG_DIRECTORY.mkdir(exist_ok=True)
        stem = re.sub(r"[^\w.-]+", "_", self.name)[:_MAX_LOG_NAME_LENGTH]
        path = _FAILURE_LOG_DIRECTORY / f"{stem}.log.gz"
        with Recorder(path, overwrite=True, lossless=True) as recorder:
            self.start([recorder]).match.play(duration_s)
        return path
