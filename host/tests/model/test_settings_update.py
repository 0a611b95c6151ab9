import pytest

from golazo.model.settings import Settings
from golazo.model.settings.file import format_toml, load_settings
from golazo.model.settings.update import update_settings_text

VALUES = {"strategy.support_spacing": 2.5, "plays.mine.side": "right"}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment",
        format_toml(Settings()),
        "[Strategy]\nSupport-Spacing = 1.0 # wide\n[network]",
        "strategy.support_period = 1.0\nplays.mine.depth = 2\nname = 'A'",
        "strategy = { support_period = 1.0 }\nplays = { other = { depth = 2 } }",
        "[strategy.support_sectors]\nback = ['mid_left']\n[plays.other]\na = 1\n[network]\n[plays.mine]",
    ],
    ids=["empty", "comment", "template", "spelling", "dotted", "inline", "subtables"],
)
def test_update_changes_only_the_given_values(tmp_path, text):
    old_path, new_path = tmp_path / "old.toml", tmp_path / "new.toml"
    old_path.write_text(text)
    new_path.write_text(new_text := update_settings_text(text, VALUES, "a note"))
    expected = load_settings(old_path).model_dump()
    expected["strategy"]["support_spacing"] = 2.5
    expected["plays"].setdefault("mine", {})["side"] = "right"
    assert load_settings(new_path).model_dump() == expected
    assert new_text.count("#") == text.count("#") + 1
