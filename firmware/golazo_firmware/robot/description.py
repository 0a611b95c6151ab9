"""The robot's description and the integers derived from it, as `golazo flash` stores them."""

from golazo_firmware.parameters import decode_record

FILE = "description.txt"
FORMAT_VERSION = 1


class StoredDescription:
    """The description's `text`, and the `constants` of each module in the order that the module defines."""

    def __init__(self, text: str, constants: "dict[str, list[int]]") -> None:
        self.text = text.encode()
        self.constants = constants


# A robot without a valid file reports a fault and does not move, but its tick still needs constants.
REFERENCE = StoredDescription(
    "{}",
    {
        "drive": [-27936, -22810, 22810, 27936, 16129, -22810, -22810, 16129, 2581, 8000, 64000]
        + [-548, -447, 447, 548, 500, -500, -500, 500, 577, 408, 408, 577, 3883, 6664, 1534, 400],
        "wiring": [0, 1, 2, 3, 1, 1, 1, 1, 0, 1, 2, 3, 1, 1, 1, 1, 0],
        "thermal": [464, 828, 3600, 157, 9787, 200, 100, 10_000, 2000],
        "monitor": [2, 50, 2500, 8000, 15_000],
        "battery": [4],
        "kicker": [200, 10_000, 10_000],
    },
)


def decode_description(content: bytes) -> "StoredDescription | None":
    """Return the description in `content`, or None if it is invalid."""
    record = decode_record(content, FORMAT_VERSION)
    return None if record is None else StoredDescription(record["text"], record["constants"])


def load_description() -> "StoredDescription | None":
    try:
        with open(FILE, "rb") as file:
            return decode_description(file.read())
    except OSError:
        return None
