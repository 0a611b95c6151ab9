"""A failure of one step of the team, and its location in the source code."""

import functools
import sysconfig
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_STDLIB_DIRECTORY = Path(sysconfig.get_path("stdlib"))
_LIBRARY_DIRECTORY_NAMES = frozenset({"site-packages", "dist-packages"})
_MAX_CAUSE_LENGTH = 200  # characters; an exception's message can hold a whole data structure


class SourceLocation(NamedTuple):
    filename: str
    line: int

    def __str__(self) -> str:
        return f"{Path(self.filename).name}, line {self.line}"


class StrategyFault(NamedTuple):
    cause: str
    location: SourceLocation | None = None

    def __str__(self) -> str:
        return f"{self.location}: {self.cause}" if self.location else self.cause


@functools.cache
def is_user_file(filename: str) -> bool:
    """Return whether `filename` is outside Golazo, the standard library and the installed libraries."""
    path = Path(filename)
    return not (
        filename.startswith("<")
        or path.suffix in (".pyx", ".pxd", ".pxi")  # Cython frames have paths relative to their build
        or path.is_relative_to(_PACKAGE_DIRECTORY)
        or path.is_relative_to(_STDLIB_DIRECTORY)
        or _LIBRARY_DIRECTORY_NAMES.intersection(path.parts)
    )


def select_location(stack: Sequence[SourceLocation]) -> SourceLocation | None:
    """Return the first entry of `stack` (innermost first) in user code, or else the first in Golazo."""
    in_package = (entry for entry in stack if Path(entry.filename).is_relative_to(_PACKAGE_DIRECTORY))
    return next((entry for entry in stack if is_user_file(entry.filename)), None) or next(in_package, None)


def describe_exception(error: BaseException) -> StrategyFault:
    """Return the type and message of `error` as one printable line, and the location that raised it."""
    frames = traceback.walk_tb(error.__traceback__)
    stack = [SourceLocation(frame.f_code.co_filename, line) for frame, line in frames]
    try:
        message = " ".join(str(error).split())
    except Exception:  # a user-defined __str__ failed
        message = ""
    cause = f"{type(error).__name__}: {message}".removesuffix(": ")[:_MAX_CAUSE_LENGTH]
    return StrategyFault("".join(filter(str.isprintable, cause)), select_location(stack[::-1]))
