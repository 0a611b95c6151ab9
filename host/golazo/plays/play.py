"""The `Play` base class, and the `Playbook` that selects a play and runs its roles."""

import dataclasses
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar

from golazo import draw
from golazo.analysis.situation import Blackboard, Contenders, Situation
from golazo.model.game import GameState
from golazo.model.settings import Settings
from golazo.model.world import World
from golazo.motion.order import Order
from golazo.motion.retained_orders import RetainedOrders
from golazo.plays.assignment import assign_roles
from golazo.plays.counter import CounterFormation
from golazo.plays.formation import Formation
from golazo.plays.lost_ball import LostBallDetector, restrict_order
from golazo.plays.order_validation import validate_order
from golazo.plays.parameters import ParameterSpec, PlayParameters, describe_parameters, validate_tables
from golazo.plays.retained_drawings import RetainedDrawings
from golazo.plays.schedule import DecisionSchedule, is_new_command
from golazo.plays.spares import create_parking_roles, select_spares
from golazo.plays.substitution import create_exit_roles
from golazo.tactics.attacker import Attacker
from golazo.tactics.role import Role

type Strategy = Callable[[World, Settings], dict[int, Order]]

RELAXED_ACCELERATION_M_S2 = 1.5  # produces a quarter of the motor heat of 3 m/s²
RELAXED_ANGULAR_SPEED_RAD_S = 4.0  # the angular speed limit of a relaxed role
TITLE_OFFSET_M = 0.2  # outside the touch line, where the play's name is drawn
TITLE_X_FRACTION = -0.25  # of the field length: the name is centred on our half


class Play(ABC):
    """The base class of plays. A subclass defines `applies` and `roles`.

    A new instance is created each time that the play begins, so it can keep state in its attributes.

    Its methods are called in every frame. With `class MyPlay(Play, every_frame=False)` they are called at 10
    to 15 Hz, and at once on a command, a kick or a change of robots. Subclasses do not inherit that option.

    Args:
        formation: Available as `self.formation`. Its `around` creates roles for the remaining robots.
        attacker: Available as `self.attacker`: the default tactic for the robot that plays the ball.
    """

    is_called_every_frame: ClassVar[bool] = True

    def __init_subclass__(cls, every_frame: bool = True, **keywords: object) -> None:
        super().__init_subclass__(**keywords)
        cls.is_called_every_frame = every_frame

    def __init__(self, formation: Formation, attacker: Attacker) -> None:
        # Both are shared between plays, so that their state survives a referee command.
        self.formation, self.attacker = formation, attacker

    def begin(self, now: Situation) -> None:  # noqa: B027
        """Initialize the play's state. It is called once, before the first call of `roles`.

        Args:
            now: The situation in the play's first frame.
        """

    @staticmethod
    @abstractmethod
    def applies(now: Situation) -> bool:
        """Test the play's condition.

        It is not called if an earlier play in the playbook applies, or while a play continues.

        Args:
            now: The current situation.

        Returns:
            True if the play should run in this frame.
        """

    def should_continue(self, now: Situation) -> bool:
        """Test whether a play of several steps is unfinished. By default no play is.

        While it returns True, no `applies` is called and this play keeps running. When it turns False, or on
        a referee command, this instance is discarded and a play is selected anew.

        Args:
            now: The current situation.

        Returns:
            True to keep running.
        """
        return False

    @abstractmethod
    def roles(self, now: Situation) -> list[Role]:
        """Create the roles, which last until the next call.

        Args:
            now: The current situation.

        Returns:
            The roles in descending priority: with too few robots the last are dropped. A robot without a role
            stops.
        """


