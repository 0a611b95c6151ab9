"""Reads the settings file again for a running team."""

import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from golazo.model.errors import UserError
from golazo.model.settings import Settings
from golazo.model.settings.file import load_settings
from golazo.model.settings.section import Section

_RELOADABLE_TABLES = frozenset({"motion", "strategy", "plays"})


def reload_settings(path: Path, current: Settings) -> Settings:
    """Return the settings at `path`. Raise `UserError` if they are invalid or a change needs a restart."""
    try:
        settings = load_settings(path)
    except UserError as error:
        cause = error.__cause__
        if isinstance(cause, ValidationError) and (line := _find_line(path, cause.errors()[0]["loc"])):
            raise UserError(f"{path}, line {line}{str(error).removeprefix(str(path))}") from error
        raise
    changed_keys = _iterate_changed_keys(current, settings)
    if keys := [key for key in changed_keys if key.partition(".")[0] not in _RELOADABLE_TABLES]:
        raise UserError(f"{path}: changing {', '.join(keys)} needs a restart: restart, or undo that change")
    return settings


def _iterate_changed_keys(previous: Section, current: Section) -> Iterator[str]:
    for name, value in current:
        if isinstance(value, Section):
            yield from (f"{name}.{key}" for key in _iterate_changed_keys(getattr(previous, name), value))
        elif value != getattr(previous, name):
            yield name


def _find_line(path: Path, location: Sequence[str | int]) -> int | None:
    """Return the number of the line that defines the key at `location`, or None if it is not found."""
    keys = [key for key in location if isinstance(key, str)]
    lines = path.read_text(encoding="utf-8-sig").split("\n")
    for number, line in enumerate(lines, start=1):
        if keys and keys[-1] in line:
            with suppress(tomllib.TOMLDecodeError, KeyError, TypeError):
                table: Any = tomllib.loads("\n".join(lines[:number]))
                for key in keys:
                    table = table[key]
                return number
    return None
