"""Lists of commands and feedback that pass between kernels as arrays, until Python reads an element."""

from collections import UserList
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

from golazo.model.arrays import FloatArray
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo_protocol.faults import get_fault_names

COMMAND_VALUE_COUNT = 8  # the fields of `RobotCommand`, in the same order
# Id, arrival time, has_ball, can_kick, fault bits, battery voltage, and winding temperature in °C.
FEEDBACK_VALUE_COUNT = 7


class _PackedList[Element](UserList[Element]):
    """A list whose elements are built from `packed` on first access, which sets `packed` to None."""

    packed: FloatArray | None = None

    @classmethod
    def from_array(cls, values: FloatArray) -> Self:
        """Return the list of the elements in `values`, which must not be modified afterwards."""
        instance = cls.__new__(cls)
        instance.packed = values
        return instance

    @cached_property
    def data(self) -> list[Element]:  # type: ignore[override]
        assert self.packed is not None
        values, self.packed = self.packed.tolist(), None
        return self._unpack_values(iter(values))

    def __iter__(self) -> Iterator[Element]:
        return iter(self.data)

    def __copy__(self) -> Self:
        return self.copy()

    def _unpack_values(self, values: Iterator[Any]) -> list[Element]:
        raise NotImplementedError


class CommandList(_PackedList[RobotCommand]):
    """A list of `RobotCommand`. `packed` has `COMMAND_VALUE_COUNT` consecutive values for each."""

    # The results of the three methods for `packed`. A kernel computes them faster than Python could.
    summary: tuple[Sequence[int], bool, bool]

    def list_ids(self) -> Sequence[int]:
        return [command.id for command in self.data] if self.packed is None else self.summary[0]

    def has_kick(self) -> bool:
        return any(command.kick_speed for command in self.data) if self.packed is None else self.summary[1]

    def is_known_finite(self) -> bool:
        """Return True if all numbers are finite, and False if they are not or may have been modified."""
        return self.packed is not None and self.summary[2]

    def _unpack_values(self, values: Iterator[Any]) -> list[RobotCommand]:
        rows = zip(*[values] * COMMAND_VALUE_COUNT, strict=True)
        return [
            RobotCommand(int(id), forward, left, spin, kick_speed, chip > 0, dribble, discharge > 0)
            for id, forward, left, spin, kick_speed, chip, dribble, discharge in rows
        ]


class FeedbackList(_PackedList[RobotFeedback]):
    """A list of `RobotFeedback`. `packed` has `FEEDBACK_VALUE_COUNT` consecutive values for each."""

    def _unpack_values(self, values: Iterator[Any]) -> list[RobotFeedback]:
        rows = zip(*[values] * FEEDBACK_VALUE_COUNT, strict=True)
        return [
            RobotFeedback(
                int(id),
                received,
                has_ball > 0,
                can_kick > 0,
                get_fault_names(int(fault_bits)) if fault_bits else (),
                {"battery_v": battery_v, "winding_c": winding_c},
            )
            for id, received, has_ball, can_kick, fault_bits, battery_v, winding_c in rows
        ]
