"""Reads `Settings` from TOML with precise error messages, and writes them as commented TOML."""

import difflib
import json
import re
import tomllib
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from golazo.model.errors import UserError
from golazo.model.settings import Settings
from golazo.model.settings.section import Section

VERSION = 1
MAX_FILE_LENGTH = 2**16  # characters; a file with every key has about 8,000
_MAX_QUOTE_LENGTH = 60  # characters of the user's text in a message
_MIN_KEY_SIMILARITY = 0.7  # for a suggestion from another table
_TYPO_SIMILARITY = 0.8
_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


def load_settings(path: Path | str | None) -> Settings:
    """Return the default settings, overridden by the file at `path`. Raises `UserError` if it is invalid."""
    if path is None:
        return Settings()
    try:
        tables = _normalize_keys(_read_toml(Path(path)))
        version = tables.pop("version", VERSION)
        if version != VERSION or isinstance(version, bool):
            raise UserError(
                f"version = {_quote_value(version)} is unknown: this release reads version = {VERSION}"
            )
        # As JSON and strictly, so that `true` is not taken for 1 m/s, while a list still fills a tuple.
        return Settings.model_validate_json(json.dumps(tables, default=str), strict=True)
    except ValidationError as error:
        first, *others = error.errors()
        more = f" (and {len(others)} more after that)" if others else ""
        raise UserError(f"{path}: {_format_error(first)}{more}") from error
    except RecursionError as error:
        raise UserError(f"{path}: nested too deeply: a setting is a key in a [table]") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def format_toml(settings: Settings) -> str:
    """Return every key with its description. Defaults are commented out, so that they follow new releases."""
    head = ["# Golazo's settings. To change one, remove the # before its key.", f"version = {VERSION}"]
    defaults = Settings().model_copy(update={"motion": Settings(robot=settings.robot).motion})
    return "\n".join([*head, *_format_lines(settings, defaults, "")]) + "\n"


def read_settings_text(path: Path | None) -> str:
    """Return the text of the settings file at `path`, or an empty string if `path` is None."""
    if path is None:
        return ""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_LENGTH + 1)
    except OSError as error:
        raise UserError(f"{error.strerror}. `golazo settings --out FILE` writes a settings file") from error
    except UnicodeDecodeError as error:
        raise UserError("not UTF-8 text: save it as UTF-8") from error
    if len(text) > MAX_FILE_LENGTH:
        raise UserError(f"over {MAX_FILE_LENGTH // 1024} KiB, too large for settings: check the path")
    # Pasted text can contain no-break spaces and decomposed accents.
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def normalize_key(key: str) -> str:
    """Return `key` in lower case, with underscores instead of hyphens and spaces."""
    return re.sub(r"[- ]", "_", key.lower())


def _read_toml(path: Path) -> dict[str, Any]:
    text = read_settings_text(path)
    try:
        return tomllib.loads(text)
    except ValueError as error:
        line_match = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(line_match[1]) - 1] if line_match else text.rstrip().rpartition("\n")[2]
        remedy = 'write each key once, as key = 1.5, key = true or key = "text"'
        raise UserError(f"{error}, in {_quote_value(line.strip())}: {remedy}") from error


def _normalize_keys(table: dict[str, Any]) -> dict[str, Any]:
    """Return `table` with `normalize_key` applied at every level."""
    normalized: dict[str, Any] = {}
    for key, value in table.items():
        name = normalize_key(key)
        if name in normalized:
            raise UserError(f"{_quote_value(key)} appears twice with different spellings: remove one")
        normalized[name] = _normalize_keys(value) if isinstance(value, dict) else value
    return normalized


