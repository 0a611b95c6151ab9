from typing import Literal

import pytest
from pydantic import Field

from golazo import Playbook, PlayParameters, Settings, UserError
from golazo.model.settings.file import format_toml, load_settings
from golazo.plays.open_play import OpenPlay
from golazo.plays.parameters import ParameterSpec
from golazo.plays.strategies import load_strategy


class WingRun(OpenPlay):
    class Parameters(PlayParameters):
        depth: float = Field(default=2.0, ge=1, le=4, description="m")
        side: Literal["left", "right"] = "left"
        chips: bool = False


@pytest.fixture
def parse_settings(tmp_path):
    def parse_text(text):
        (tmp_path / "team.toml").write_text(text)
        return load_settings(tmp_path / "team.toml")

    return parse_text


def test_settings_file_overrides_defaults_and_round_trips(parse_settings):
    settings = parse_settings("[plays.wing_run]\ndepth = 3\nchips = true")
    assert WingRun.Parameters.load(settings) == WingRun.Parameters(depth=3.0, side="left", chips=True)
    assert WingRun.Parameters.load(Settings()).depth == 2
    assert parse_settings(format_toml(settings)) == settings


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[plays.wing_run]\ndepth = 9", "plays.wing_run.depth = 9 should be less than or equal to 4"),
        ("[plays.wing_run]\ndepth = true", "plays.wing_run.depth = true should be a valid number"),
        ("[plays.wing_run]\ndepth = nan", "should be a finite number"),
        ('[plays.wing_run]\nside = "up"', "should be 'left' or 'right'"),
        ("[plays.wing_run]\ndept = 2", "there is no setting plays.wing_run.dept: did you mean depth?"),
        ("[plays.wingrun]\ndepth = 2", "did you mean wing_run?"),
        ("[plays]\ndepth = 2", "plays.depth is a table"),
    ],
)
def test_invalid_table_gets_one_line(parse_settings, text, expected):
    with pytest.raises(UserError) as error:
        Playbook([WingRun]).validate_settings(parse_settings(text))
    assert expected in str(error.value)
    assert "\n" not in str(error.value)


def test_parameters_are_validated_when_the_strategy_is_loaded():
    with pytest.raises(UserError, match="depth = 0 should be greater"):
        load_strategy(f"{__file__}:WingRun", Settings(plays={"wing_run": {"depth": 0}}))


def test_parameters_can_be_enumerated():
    assert Playbook([WingRun, OpenPlay]).list_parameters() == [
        ParameterSpec("plays.wing_run.depth", float, 2.0, 1, 4, (), "m"),
        ParameterSpec("plays.wing_run.side", str, "left", None, None, ("left", "right"), ""),
        ParameterSpec("plays.wing_run.chips", bool, False, None, None, (False, True), ""),
    ]
