"""Validation of the value that a strategy returns."""

import math
from collections.abc import Iterator
from numbers import Integral

import numpy as np

from golazo.model.geometry import Vec
from golazo.motion.order import Order

MAX_MAGNITUDE = 1e9  # in SI units: beyond any field, yet the planner's products of such values stay finite
_FLAG_TYPES = (int, np.bool_, np.integer)
_MAX_TEXT_LENGTH = 20  # characters of a string that an error message quotes


class InvalidOrderError(TypeError):
    """A strategy returned a value that motion control cannot execute.

    `order` and `field_name` identify the invalid field, if the value was an `Order`.
    """

    def __init__(self, message: str, order: Order | None = None, field_name: str = "") -> None:
        super().__init__(message)
        self.order, self.field_name = order, field_name


def validate_orders(orders: object) -> None:
    """Raise `InvalidOrderError` unless `orders` is a dict from robot id to a valid `Order` or None."""
    if not isinstance(orders, dict):
        raise InvalidOrderError(f"returned {_format_value(orders)}, expected dict[int, Order]")
    for robot_id, order in orders.items():
        if type(robot_id) is not int and not isinstance(robot_id, Integral):
            raise InvalidOrderError(f"key is {_format_value(robot_id)}, expected an Order's int robot id")
        validate_order(int(robot_id), order)


def validate_order(robot_id: int, order: object) -> None:
    """Raise `InvalidOrderError` unless `order`, for robot `robot_id`, is a valid `Order` or None."""
    if order is None:
        return
    if not isinstance(order, Order):
        raise InvalidOrderError(f"robot {robot_id} got {_format_value(order)}, expected an Order")
    if not _is_valid_order(order):
        for field_name, expected in _find_invalid_fields(order):
            value = _format_value(getattr(order, field_name))
            message = f"Order.{field_name} is {value} for robot {robot_id}, expected {expected}"
            raise InvalidOrderError(message, order, field_name)


def is_finite_vector(value: object) -> bool:
    return isinstance(value, Vec) and _is_finite_number(value.x) and _is_finite_number(value.y)


def _is_valid_order(order: Order) -> bool:
    """Check all fields in one expression, at a fifth of the cost of `_find_invalid_fields`."""
    target, velocity, clearance = order.target, order.target_velocity, order.ball_clearance
    try:
        return (
            type(target) is type(velocity) is Vec
            and type(order.contests) is type(order.takes_restart) is type(order.chip) is bool
            and math.hypot(target.x, target.y, velocity.x, velocity.y, order.heading) < MAX_MAGNITUDE
            and math.hypot(order.kick_speed, order.dribble) < MAX_MAGNITUDE
            and (clearance is None or math.fabs(clearance) < MAX_MAGNITUDE)
            and math.sqrt(order.max_speed) + math.sqrt(order.max_spin) >= 0  # sqrt raises below zero
            and math.sqrt(order.max_acceleration) >= 0
        )
    except TypeError, ValueError, OverflowError:
        return False


def _find_invalid_fields(order: Order) -> Iterator[tuple[str, str]]:
    """Yield the name of each invalid field of `order`, and a description of its valid values."""
    for name in "target", "target_velocity":
        if not is_finite_vector(getattr(order, name)):
            yield name, "a finite Vec"
    for name in "heading", "kick_speed", "dribble":
        if not _is_finite_number(getattr(order, name)):
            yield name, "a finite number"
    for name in "max_speed", "max_acceleration", "max_spin":
        if not _convert_to_float(getattr(order, name)) >= 0:
            yield name, "a number from 0 to inf"
    if order.ball_clearance is not None and not _is_finite_number(order.ball_clearance):
        yield "ball_clearance", "a finite number or None"
    for name in "contests", "takes_restart", "chip":
        if not isinstance(getattr(order, name), _FLAG_TYPES):
            yield name, "a bool"


def _is_finite_number(value: object) -> bool:
    return abs(_convert_to_float(value)) < MAX_MAGNITUDE


def _convert_to_float(value: object) -> float:
    """Return NaN if `value` is not a real number. Unlike `float`, this does not parse strings."""
    try:
        return math.ldexp(value, 0)  # type: ignore[arg-type]
    except TypeError, ValueError, OverflowError:
        return math.nan


def _format_value(value: object) -> str:
    """Return a short text without memory addresses, so that it is equal in every run."""
    match value:
        case Vec(x=x, y=y):
            return f"Vec({_format_value(x)}, {_format_value(y)})"
        case float() | np.floating():
            return f"{value:g}"
        case str():
            return repr(value[:_MAX_TEXT_LENGTH])
        case None:
            return "None"
        case int() if abs(value) < MAX_MAGNITUDE:
            return str(value)
    return f"type {type(value).__name__}"
