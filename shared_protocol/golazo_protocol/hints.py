"""Annotations for the MicroPython compiler. They have no effect when either interpreter runs the source."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable
    from typing import TypeAlias, TypeVar

    Function = TypeVar("Function", bound=Callable[..., object])
    Packet: TypeAlias = bytes | bytearray
    Buffer: TypeAlias = bytearray
    Shorts: TypeAlias = "array[int]"  # of type 'h'


def const(value: int) -> int:
    """Return `value`. The MicroPython compiler inlines it at each use in the same file."""
    return value


def machine_code(function: "Function") -> "Function":
    """Mark `function` for compilation with viper, which is several times as fast as bytecode.

    Every value in it except its parameters must be an integer. Parameters of the types above, and
    "array[int]" (type code 'i' only), are indexed without a bounds check. It cannot use `not`.

    Args:
        function: The function that `golazo flash` compiles to machine code.

    Returns:
        `function`, unchanged.
    """
    return function
