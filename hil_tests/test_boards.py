"""Board selection, board files and the Teensy 4.1, on virtual boards."""

import pytest

from golazo.model.commands import RobotCommand
from golazo.model.errors import UserError
from golazo.model.settings.robot import RobotSettings
from golazo.radio.connection import Connection
from golazo.radio.transport import open_port
from golazo_protocol import packet, request_codec
from golazo_tools.flash.board_file import load_board
from golazo_tools.flash.boards import NUCLEO, TEENSY
from golazo_tools.flash.install import FlashRequest, flash_board
from golazo_tools.testbench.bench import Bench
from golazo_tools.testbench.board import Fault
from golazo_tools.testbench.robot import ElectronicsDestroyedError

REWIRED_NUCLEO = """
BASE = "nucleo_f767zi"
CHARGE = "PF14"
HOLD_CHARGE = "PG1"
KICK_COIL = "PA2"
"""
REWIRED_TEENSY = """
BASE = "teensy41"
ENCODERS = (("D30", "D31"), ("D4", "D33"), ("D7", "D8"), ("D0", "D1"))
MOTOR_PWM = ("D2", "D3", "D22", "D23")
KICK_COIL = "D14"
BATTERY_SENSE = "D18"
BATTERY_FULL_SCALE_MV = 52_800
"""
LIMITED_DRIBBLER = """
from golazo_firmware.boards.teensy_robot import TeensyRobot

BASE = "teensy41"
MAX_DUTY = 5000

class Robot(TeensyRobot):
    def set_dribbler(self, duty):
        super().set_dribbler(min(duty, MAX_DUTY))
"""
COIL_LEFT_ON = """
from machine import Pin
from golazo_firmware.boards.teensy_robot import TeensyRobot

BASE = "teensy41"

class Robot(TeensyRobot):
    def __init__(self):
        super().__init__()
        self._coil = Pin("D18", Pin.OUT)

    def fire(self, chip, microseconds):
        self._coil.value(1)
"""


@pytest.fixture(autouse=True)
def skip_on_real_robot(request):
    if request.config.getoption("--port", None):
        pytest.skip("needs a virtual board")


@pytest.fixture
def board_file(tmp_path):
    return tmp_path / "our_board.py"


def kick_once(board, remote):
    board.capacitor_v = 190
    remote.send_command(RobotCommand(0), charge=True)
    remote.wait(0.05)
    remote.force_kick(4.0)
    remote.wait(0.05)


@pytest.mark.parametrize("source", [REWIRED_NUCLEO, REWIRED_TEENSY], ids=["nucleo", "teensy"])
def test_a_robot_with_changed_pins_drives_measures_and_kicks(board_file, source):
    board_file.write_text(source)
    with Bench(board=board_file) as bench:
        board, remote = bench.add_robot(suspended=True), bench.remote()
        remote.set_velocity(spin=5.0)
        remote.wait(0.4)
        report = remote.telemetry()
        assert report.faults == ()
        assert board.pins.wheel_speeds == pytest.approx([5.0 * 0.08 / 0.031] * 4, rel=0.1)
        assert report.battery_v == pytest.approx(board.pins.battery, abs=0.05)
        kick_once(board, remote)
        (pulse,) = board.pulses
        assert not pulse.chip
        assert pulse.duration_s == pytest.approx(400e-6 + 4.0 * 0.125 / pulse.voltage_v, rel=0.01)


def test_the_bench_detects_a_kick_pulse_that_no_timer_ends(board_file):
    board_file.write_text(COIL_LEFT_ON)
    with Bench(board=board_file) as bench:
        board, remote = bench.add_robot(), bench.remote()
        with pytest.raises(ElectronicsDestroyedError, match="without a one-pulse timer"):
            kick_once(board, remote)


def test_flash_installs_the_class_of_the_board_file_that_the_settings_name(
    board_file, tmp_path, get_golazo_output
):
    board_file.write_text(LIMITED_DRIBBLER)
    (tmp_path / "team.toml").write_text('[robot]\nboard = "our_board.py"\n')
    with Bench(board=TEENSY) as bench:
        board = bench.add_robot(flashed=False)
        with bench.in_real_time():
            output = get_golazo_output(
                "flash", "--port", board.port, "--id", 0, "--settings", tmp_path / "team.toml"
            )
        assert "robot 0 runs" in output
        remote = bench.remote()
        remote.send_command(RobotCommand(0, dribble=1.0))
        remote.wait(0.05)
        assert board.get_signal_level("DRIBBLER_PWM") == 0.5
        assert board.watchdog_reset_count == 0


