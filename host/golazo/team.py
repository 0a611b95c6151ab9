"""The team as a pure function: messages and the time in, commands and drawings out."""

import logging
from collections.abc import Iterable, MutableSequence, Sequence

from golazo import draw
from golazo.model.arrays import FloatArray
from golazo.model.calibration import NO_CALIBRATION, Calibration
from golazo.model.color import Color
from golazo.model.command_array import flatten_commands
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.messages import Message
from golazo.model.packed_lists import COMMAND_VALUE_COUNT, CommandList, FeedbackList
from golazo.model.referee import RefereeMessage
from golazo.model.settings import Settings
from golazo.model.world import World
from golazo.motion.driver import Driver
from golazo.motion.kick_calibration import KickSpeedCalibrator
from golazo.motion.order import Order
from golazo.motion.workspace import Workspace
from golazo.perception.perception import Perception
from golazo.plays.checked_strategy import CheckedStrategy
from golazo.plays.fault import SourceLocation, StrategyFault
from golazo.plays.order_validation import InvalidOrderError
from golazo.plays.play import Strategy
from golazo.plays.strategies import load_strategy

_log = logging.getLogger(__name__)


class Team:
    """Perception, strategy and motion control of one team, without sockets or a clock.

    Args:
        color: The team's colour.
        settings: The team's settings. None selects the defaults.
        strategy: A callable `(World, Settings) -> dict[int, Order]`. None selects the built-in `golazo`.
        calibration: The kickers' curves and the latency, as `golazo calibrate` and earlier play stored them.
    """

    def __init__(
        self,
        color: Color,
        settings: Settings | None = None,
        strategy: Strategy | None = None,
        calibration: Calibration = NO_CALIBRATION,
    ) -> None:
        self.settings = settings or Settings()
        self.perception = Perception(color, self.settings, calibration.latency.initial_s)
        self.kickers = KickSpeedCalibrator(self.settings.robot.max_kick_speed, calibration)
        self.world: World | None = None
        self.is_open_loop = False  # True if no robot executes the commands, as in the rerun of a log
        self.lost_frames = 0  # frames in which the strategy raised an exception or returned invalid orders
        self.fault: StrategyFault | None = None  # of the strategy in the last step
        self._strategy = _check_strategy(strategy or load_strategy(), self.settings)
        self._logged_locations: set[SourceLocation | None] = set()
        self._unconfirmed: tuple[float, FloatArray] | None = None  # the last step's time and flat commands
        self._driver = Driver(self.settings)
        self._workspace = Workspace(color, self.settings)

    def step(
        self, now: float, messages: Iterable[Message], canvas: draw.Canvas | None = None
    ) -> MutableSequence[RobotCommand]:
        """Process the messages since the last step, and compute the robots' commands.

        Args:
            now: The current timestamp, in seconds.
            messages: The camera frames, geometry, referee messages and robot feedback since the last step.
            canvas: Receives this step's drawings. None disables drawing.

        Returns:
            One command for each of our robots; an empty list until perception has a world. If the strategy
            fails, all are stop commands.
        """
        self.fault = None
        self.confirm_commands()
        with draw.onto(canvas):
            perception = self.perception
            is_flipped = perception.flipped
            for message in self._workspace.filter_messages(messages):
                perception.receive(message)
                if type(message) is RefereeMessage:
                    is_flipped = perception.flipped
                if type(message) is not FeedbackList and type(message) is not RobotFeedback:
                    self.kickers.receive(message, perception.color, is_flipped)
            if canvas:
                canvas.flipped = is_flipped
            self.world = self._workspace.select_robots(perception.world(now))
            if self.world is None:
                return []
            world = self._workspace.localize_world(self.world, is_flipped, canvas)
            commands = self._driver.drive(
                world, self._workspace.limit_orders(world, self._run_strategy(world))
            )
            self._workspace.limit_commands(world, commands)
            if self.fault:
                commands = CommandList(
                    RobotCommand(command.id, discharge=command.discharge) for command in commands
                )
            if not self.is_open_loop:
                self._unconfirmed = now, flatten_commands(commands)
            kick_commands = commands.data if commands.has_kick() else []
            self.kickers.correct_commands(self.world, kick_commands, learns=not self.is_open_loop)
            return commands

    def reconfigure(self, settings: Settings, strategy: Strategy) -> None:
        """Replace the settings and the strategy. Tracks, calibration and controller state are kept.

        Args:
            settings: May differ from the current settings only in `[motion]`, `[strategy]` and `[plays]`.
            strategy: The strategy for the following steps.
        """
        self._strategy, self.settings = _check_strategy(strategy, settings), settings
        self._logged_locations.clear()
        self._driver.apply_settings(settings)
        self._workspace.apply_settings(settings)

    def confirm_commands(self) -> None:
        """Tell perception that the last step's commands were sent. The next `step` does so by default."""
        if self._unconfirmed:
            self.perception.record_commands(*self._unconfirmed)
            self._unconfirmed = None

    def replace_commands(self, commands: Sequence[RobotCommand]) -> None:
        """Tell perception that `commands` were sent instead of the last step's commands."""
        if self._unconfirmed:
            self._unconfirmed = self._unconfirmed[0], flatten_commands(list(commands))

    def discard_commands(self) -> None:
        """Tell perception that stop commands were sent instead of the last step's commands.

        Otherwise it would predict motion that does not occur, and flag the robots as unresponsive.
        """
        if self._unconfirmed:
            timestamp, values = self._unconfirmed
            self._unconfirmed = None
            robot_ids = values[::COMMAND_VALUE_COUNT]
            self.perception.commanded(timestamp, [RobotCommand(int(robot_id)) for robot_id in robot_ids])

    def _run_strategy(self, world: World) -> dict[int, Order]:
        """Return the strategy's orders. If it fails, record and log the fault, and return no orders."""
        try:
            return self._strategy(world, self.settings)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # including SystemExit: a failure costs this frame, not the match
            self.lost_frames += 1
            self.fault = fault = self._strategy.describe_failure(error)
            # Each new location is logged, and repeats at exponentially growing intervals.
            if fault.location not in self._logged_locations or self.lost_frames.bit_count() == 1:
                self._logged_locations.add(fault.location)
                has_traceback = not isinstance(error, InvalidOrderError)
                message = "the strategy failed (lost frames: %d): %s"
                _log.error(message, self.lost_frames, fault, exc_info=has_traceback)
            return {}


def _check_strategy(strategy: Strategy, settings: Settings) -> CheckedStrategy:
    """Return `strategy` as a `CheckedStrategy`. Raise `UserError` if `settings.plays` is invalid for it."""
    checked_strategy = strategy if isinstance(strategy, CheckedStrategy) else CheckedStrategy(strategy)
    checked_strategy.validate_settings(settings)
    return checked_strategy
