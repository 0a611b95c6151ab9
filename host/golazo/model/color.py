"""The two team colours."""

from enum import IntEnum


class Color(IntEnum):
    """A team colour. The values are array indices, and differ from the numbers in league packets."""

    BLUE = 0
    YELLOW = 1

    @property
    def opponent(self) -> Color:
        return Color.YELLOW if self is Color.BLUE else Color.BLUE

    @property
    def label(self) -> str:
        return self.name.lower()