def _format_error(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    shared_key = re.sub(r"^robot\.by_id\.\d+\.", "robot.", key)
    fields = dict(_iterate_keys(Settings(), ""))
    if error["type"] == "extra_forbidden":
        if shared_key in fields:
            return f"{key} cannot differ by id: set {shared_key} for the whole team"
        return f"there is no setting {_quote_value(key)}: {_suggest_key(shared_key)}"
    if error["type"] in ("model_type", "dict_type"):
        return f"{key} is a table: write [{key}] on a line of its own, and its keys below"
    if error["loc"][-1:] == ("[key]",) and key.startswith("robot.by_id."):
        return f"{key.removesuffix('.[key]')} is not a robot id: write a table such as [robot.by_id.3]"
    field = fields.get(shared_key) or fields.get(shared_key.rpartition(".")[0])
    rule = re.sub(r"^(Value error,|Input|String) ", "", error["msg"])
    if error["type"] == "value_error" and isinstance(error["input"], dict) and key == "robot":
        return f"{key}.{rule}"  # a conflict between keys, whose message starts with one of them
    return f"{key} = {_quote_value(error['input'])} {rule}" + (
        f" ({_describe_field(field)})" if field else ""
    )


def _suggest_key(key: str) -> str:
    known = [name for name, _ in _iterate_keys(Settings(), "")]
    table, _, leaf = key.rpartition(".")
    if leaf == "version":
        return "version belongs at the top, before the first [table]"
    other_tables = [name for name in known if name.rpartition(".")[2] == leaf]
    siblings = {name.rpartition(".")[2]: name for name in known if name.rpartition(".")[0] == table}
    # Not a typo but another quantity, such as wheel_diameter: the closest spelling would mislead.
    subject = leaf.partition("_")[0] + "_"
    related = [siblings[name] for name in siblings if name.startswith(subject)]
    if (
        related
        and not other_tables
        and not difflib.get_close_matches(leaf, siblings, cutoff=_TYPO_SIMILARITY)
    ):
        return f"did you mean {' or '.join(related)}?"
    similar = [siblings[name] for name in difflib.get_close_matches(leaf, siblings)]
    if (
        suggestions := other_tables
        or similar
        or difflib.get_close_matches(key, known, cutoff=_MIN_KEY_SIMILARITY)
    ):
        return f"did you mean {suggestions[0]}?"
    return "`golazo settings` lists them all"


def _iterate_keys(section: Section, prefix: str) -> Iterator[tuple[str, FieldInfo]]:
    for name, field in type(section).model_fields.items():
        yield prefix + name, field
        if isinstance(value := getattr(section, name), Section):
            yield from _iterate_keys(value, f"{prefix}{name}.")


def _format_lines(section: Section, defaults: Section, prefix: str) -> Iterator[str]:
    fields = type(section).model_fields
    tables = {name: value for name, value in section if isinstance(value, Section)}
    for name, value in section.model_dump(mode="json", exclude=set(tables)).items():
        comment_prefix, description = (
            "# " * (getattr(section, name) == getattr(defaults, name)),
            _describe_field(fields[name]),
        )
        if isinstance(value, dict):
            yield f"# {name}: {description}"
            yield from (comment_prefix + line for line in _format_dotted_keys(name, value))
        else:
            yield f"{comment_prefix}{name} = {_format_literal(value)}  # {description}"
    for name, table in tables.items():
        yield f"\n[{prefix}{name}]"
        yield from _format_lines(table, getattr(defaults, name), f"{prefix}{name}.")


def _format_dotted_keys(key: str, value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for name, entry in value.items():
            yield from _format_dotted_keys(f"{key}.{name}", entry)
    else:
        yield f"{key} = {_format_literal(value)}"


def _describe_field(field: FieldInfo) -> str:
    bounds = [
        f"{words} {getattr(rule, bound):g}"
        for rule in field.metadata
        for bound, words in _BOUNDS.items()
        if hasattr(rule, bound)
    ]
    return "; ".join(filter(None, [field.description, ", ".join(bounds)]))


def _format_literal(value: object) -> str:
    """Format `value` as TOML, whose numbers, booleans, strings and arrays are those of JSON."""
    return json.dumps(value, default=str, ensure_ascii=False)


def _quote_value(value: object) -> str:
    text = _format_literal(value)
    return text if len(text) <= _MAX_QUOTE_LENGTH else text[:_MAX_QUOTE_LENGTH] + "…"
