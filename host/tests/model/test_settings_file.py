import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from golazo.model.errors import UserError
from golazo.model.settings import Settings
from golazo.model.settings.file import format_toml, load_settings

CLEAN = 'version = 1\nname = "RobôCIn"\n[motion]\nmax_speed = 2.5\n'


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("settings") / "venue.toml"

    def write_and_load(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(path)

    return write_and_load


def test_what_the_file_leaves_out_keeps_its_default(load):
    settings = load(CLEAN)
    assert (settings.name, settings.motion.max_speed) == ("RobôCIn", 2.5)
    assert settings.network == Settings().network
    assert load("") == load_settings(None) == Settings()


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("max_speed", "Max-Speed").replace("motion", "MOTION"),
        CLEAN.replace("[motion]\n", "motion.").replace("version = 1\n", ""),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(load, typed):
    assert load(typed) == load(CLEAN)


def test_the_printed_file_reads_back_and_so_does_each_key_in_it(load):
    assert load(format_toml(load(CLEAN))) == load(CLEAN)
    assert load(re.sub(r"^# ([\w.]+ = )", r"\1", format_toml(Settings()), flags=re.MULTILINE)) == Settings()


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ("[motion]\nmax_sped = 2", "motion.max_sped.*did you mean motion.max_speed"),
        ("[robot]\nwheel_diameter = 0.06", "did you mean .*robot.wheel_radius"),
        ("[robot]\nbattery_voltage = 24", "did you mean robot.battery_cells"),
        ("[moton]\nmax_speed = 2", "moton.*did you mean motion"),
        ("[robot]\nmax_speed = 2", "did you mean motion.max_speed"),
        ("[motion]\nmax_speed = 3000", "motion.max_speed = 3000.*m/s"),
        ("[motion]\nmax_speed = true", "motion.max_speed = true"),
        ("[motion]\nmax_speed = nan", "motion.max_speed"),
        ("[motion]\nmax_speed = 2,5", "line 2.*max_speed = 2,5"),
        ("[motion]\nmax_speed = 2\nMAX_SPEED = 3", "twice"),
        ("[motion]\nversion = 1", "at the top"),
        ("motion = 3", r"write \[motion\]"),
        ('[network]\nvision = "224.5.23.2"', "network.vision.*HOST:PORT"),
        ("version = 2", "version = 2"),
        ("name = " + "[" * 5000, "nested"),
        ("#" * 100_000, "too large"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_a_mistake_names_the_file_and_the_key(load, content, told):
    with pytest.raises(UserError, match=rf"venue\.toml: .*{told}"):
        load(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"absent\.toml"):
        load_settings(tmp_path / "absent.toml")


@given(st.integers(0, len(CLEAN)), st.text("[]{}=.,#'\"\\ \n\0-e1é", max_size=6))
def test_any_slip_of_the_keyboard_gives_settings_or_one_line(load, at, slip):
    try:
        outcome = load(CLEAN[:at] + slip + CLEAN[at:])
    except UserError as error:
        outcome = str(error)
    assert isinstance(outcome, Settings) or ("venue.toml" in outcome and "\n" not in outcome)


def test_pasted_spaces_and_accents_give_the_name_that_was_meant(tmp_path):
    (path := tmp_path / "pasted.toml").write_text('name\xa0=\xa0"Leo\u0303es\xa0FC"', "utf-8")
    assert load_settings(path).name == "Le\xf5es FC"
