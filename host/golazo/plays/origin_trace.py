"""The lines of user code that created each order and role of a frame.

An invalid order is detected after the strategy has returned, when no traceback leads to its origin.
`sys.monitoring` events on a few code objects record the origins; all other code runs at full speed.
"""

import dis
import sys
from collections.abc import Iterable
from contextvars import ContextVar
from types import CodeType, FrameType
from typing import NamedTuple

from golazo.motion.order import Order
from golazo.plays.fault import SourceLocation, is_user_file
from golazo.plays.order_validation import is_finite_vector
from golazo.tactics.role import Role

_TOOL_ID = 4  # Python reserves 0, 1, 2 and 5 for debuggers, coverage tools, profilers and optimizers
_MAX_CALL_DEPTH = 4  # frames from a constructor to the user code that called a skill
_MAX_ORIGIN_COUNT = 4096  # per frame; bounds the memory of an infinite loop that creates orders


class _Origin(NamedTuple):
    code: CodeType
    offset: int  # of the bytecode instruction

    def get_location(self) -> SourceLocation:
        lines = (line for start, end, line in self.code.co_lines() if start <= self.offset < end)
        return SourceLocation(self.code.co_filename, next(lines, None) or self.code.co_firstlineno)


class OriginTrace:
    """Records origins while it is entered. `entry_points` are the user functions that Golazo calls."""

    def __init__(self, entry_points: Iterable[CodeType]) -> None:
        self.constructions: list[tuple[object, CodeType, int]] = []
        self.last_return: _Origin | None = None
        monitoring, events = sys.monitoring, sys.monitoring.events
        if monitoring.get_tool(_TOOL_ID) is None:
            monitoring.use_tool_id(_TOOL_ID, "golazo")
            monitoring.register_callback(_TOOL_ID, events.PY_START, _record_construction)
            monitoring.register_callback(_TOOL_ID, events.PY_RETURN, _record_return)
            for constructor in Order.__init__, Role.__init__:
                monitoring.set_local_events(_TOOL_ID, constructor.__code__, events.PY_START)
        for code in entry_points:
            monitoring.set_local_events(_TOOL_ID, code, events.PY_RETURN)

    def __enter__(self) -> None:
        self.constructions.clear()
        self.last_return = None
        self._token = _active_trace.set(self)

    def __exit__(self, *exception: object) -> None:
        _active_trace.reset(self._token)
        del self._token  # a token cannot be copied, and `Scene.run` copies a strategy that has already run

    def find_location(self, order: Order | None = None, field_name: str = "") -> SourceLocation | None:
        """Return the user line that most probably caused the failure of the last frame.

        In order of preference: the line that set `field_name` of `order`, the line that created a role with
        an invalid position, and the last `return` of an entry point.
        """
        for instance, code, offset in self.constructions:
            if instance is order:
                return _find_assignment(_Origin(code, offset), field_name).get_location()
        for instance, code, offset in self.constructions:
            if isinstance(instance, Role) and not is_finite_vector(getattr(instance, "spot", None)):
                return _Origin(code, offset).get_location()
        return self.last_return.get_location() if self.last_return else None


_active_trace: ContextVar[OriginTrace | None] = ContextVar("origin_trace", default=None)


def _record_construction(code: CodeType, offset: int) -> None:
    trace = _active_trace.get()
    if trace is None or len(trace.constructions) >= _MAX_ORIGIN_COUNT:
        return
    constructor_frame = sys._getframe(1)
    frame: FrameType | None = constructor_frame
    for _ in range(_MAX_CALL_DEPTH):
        if frame is None or (frame := frame.f_back) is None:
            return
        if is_user_file(frame.f_code.co_filename):
            trace.constructions.append((constructor_frame.f_locals["self"], frame.f_code, frame.f_lasti))
            return


def _record_return(code: CodeType, offset: int, value: object) -> None:
    if trace := _active_trace.get():
        trace.last_return = _Origin(code, offset)


def _find_assignment(construction: _Origin, field_name: str) -> _Origin:
    """Return the next assignment to `field_name` in the same function, or else `construction`."""
    for instruction in dis.get_instructions(construction.code):
        is_assignment = instruction.opname == "STORE_ATTR" and instruction.argval == field_name
        if is_assignment and instruction.offset > construction.offset:
            return _Origin(construction.code, instruction.offset)
    return construction
