import numpy as np
import pytest

from golazo.model.errors import UserError
from golazo.model.settings import Settings
from golazo.model.settings.file import format_toml, load_settings
from golazo.model.settings.robot import REFERENCE_DESCRIPTION
from golazo.model.settings.stored_description import decode_description, encode_description


@pytest.fixture
def load(tmp_path):
    def write_and_load(text):
        (tmp_path / "robot.toml").write_text(text, "utf-8")
        return load_settings(tmp_path / "robot.toml")

    return write_and_load


def test_wheel_speeds_follow_the_geometry():
    geometry = REFERENCE_DESCRIPTION.geometry
    assert geometry.to_wheels[:, 0] == pytest.approx([-27.94, -22.81, 22.81, 27.94], abs=0.01)
    assert geometry.to_body @ geometry.to_wheels == pytest.approx(np.eye(3))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("wheel_radius = 31", r"wheel_radius = 31 .*m; at least 0.015, at most 0.06"),
        ("wheel_angles_deg = [90, 90, -90, -90]", r"wheel_angles_deg .*cannot drive and steer.*20 to 170"),
        ("wheel_angles_deg = [1.05, 2.36, -2.36, -1.05]", r"wheel_angles_deg .*degrees"),
        ("wheel_angles_deg = [60, 180, -60]", r"wheel_angles_deg .*4 angles"),
        (
            "wheel_angles_deg = [60, -60, 135, -135]",
            r"wheel_angles_deg .*order.*expected \[60.0, 135.0, -135.0, -60.0\]",
        ),
        ("motor_directions = [1, 0, 1, 1]", r"motor_directions .*1 or -1"),
        ("encoder_connectors = [1, 2, 3, 4]", r"encoder_connectors .*0, 1, 2 and 3"),
        ("encoder_counts = 48", r"encoder_counts = 48 .*at least 200"),
        ("gear_ratio = 25", r"gear_ratio = 25 .*expected 0.34 to 14"),
        ("by_id.3.mass = 2500", r"by_id.3.mass = 2500 .*kg.*; at least 0.5, at most 10"),
        ("by_id.3.gear_ratio = 25", r"by_id.3.gear_ratio = 25 "),
        ("by_id.3.has_chipper = false", r"by_id.3.has_chipper cannot differ by id"),
        ("by_id.16.mass = 2", r"by_id.16 is not a robot id"),
        ("by_id.mass = 2", r"by_id.mass is not a robot id"),
    ],
)
def test_impossible_description_is_refused_with_its_key_and_range(load, line, message):
    with pytest.raises(UserError, match=rf"robot\.toml: robot\.{message}"):
        load(f"[robot]\n{line}")


def test_values_by_id_override_the_shared_ones_and_survive_printing(load):
    settings = load("[robot]\ngear_ratio = 3\nmass = 2\n[robot.by_id.4]\ngear_ratio = 1")
    for copy in (
        settings,
        load(format_toml(settings)),
        Settings.model_validate_json(settings.model_dump_json()),
    ):
        assert [(robot.gear_ratio, robot.mass) for robot in copy.robot.list_descriptions()] == [
            (3, 2),
            (1, 2),
        ]


def test_stored_text_is_independent_of_the_spelling_and_the_board(load):
    first = load('[robot]\nboard = "x.py"\nmass = 2\nencoder_counts = 4096.0').robot.get_description()
    assert encode_description(first) == '{"mass":2.0}'
    assert decode_description('{"mass":2.0}').list_differences(first) == []


def test_motion_defaults_follow_the_slowest_robot_unless_they_are_set(load):
    slow = "[robot]\nby_id.2.gear_ratio = 6\nby_id.3.current_limit = 4\n"
    settings = load(slow)
    assert settings.motion.max_speed == pytest.approx(2.19)
    assert settings.motion.acceleration < 1.5
    assert "# max_speed = 2.19" in format_toml(settings)
    explicit = load(slow + "[motion]\nmax_speed = 3.0")
    assert load(format_toml(explicit)).motion.max_speed == 3.0


@pytest.mark.parametrize(
    ("text", "expected_factor"),
    [
        ("", 1.5),
        ("[motion]\nacceleration = 2", 1.0),
        ("[motion]\nacceleration = 2\nsprint_factor = 1.2", 1.2),
        ("[robot]\ncurrent_limit = 4", 1.0),
    ],
)
def test_sprint_does_not_exceed_a_set_limit_or_weak_motors(load, text, expected_factor):
    assert load(text).motion.sprint_factor == expected_factor
    assert load(format_toml(load(text))).motion.sprint_factor == expected_factor
