"""Builds the firmware image: the files for a board, compiled for its MicroPython."""

import ast
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import mpy_cross

import golazo_firmware
import golazo_protocol
from golazo.model.errors import UserError
from golazo_tools.flash import viper
from golazo_tools.flash.boards import NUCLEO, SUPPORTED_BOARDS, BoardDefinition
from golazo_tools.flash.boards import BoardRole as BoardRole

MAIN = "main.py"
PACKAGES = {package.__name__: Path(package.__path__[0]) for package in (golazo_firmware, golazo_protocol)}
BOARD_FILE_MARKER = "# Board file: "  # in boot.py, which an interrupted flash does not remove

# main.py shares its globals with boot.py. `board` is global, so that its timer outlives `run`.
_MAIN_TEMPLATE = '''"""Flashed as main.py."""

from {module} import {class_name}
from golazo_firmware.{role}.program import run

watchdog_feeder.deinit()
board = {class_name}()
run(board)
'''
_ARCHITECTURES = {2: "x64", 6: "armv7em", 7: "armv7emsp", 8: "armv7emdp"}


def get_architecture(mpy: int) -> str | None:
    """Return the architecture in `mpy` (`sys.implementation._mpy`), or None if it is unsupported."""
    return _ARCHITECTURES.get(mpy >> 10 & 15)


@cache
def can_compile_for(mpy: int) -> bool:
    """Return True if the installed mpy-cross emits the format in `mpy` (`sys.implementation._mpy`)."""
    version_text, _ = mpy_cross.run("--version", stdout=subprocess.PIPE, text=True).communicate()
    return bool(version_text.strip().endswith(f"mpy v{mpy & 0xFF}.{mpy >> 8 & 3}"))


def build_image(
    role: BoardRole, architecture: str | None, board: BoardDefinition = NUCLEO
) -> dict[str, bytes]:
    """Return the content of each firmware file for `role` on `board`, by its path on the board."""
    boot_source = _read_source(board.boot_module, board)
    if board.name not in SUPPORTED_BOARDS:
        boot_source += f"{BOARD_FILE_MARKER}{board.name!r}\n"
    files = {"boot.py": boot_source.encode(), MAIN: _generate_main(role, board).encode()}
    for module in list_modules(role, board):
        # MicroPython needs no __init__.py, and each would occupy a block.
        if get_source_path(module).name != "__init__.py":
            files[module.replace(".", "/") + ".mpy"] = compile_source(
                module, _read_source(module, board), architecture
            )
    return files


def list_modules(role: BoardRole, board: BoardDefinition = NUCLEO) -> list[str]:
    """Return the Golazo modules that the main.py of `role` on `board` imports, directly or transitively."""
    modules: set[str] = set()
    pending = _find_imports(MAIN, _generate_main(role, board), board)
    while pending:
        module = pending.pop()
        modules.add(module)
        pending |= _find_imports(str(get_source_path(module)), _read_source(module, board), board) - modules
    return sorted(modules)


def get_source_path(module: str) -> Path:
    package, *rest = module.split(".")
    path = PACKAGES[package].joinpath(*rest)
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def compile_source(module: str, text: str, architecture: str | None) -> bytes:
    """Return the .mpy file for the source `text`. With an `architecture`, it contains native code."""
    native_options = [f"-march={architecture}"] if architecture else []
    if architecture:
        text = viper.rewrite_source(text, 64 if architecture == "x64" else 32)
    name = module.rpartition(".")[2] + ".py"
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, name).write_text(text, "utf-8")
        process = mpy_cross.run(
            *native_options, "-o", "out.mpy", name, cwd=directory, stderr=subprocess.PIPE, text=True
        )
        _, errors = process.communicate()
        if process.returncode:
            raise UserError(f"mpy-cross cannot compile {module}: {errors.partition('File')[2] or errors}")
        return Path(directory, "out.mpy").read_bytes()


def _generate_main(role: BoardRole, board: BoardDefinition) -> str:
    if role not in board.classes:
        class_name = role.value.title().replace("_", "")
        raise UserError(f"{board.name} has no class for the role {role.value}: define the class {class_name}")
    module, class_name = board.classes[role]
    return _MAIN_TEMPLATE.format(module=module, class_name=class_name, role=role.value)


def _read_source(module: str, board: BoardDefinition) -> str:
    return board.sources.get(module) or get_source_path(module).read_text("utf-8")


def _find_imports(path: str, source: str, board: BoardDefinition) -> set[str]:
    """Return the top-level Golazo imports of `source`. Those under TYPE_CHECKING never execute."""
    try:
        statements = ast.parse(source, path).body
    except SyntaxError as error:
        raise UserError(f"{path} has a syntax error on line {error.lineno}") from error
    names = set()
    for statement in statements:
        if isinstance(statement, ast.Import):
            names |= {alias.name for alias in statement.names}
        elif isinstance(statement, ast.ImportFrom) and statement.module:
            names |= {statement.module, *(f"{statement.module}.{alias.name}" for alias in statement.names)}
    return {
        name
        for name in names
        if name.partition(".")[0] in PACKAGES and (name in board.sources or get_source_path(name).exists())
    }
