"""The supported boards, and the definition from which a board's image and its virtual board are built."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from types import ModuleType

from golazo_firmware.boards import pins as nucleo_pins
from golazo_firmware.boards import teensy_pins
from golazo_tools.flash import pin_rules
from golazo_tools.flash.pin_rules import PinMap

PORTABLE_BOOT_MODULE = "golazo_firmware.boards.portable_boot"


class BoardRole(Enum):
    ROBOT = "robot"
    BASE_STATION = "base_station"


@dataclass(frozen=True)
class BoardDefinition:
    """A supported board, or the content of a board file."""

    name: str  # a supported board's name, or a board file's name
    base: str | None  # the supported board that it is or extends
    machine: str  # a substring of `sys.implementation._machine` on that chip
    install_instructions: str  # for MicroPython
    boot_module: str
    classes: Mapping[BoardRole, tuple[str, str]]  # the module and the name of each role's class
    pins: PinMap
    sources: Mapping[str, str]  # the text of each module that is not read from the firmware package


@dataclass(frozen=True)
class SupportedBoard:
    definition: BoardDefinition
    pins_module: str
    validate_pins: Callable[[PinMap], None]


def _read_pin_map(module: ModuleType) -> PinMap:
    return {name: value for name, value in vars(module).items() if name.isupper()}


NUCLEO = BoardDefinition(
    name="nucleo_f767zi",
    base="nucleo_f767zi",
    machine="NUCLEO-F767ZI",
    install_instructions=(
        "download the .hex file from https://micropython.org/download/NUCLEO_F767ZI/, install it through the"
        " ST-Link's port with `st-flash --format ihex write FILE.hex`, then flash through the board's own USB"
        " port (CN13)"
    ),
    boot_module="golazo_firmware.boards.nucleo_boot",
    classes={
        BoardRole.ROBOT: ("golazo_firmware.boards.nucleo_robot", "NucleoRobot"),
        BoardRole.BASE_STATION: ("golazo_firmware.boards.nucleo", "Nucleo"),
    },
    pins=_read_pin_map(nucleo_pins),
    sources={},
)
TEENSY = BoardDefinition(
    name="teensy41",
    base="teensy41",
    machine="Teensy 4.1",
    install_instructions=(
        "download the .hex file from https://micropython.org/download/TEENSY41/, press the board's button,"
        " and install it with `teensy_loader_cli --mcu=TEENSY41 -w FILE.hex`"
    ),
    boot_module=PORTABLE_BOOT_MODULE,
    classes={
        BoardRole.ROBOT: ("golazo_firmware.boards.teensy_robot", "TeensyRobot"),
        BoardRole.BASE_STATION: ("golazo_firmware.boards.teensy", "Teensy"),
    },
    pins=_read_pin_map(teensy_pins),
    sources={},
)
SUPPORTED_BOARDS = {
    NUCLEO.name: SupportedBoard(NUCLEO, nucleo_pins.__name__, pin_rules.validate_nucleo_pins),
    TEENSY.name: SupportedBoard(TEENSY, teensy_pins.__name__, pin_rules.validate_teensy_pins),
}
