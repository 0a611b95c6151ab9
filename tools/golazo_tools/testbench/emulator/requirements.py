"""Checks, before any board starts, that an image can be emulated."""

from pathlib import Path
from typing import Any

from golazo.model.errors import UserError
from golazo_tools.flash.boards import NUCLEO, BoardDefinition
from golazo_tools.testbench.emulator.image_file import load_image

IMAGE_ARCHITECTURE = "armv7emdp"  # for mpy-cross


def import_unicorn() -> Any:
    try:
        import unicorn
    except ImportError as error:
        raise UserError("running an image requires Unicorn: run pip install 'golazo[emulator]'") from error
    return unicorn


def validate_emulated_board(board: BoardDefinition) -> None:
    if board.base != NUCLEO.base:
        raise UserError(f"{board.name} cannot be emulated: omit the image, or use the board {NUCLEO.name}")


def validate_emulation(image_path: Path, board: BoardDefinition) -> None:
    """Raise UserError unless Unicorn is installed, `board` is a Nucleo and `image_path` is its image."""
    validate_emulated_board(board)
    import_unicorn()
    load_image(image_path)