@pytest.mark.parametrize(
    ("connected", "selected"), [(TEENSY, None), (NUCLEO, TEENSY)], ids=["teensy", "nucleo"]
)
def test_flash_refuses_a_board_for_another_chip_and_keeps_the_firmware(connected, selected):
    with Bench(board=connected) as bench:
        board = bench.add_robot(5)
        with bench.in_real_time():
            with pytest.raises(UserError, match=f"is a {connected.machine} .* board to {connected.name}"):
                flash_board(FlashRequest(board.port, board=selected))
            with Connection(board.port) as connection:
                assert connection.identity.id == 5


def test_flash_does_not_replace_a_board_file_by_the_default_pins_unless_told(board_file):
    board_file.write_text(REWIRED_NUCLEO)
    with Bench(board=board_file) as bench:
        board = bench.add_robot()
        with bench.in_real_time():
            with pytest.raises(UserError, match=r"flashed with the board file 'our_board\.py'"):
                flash_board(FlashRequest(board.port))
            assert flash_board(FlashRequest(board.port, board=load_board(board_file))).copied == 0


@pytest.mark.parametrize(("robot", "station"), [(TEENSY, NUCLEO), (NUCLEO, TEENSY)], ids=["teensy", "nucleo"])
def test_a_robot_responds_through_a_base_station_on_the_other_board(robot, station):
    with Bench(board=robot) as bench:
        bench.add_robot(2)
        bench.add_base_station(board=station)
        remote = bench.remote(2)
        remote.start_sampling()
        remote.wait(0.2)
        assert len(remote.stop_sampling().ticks) >= 200
        bench.wait(0.02)  # until the base station is idle, with no call frame on its heap
        assert bench.base_station.allocated_bytes == 0


@pytest.mark.all_boards
def test_a_host_that_does_not_read_never_blocks_the_base_station(bench, board, remote):
    bench.base_station.inject(Fault.HOST_NOT_READING)
    for _ in range(30):
        remote.set_velocity(spin=3.0)
        remote.connection.send([request_codec.build_request(packet.GET, 3)])
        bench.wait(0.01)
        assert bench.base_station.watchdog_remaining_us > 490_000
    assert min(board.pins.wheel_speeds) > 5


def test_flash_refuses_a_divider_that_cannot_measure_the_battery(board_file):
    board_file.write_text('BASE = "teensy41"\nBATTERY_FULL_SCALE_MV = 20_000\n')
    with Bench(board=TEENSY) as bench:
        port = bench.add_robot(flashed=False).port
        request = FlashRequest(port, id=0, board=load_board(board_file), robot=RobotSettings(battery_cells=6))
        with bench.in_real_time(), pytest.raises(UserError, match="full scale above 27000"):
            flash_board(request)


def record_radio_packets(seed):
    packets = []
    with Bench(seed=seed, loss=0.2) as bench:
        bench.on_air = packets.append
        bench.add_robot()
        bench.add_base_station()
        remote = bench.remote()
        remote.set_velocity(forward=1.0)
        remote.wait(0.2)
        return packets, remote.telemetry()


def test_equal_seeds_give_identical_radio_packets():
    assert record_radio_packets(1) == record_radio_packets(1) != record_radio_packets(2)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("import pyb", "no module named 'pyb'"),
        ("Pin(13)", "Pin doesn't exist"),
        ("Pin('D2', Pin.OUT, alt=1)", "keyword argument 'alt'"),
        ("machine.Timer(7)", "Timer doesn't exist"),
        ("machine.SPI(3, baudrate=1000, polarity=0, phase=0)", "SPI(3) doesn't exist"),
        ("machine.PWM(Pin('D16'))", "doesn't support PWM"),
        ("machine.PWM(Pin('D2'), freq=1000, duty_u16=65536)", "value larger than period"),
        ("machine.ADC(Pin('D2'))", "does not have ADC capabilities"),
        ("machine.Encoder(0, Pin('D6'), Pin('D2'))", "invalid input Pin"),
        ("machine.Encoder(0, Pin('D0'), Pin('D5'))", "invalid or missing input pins"),
        ("machine.mem32[0x401E4002]", "not aligned"),
    ],
)
def test_the_virtual_teensy_refuses_what_the_mimxrt_port_refuses(statement, message):
    with Bench(board=TEENSY) as bench:
        board = bench.add_base_station(flashed=False)
        board.install({"main.py": f"import machine\nfrom machine import Pin\n{statement}\n".encode()})
        with open_port(board.port) as port:
            bench.wait(0.01)
            port.timeout = 10
            assert message in port.read_until(b">>> ").decode()
