"""Executing a user's Python file, which may import the modules in its directory."""

import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from golazo.model.errors import UserError


@dataclass(frozen=True)
class StrategyFile:
    objects: dict[str, Any]
    sources: list[Path]  # the file, then the modules that it imported from its directory


def execute_strategy_file(path: Path) -> StrategyFile:
    """Execute the file at `path`, and return its global objects and source paths.

    Sibling modules are imported anew and then removed from `sys.modules`, since two directories may each have
    a module of the same name.
    """
    if not path.is_file():
        raise UserError(f"strategy file {path} does not exist: expected a Python file, as file.py:object")
    directory, previous_modules, search_path = path.absolute().parent, set(sys.modules), sys.path[:]
    sys.path.append(str(directory))  # last, so that a sibling module cannot shadow a library
    # Cached bytecode would hide an edit that keeps a module's size within the same second.
    dont_write_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with convert_to_user_error(path), redirect_stdout(sys.stderr):
            objects = runpy.run_path(str(path))
    finally:
        sibling_names = [
            name
            for name in sorted(set(sys.modules) - previous_modules)
            if _is_sibling_module(name, directory)
        ]
        siblings = [sys.modules.pop(name) for name in sibling_names]
        sys.path[:], sys.dont_write_bytecode = search_path, dont_write_bytecode
        sys.path_importer_cache.pop(str(directory), None)
    return StrategyFile(
        objects, [path.absolute(), *(Path(module.__file__) for module in siblings if module.__file__)]
    )


@contextmanager
def convert_to_user_error(path: Path) -> Iterator[None]:
    """Convert an exception to a one-line `UserError` that names the innermost line of user code."""
    try:
        yield
    except SyntaxError as error:
        location = f"{error.filename or path}, line {error.lineno or 1}"
        raise UserError(f"{location}: {type(error).__name__}: {error.msg}. Fix that line") from error
    except (Exception, SystemExit) as error:
        location, directory = str(path), path.absolute().parent
        for frame, line in traceback.walk_tb(error.__traceback__):
            source, module_name = Path(frame.f_code.co_filename), frame.f_globals.get("__name__", "")
            if source == path or _is_imported_from(directory, source, module_name):
                location = f"{source}, line {line}"
        raise UserError(f"{location}: {type(error).__name__}: {error}. Fix the strategy file") from error


def _is_sibling_module(name: str, directory: Path) -> bool:
    spec = getattr(sys.modules[name], "__spec__", None)
    locations = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
    return any(_is_imported_from(directory, Path(location), name) for location in locations)


def _is_imported_from(directory: Path, source: Path, module_name: str) -> bool:
    """Return whether the module was imported through `directory`, unlike one in a `.venv` inside it."""
    top_level_name = module_name.partition(".")[0]
    return source == directory / f"{top_level_name}.py" or (
        bool(top_level_name) and source.is_relative_to(directory / top_level_name)
    )
