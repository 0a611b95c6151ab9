"""Validation of board files, and the images that they give."""

import pytest

from golazo.model.errors import UserError
from golazo_tools.flash import image
from golazo_tools.flash.board_file import load_board
from golazo_tools.flash.boards import SUPPORTED_BOARDS, TEENSY, BoardRole
from golazo_tools.testbench.bench import Bench

ON_TEENSY, ON_NUCLEO = 'BASE = "teensy41"\n', 'BASE = "nucleo_f767zi"\n'
SUBCLASS = (
    ON_TEENSY + "from golazo_firmware.boards.teensy_robot import TeensyRobot\nclass Robot(TeensyRobot):\n"
)
OTHER_CHIP = """
from golazo_firmware.boards.teensy import Teensy
MACHINE = "Teensy 4.0"
class BaseStation(Teensy):
    pass
"""


@pytest.fixture
def load_source(tmp_path):
    def load(source):
        (tmp_path / "our_board.py").write_text(source)
        return load_board(tmp_path / "our_board.py")

    return load


@pytest.mark.parametrize("name", SUPPORTED_BOARDS)
def test_default_pin_maps_are_valid(load_source, name):
    assert load_source(f"BASE = {name!r}").pins == load_board(name).pins


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "no board is defined: set BASE"),
        ("BASE = 'teensy'", "BASE = 'teensy' is unknown"),
        ("BASE = (", "syntax error on line 1"),
        (ON_TEENSY + "KICK_COILS = 'D14'", "KICK_COILS is not in the pin map.*expected KICK_COIL"),
        (ON_TEENSY + "CHARGE = 17", "CHARGE = 17 is invalid: expected a literal such as 'D20'"),
        (ON_TEENSY + "MOTOR_RUN = ('D34', 'D35')", "MOTOR_RUN .* is invalid"),
        (ON_TEENSY + "if True:\n CHARGE = 'D17'", "CHARGE on line 3 has no effect"),
        (ON_TEENSY + "CHARGE, HOLD_CHARGE = 'D21', 'D20'", "on line 2 has no effect"),
        (ON_TEENSY + "CHARGE = 'PF13'", "no pin 'PF13'"),
        (ON_TEENSY + "CHARGE = 'D21'", "D21 is used by both CHARGE and HOLD_CHARGE"),
        (ON_TEENSY + "CHARGE = 'D13'", "D13 is used by both SPI bus 0 and CHARGE"),
        (ON_TEENSY + "CHARGE = 'D28'", "D28 is used by both the watchdog supervisor"),
        (ON_TEENSY + "KICK_COIL = 'D17'", "D17 is not on the timer that ends a kick pulse: use one of D19"),
        (ON_TEENSY + "DRIBBLER_PWM = 'D17'", "D17 is not an available PWM output"),
        (ON_TEENSY + "BATTERY_SENSE = 'D30'", "D30 is not an analog input"),
        (ON_TEENSY + "CAPACITOR_FULL_SCALE_V = 200", "expected 250 to 1000"),
        (ON_TEENSY + f"ENCODERS = {(('D17', 'D3'), *TEENSY.pins['ENCODERS'][1:])}", "not an encoder input"),
        (ON_TEENSY + f"ENCODERS = {(('D37', 'D3'), *TEENSY.pins['ENCODERS'][1:])}", "XBAR input 17 is used"),
        (ON_NUCLEO + "KICK_COIL = 'PG0'", "PG0 is not on channel 1 of timer 9: use one of PA2, PE5"),
        (ON_NUCLEO + "DRIBBLER_PWM = (1, 3, 'PE13')", r"timer 1 is used by both ENCODERS\[0\]"),
        (ON_NUCLEO + "DRIBBLER_PWM = (13, 2, 'PF8')", "2 is not a channel of timer 13"),
        (ON_NUCLEO + "CHARGE = 'PA12'", "used by both USB and CHARGE"),
        (ON_NUCLEO + "RADIO_SPI = 1", "1 is not an available SPI bus"),
        (ON_TEENSY + "from golazo_firmware.boards.tensy import Teensy", "tensy does not exist"),
        (ON_TEENSY + "class OurRobot: pass", "OurRobot is never used"),
        ("MACHINE = 'RP2350'\nclass Robot:\n def doze(self): pass", "Robot lacks radio, .*fire"),
        (SUBCLASS + " def fire(self, chip): pass", r"expected \(self, chip, microseconds\)"),
        (SUBCLASS + " def fire(self, chip, us): self.sleep_us(us)", "in software on line 4"),
        (
            SUBCLASS + " def fire(s, chip, us): s.arm()\n def arm(s): s.t.init(callback=0)",
            "in software on line 5",
        ),
    ],
    ids=lambda value: value[-30:],
)
def test_an_invalid_board_file_is_refused_in_one_line(load_source, source, message):
    with pytest.raises(UserError, match=rf"^\S*our_board\.py: .*{message}.*$"):
        load_source(source)


def test_an_unknown_name_lists_the_supported_boards():
    with pytest.raises(UserError, match="nucleo_f767zi, teensy41, or a board file"):
        load_board("teensy")


def test_a_file_for_another_chip_gives_an_image_for_its_roles_only(load_source):
    board = load_source(OTHER_CHIP)
    files = image.build_image(BoardRole.BASE_STATION, "armv7emdp", board)
    assert b"team_board import BaseStation" in files["main.py"]
    assert "golazo_firmware/boards/team_board.mpy" in files
    with pytest.raises(UserError, match="define the class Robot"):
        image.build_image(BoardRole.ROBOT, "armv7emdp", board)
    with pytest.raises(UserError, match="no virtual board models"):
        Bench(board=board)


def test_the_teensy_image_compiles_for_its_processor_without_nucleo_modules():
    files = image.build_image(BoardRole.ROBOT, "armv7emdp", TEENSY)
    assert files["golazo_firmware/boards/teensy_robot.mpy"][2] >> 2 & 15 == 8  # the header's architecture
    assert not any("nucleo" in path for path in files)


def test_settings_command_rejects_an_unknown_board(tmp_path, run_golazo):
    (tmp_path / "team.toml").write_text('[robot.by_id.3]\nboard = "Teensy 4.1"\n')
    status, output = run_golazo("settings", tmp_path / "team.toml")
    assert (status, output.count("\n")) == (2, 1)
    assert "robot.board" in output
    assert "expected nucleo_f767zi, teensy41" in output