class Playbook:
    """A strategy that runs the first of its plays that applies.

    Args:
        plays: The play classes, in descending priority.
        formation: The formation that the plays share. None selects a `CounterFormation`.
        attacker: The attacker that the plays share. None selects the default `Attacker`.
    """

    def __init__(
        self,
        plays: Sequence[type[Play]],
        formation: Formation | None = None,
        attacker: Attacker | None = None,
    ) -> None:
        self.plays = plays
        self._formation, self._attacker = formation or CounterFormation(), attacker or Attacker()
        self._play: Play | None = None
        self._blackboard = Blackboard()
        self._role_names: dict[int, str] = {}
        self._spare_ids: set[int] = set()
        self._lost_ball_detector = LostBallDetector()
        self._is_ball_lost = False
        self._is_continuing = False  # the last result of the play's `should_continue`
        self._game = GameState()  # at the last selection of a play
        # The last decision, which lasts until `_schedule` makes the next one due.
        self._schedule = DecisionSchedule()
        self._drawings = RetainedDrawings()
        self._contenders = Contenders(None, None)
        self._receiver_id: int | None = None
        self._off_field_ids: set[int] = set()
        self._dynamic_roles: dict[int, Role] = {}
        self._orders = RetainedOrders()
        self._polled_plays: list[type[Play]] = []  # every-frame plays that can replace the current one

    def __call__(self, world: World, settings: Settings) -> dict[int, Order]:
        """Select a play and assign its roles if that is due, and run their tactics.

        Args:
            world: The state of the game, predicted to when the commands take effect.
            settings: The team's settings.

        Returns:
            The orders by robot id, which the caller may modify; empty if no play applies.
        """
        orders = self.compute_orders(world, settings)
        return {robot_id: order and dataclasses.replace(order) for robot_id, order in orders.items()}

    def compute_orders(self, world: World, settings: Settings) -> dict[int, Order]:
        """Compute the orders as a call of the playbook does, but without copying them.

        Args:
            world: The state of the game, predicted to when the commands take effect.
            settings: The team's settings.

        Returns:
            Validated orders by robot id, not to be modified. It is the same object until the next decision,
            and the next call overwrites the orders of the dynamic roles.
        """
        self._is_ball_lost = self._lost_ball_detector.is_ball_lost(world)
        situation = None if self._schedule.is_due(world) else self._create_interim_situation(world, settings)
        is_interim = situation is not None
        if situation is None:
            situation = Situation(world, settings, self._blackboard)
            self._schedule.invalidate()  # so that a decision that raises an exception is repeated
            with draw.onto(self._drawings.create_canvas(world.time)):
                self._make_decision(situation)
            if self._play is None or not self._play.is_called_every_frame:
                self._schedule.record_decision(situation)
        self._drawings.redraw(world.time)
        orders = self._orders
        for robot_id, role in self._dynamic_roles.items():
            orders[robot_id] = self._compute_order(situation, role, robot_id)
        planned_pass = self._blackboard.planned_pass
        if (receiver_id := planned_pass.receiver_id if planned_pass else None) != self._receiver_id:
            self._receiver_id = receiver_id
            if receiver_id is not None:
                self._schedule.invalidate()  # so that the new receiver starts to move in the next frame
        if is_interim:
            self._formation.continue_analysis(situation)
        return orders

    def list_parameters(self) -> list[ParameterSpec]:
        """List the parameters that the plays declare.

        Returns:
            The settings key, type, default and range of each parameter.
        """
        return [
            spec for declaration in self._list_declarations() for spec in describe_parameters(declaration)
        ]

    def validate_settings(self, settings: Settings) -> None:
        """Check the `[plays]` table against the parameters that the plays declare.

        Args:
            settings: The team's settings.

        Raises:
            UserError: If a table or key is unknown, or a value is invalid.
        """
        validate_tables(self._list_declarations(), settings)

    def _list_declarations(self) -> list[type[PlayParameters]]:
        candidates = dict.fromkeys(getattr(play, "Parameters", None) for play in self.plays)
        return [item for item in candidates if isinstance(item, type) and issubclass(item, PlayParameters)]

    def _create_interim_situation(self, world: World, settings: Settings) -> Situation | None:
        """Return the situation for a frame between decisions, or None if an every-frame play now applies."""
        situation = Situation(world, settings, self._blackboard)
        situation.contenders, situation.excluded_ids = self._contenders, self._off_field_ids
        for play in self._polled_plays:
            if play.applies(situation):
                return None
        return situation

    def _make_decision(self, situation: Situation) -> None:
        """Select a play, assign its roles, and compute the orders of the static ones."""
        self._dynamic_roles, self._orders = {}, RetainedOrders()
        self._orders.dynamic_ids = self._dynamic_roles
        situation.excluded_ids = self._spare_ids = select_spares(situation.world, self._spare_ids)
        play = self._select_play(situation)
        situation.is_budget_spent = play is not None and not play.is_called_every_frame
        off_field_roles = create_exit_roles(situation, self._spare_ids)
        off_field_roles += create_parking_roles(situation, self._spare_ids)
        self._off_field_ids = self._spare_ids | {
            role.robot for role in off_field_roles if role.robot is not None
        }
        if off_field_roles:
            situation.field_players = [
                robot for robot in situation.field_players if robot.id not in self._off_field_ids
            ]
        player, opponent = situation.ball_player, situation.their_interception[0]
        self._contenders = Contenders(player.id if player else None, opponent.id if opponent else None)
        if play is None:
            return
        situation.update_blackboard()
        play_roles = [role for role in play.roles(situation) if role.robot not in self._spare_ids]
        roles = assign_roles(situation, off_field_roles + play_roles, self._role_names)
        self._role_names = {robot_id: role.name for robot_id, role in roles.items()}
        for robot_id, role in roles.items():
            if role.is_static:
                self._orders[robot_id] = self._compute_order(situation, role, robot_id)
            else:
                self._dynamic_roles[robot_id] = role
        if draw.enabled():
            field = situation.field
            title = re.sub("(?<=.)(?=[A-Z])", " ", type(play).__name__).lower()
            draw.text("play", (field.length * TITLE_X_FRACTION, -field.half_width - TITLE_OFFSET_M), title)
            for robot_id, name in self._role_names.items():
                draw.label("roles", robot_id, name)

    def _select_play(self, situation: Situation) -> Play | None:
        """Return the play that continues, or else an instance of the first that applies."""
        previous_game, self._game = self._game, situation.game
        was_continuing, self._is_continuing, self._polled_plays = self._is_continuing, False, []
        if self._play is not None:
            if not is_new_command(previous_game, situation.game) and self._play.should_continue(situation):
                self._is_continuing = True
                return self._play
            if was_continuing:
                self._play = None
        for play_type in self.plays:
            if play_type.applies(situation):
                if type(self._play) is not play_type:
                    self._play = play_type(self._formation, self._attacker)
                    self._play.begin(situation)
                return self._play
            if play_type.is_called_every_frame:
                self._polled_plays.append(play_type)
        self._play = None
        return None

    def _compute_order(self, situation: Situation, role: Role, robot_id: int) -> Order:
        """Return the validated order of `role`, with the limits for a lost ball and a relaxed role."""
        robot = situation.world.get_our_robot(robot_id)
        assert robot is not None  # a change of robots causes a decision
        order = role.tactic(situation, robot)
        validate_order(robot_id, order)
        if self._is_ball_lost:
            order = restrict_order(situation, role, robot, order)
        if role.relaxed:
            order.max_acceleration = min(order.max_acceleration, RELAXED_ACCELERATION_M_S2)
            order.max_spin = min(order.max_spin, RELAXED_ANGULAR_SPEED_RAD_S)
        return order
