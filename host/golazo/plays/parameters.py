"""The typed parameters that a play declares, and that the `[plays]` table of the settings sets."""

import difflib
import functools
import json
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple, Self

from pydantic import ConfigDict, ValidationError

from golazo.model.errors import UserError
from golazo.model.settings import Settings
from golazo.model.settings.section import Section

type ParameterValue = bool | int | float | str


class PlayParameters(Section):
    """The base class of a play's nested class `Parameters`: pydantic fields, each with a default.

    A field is a float, int, bool or `Literal`. The table `[plays.give_and_go]` sets those of `GiveAndGo`.
    """

    model_config = ConfigDict(validate_default=True)

    @classmethod
    def get_table_name(cls) -> str:
        """Return the name of the table in `[plays]`: that of the enclosing class, in snake case."""
        play_name = cls.__qualname__.split(".")[-2:][0]
        return re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", play_name).lower()

    @classmethod
    def load(cls, settings: Settings) -> Self:
        """Read the parameters. The result is cached, so a play can call this in every frame.

        Args:
            settings: The team's settings, such as `situation.settings`.

        Returns:
            The defaults, overridden by the play's table.

        Raises:
            UserError: If the table has an unknown key or an invalid value.
        """
        parameters = _parse_table(cls, json.dumps(settings.plays.get(cls.get_table_name(), {})))
        assert isinstance(parameters, cls)
        return parameters


class ParameterSpec(NamedTuple):
    """One parameter of a play, as a parameter search needs it."""

    key: str  # in the settings, such as "plays.give_and_go.run_length"
    value_type: type
    default: ParameterValue
    minimum: float | None
    maximum: float | None
    choices: tuple[ParameterValue, ...]  # of a bool or a `Literal`; otherwise empty
    description: str


def describe_parameters(declaration: type[PlayParameters]) -> list[ParameterSpec]:
    """Return a specification of each field of `declaration`."""
    return describe_fields(declaration, f"plays.{declaration.get_table_name()}")


def describe_fields(section: type[Section], table_key: str) -> list[ParameterSpec]:
    """Return a specification of each scalar field of `section`, which is the table `table_key`."""
    specs = []
    for name, schema in section.model_json_schema()["properties"].items():
        if isinstance(default := getattr(section(), name), bool | int | float | str):
            specs.append(
                ParameterSpec(
                    f"{table_key}.{name}",
                    type(default),
                    default,
                    schema.get("minimum", schema.get("exclusiveMinimum")),
                    schema.get("maximum", schema.get("exclusiveMaximum")),
                    (False, True) if isinstance(default, bool) else tuple(schema.get("enum", ())),
                    schema.get("description", ""),
                )
            )
    return specs


def validate_tables(declarations: Collection[type[PlayParameters]], settings: Settings) -> None:
    """Raise `UserError` if `settings.plays` is invalid for `declarations`.

    A strategy without parameters accepts any table, so that it can share a settings file.
    """
    table_names = [declaration.get_table_name() for declaration in declarations]
    for name in settings.plays:
        if declarations and name not in table_names:
            raise UserError(
                f"[plays.{name}] names no play with parameters: {_suggest_name(name, table_names)}"
            )
    for declaration in declarations:
        declaration.load(settings)


@functools.lru_cache(maxsize=64)
def _parse_table(declaration: type[PlayParameters], table_json: str) -> PlayParameters:
    try:
        return declaration.model_validate_json(table_json, strict=True)
    except ValidationError as error:
        detail = error.errors()[0]
        key = ".".join(map(str, ("plays", declaration.get_table_name(), *detail["loc"])))
        if detail["type"] == "extra_forbidden":
            remedy = _suggest_name(str(detail["loc"][0]), declaration.model_fields)
            raise UserError(f"there is no setting {key}: {remedy}") from error
        if detail["type"] == "missing":
            raise UserError(f"{key} has no default: give the field one in the play's Parameters") from error
        rule = re.sub(r"^(Value error,|Input|String) ", "", detail["msg"])
        raise UserError(f"{key} = {json.dumps(detail['input'], default=str)} {rule}") from error


def _suggest_name(name: str, valid_names: Iterable[str]) -> str:
    similar = difflib.get_close_matches(name, valid_names := list(valid_names), n=1)
    return f"did you mean {similar[0]}?" if similar else f"expected {' or '.join(valid_names)}"
