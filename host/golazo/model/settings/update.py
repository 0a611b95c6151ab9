"""Changes values in the text of a settings file, and keeps its other keys, comments and layout."""

from collections.abc import Mapping
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from golazo.model.errors import UserError
from golazo.model.settings.file import VERSION, normalize_key


def update_settings_text(text: str, values: Mapping[str, object], comment: str = "") -> str:
    """Return `text` with `values`, whose keys are dotted. `comment` becomes its first line."""
    try:
        document = tomlkit.parse(text.removesuffix("\n") + "\n" if text.strip() else f"version = {VERSION}\n")
        for key, value in values.items():
            *table_names, name = key.split(".")
            table: Any = document
            for table_name in table_names:
                if (spelling := _find_spelling(table, table_name)) not in table:
                    table[spelling] = (
                        tomlkit.inline_table() if isinstance(table, InlineTable) else tomlkit.table()
                    )
                table = table[spelling]
            table[_find_spelling(table, name)] = value
    except TOMLKitError as error:
        raise UserError(
            f"cannot update the settings: {error}. Write them with a [header] per table"
        ) from error
    return (f"# {comment}\n" if comment else "") + tomlkit.dumps(document)


def _find_spelling(table: Mapping[str, object], name: str) -> str:
    """Return the key of `table` that `load_settings` reads as `name`, or else `name`."""
    return next((key for key in table if normalize_key(key) == name), name)
