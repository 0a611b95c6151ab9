"""The store's files, and their way through `calibrate`, `play` and `log rerun`."""

import json

import pytest

from golazo.league import records
from golazo.league.log import LogReader, RecordType
from golazo.model.calibration import NO_CALIBRATION, Kicker, KickerCalibration, SpeedPair
from golazo.model.errors import UserError
from golazo.model.geometry import Vec
from golazo.model.referee import Command
from golazo.model.settings.network import NetworkSettings
from golazo_tools.bench._simulated_clock import SimulatedClockRunner
from golazo_tools.calibration.store import CalibrationStore, open_store
from golazo_tools.testbench.bench import Bench

KICKER, CHIPPER = Kicker(0, False), Kicker(0, True)
STRONG = KickerCalibration(curve=(SpeedPair(1.0, 1.25), SpeedPair(4.8, 6.0)))
SAMPLES = (SpeedPair(4.0, 4.4),)
REAL, SIMULATED = NetworkSettings(robots="/dev/ttyACM0"), NetworkSettings(robots="sim://127.0.0.1:1")
STRATEGY_SOURCE = """
from golazo import Order, Vec
from golazo.league.records import SIMULATED_EPOCH

def strategy(world, settings):
    speed = 5.0 if world.time > SIMULATED_EPOCH + 1.5 else 0.0
    return {0: Order(Vec(0.0, 0.0), 0.0, ball_clearance=None, kick_speed=speed, dribble=1.0)}
"""


def test_learnt_kicks_keep_the_curve_and_a_new_curve_discards_them(tmp_path):
    store = CalibrationStore(tmp_path)
    store.save_kicker(KICKER, STRONG)
    store.save_learnt_kicks({KICKER: SAMPLES, CHIPPER: SAMPLES}, store.load_calibration())
    robot = store.load_calibration().robots[0]
    assert (robot.kick.curve, robot.kick.learnt) == (STRONG.curve, SAMPLES)
    store.save_kicker(KICKER, STRONG)
    robot = store.load_calibration().robots[0]
    assert (robot.kick.learnt, robot.chip.learnt) == ((), SAMPLES)


def test_kicks_learnt_without_a_curve_do_not_apply_to_one_stored_meanwhile(tmp_path):
    store = CalibrationStore(tmp_path)
    store.save_kicker(KICKER, STRONG)
    store.save_learnt_kicks({KICKER: SAMPLES}, NO_CALIBRATION)
    assert store.load_calibration().robots[0].kick == STRONG


def test_measured_latency_has_priority_over_a_learnt_one(tmp_path):
    store = CalibrationStore(tmp_path)
    store.save_latency(learnt_s=0.06)
    assert store.load_calibration().latency.initial_s == 0.06
    store.save_latency(measured_s=0.04)
    store.save_latency(learnt_s=0.07)
    assert store.load_calibration().latency.initial_s == 0.04


def test_venues_and_simulators_are_separate():
    open_store("Lab", REAL).save_kicker(KICKER, STRONG)
    assert open_store("lab", REAL).load_calibration().robots
    loopback = NetworkSettings(robots="radio.py:Radio", vision="127.0.0.1:10006")
    for store in open_store("hall", REAL), open_store("lab", SIMULATED), open_store("lab", loopback):
        assert store.load_calibration() == NO_CALIBRATION
    assert open_store("default", REAL).keeps_learnt
    assert not open_store("default", SIMULATED).keeps_learnt


@pytest.mark.parametrize("venue", ["", "..", "a/b", "lab.", "x" * 61])
def test_venue_must_be_a_directory_name(venue):
    with pytest.raises(UserError, match="venue"):
        open_store(venue, REAL)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff\x00\xfe",
        b'{"version": 1, "kick": {"curve": [[1, 1], [2',
        b'{"kick": {}}',
        b'{"version": 2}',
        b'{"version": 1, "kick": {"curve": [[1, 2], [2, 1]]}}',
        b'{"version": 1, "kick": {"learnt": [[0, NaN]]}}',
    ],
)
def test_damaged_file_is_named_and_never_overwritten(run_golazo, content):
    store = open_store("default", SIMULATED)
    store.directory.mkdir(parents=True)
    (path := store.directory / "robot-0.json").write_bytes(content)
    for command in ("play",), ("calibrate", "kick"):
        status, output = run_golazo(
            *command, "--robots", SIMULATED.robots, "--vision=127.0.0.1:1", "--referee=127.0.0.1:2"
        )
        assert (status, output.count("\n")) == (2, 1)
        assert str(path) in output
    with pytest.raises(UserError):
        store.save_learnt_kicks({KICKER: SAMPLES}, NO_CALIBRATION)
    assert path.read_bytes() == content


def list_kick_speeds(path):
    items = records.Decoder().items(LogReader(path), {RecordType.COMMANDS})
    return [command.kick_speed for _, item in items for command in item.commands if command.kick_speed]


def test_play_uses_and_extends_the_store_and_rerun_uses_the_recording(tmp_path, run_golazo, capsys):
    store = CalibrationStore(tmp_path / "golazo" / "simulated-calibration" / "default")
    store.save_kicker(KICKER, STRONG)
    (tmp_path / "kick.py").write_text(STRATEGY_SOURCE)
    strategy = f"--strategy={tmp_path}/kick.py:strategy"
    with capsys.disabled(), Bench() as bench:  # `play` writes to file descriptors
        bench.add_robot(0)
        bench.add_base_station()
        simulator, runner = bench.simulator, SimulatedClockRunner(bench, tmp_path)
        runner.referee_command = Command.FORCE_START
        simulator.place_ball(Vec(0.097, 0.0))
        runner.run_command(
            "play", strategy, "--record", tmp_path / "a.log", is_finished=lambda: simulator.time > 2.2
        )
    assert list_kick_speeds(tmp_path / "a.log")[0] == pytest.approx(4.0)
    [(expected_speed, ball_speed)] = json.loads((store.directory / "robot-0.json").read_text())["kick"][
        "learnt"
    ]
    assert (expected_speed, ball_speed) == pytest.approx((5.0, 4.0), rel=0.1)
    assert (
        run_golazo(
            "log", "rerun", tmp_path / "a.log", "--team=blue", strategy, "--record", tmp_path / "b.log"
        )[0]
        == 0
    )
    assert list_kick_speeds(tmp_path / "b.log")[0] == pytest.approx(4.0)
