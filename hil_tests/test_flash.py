"""`golazo flash`, stock mpremote and the diagnostic commands, against virtual boards in real time."""

import json
import os
import subprocess
import sys

import pytest

from golazo.model.errors import UserError
from golazo.radio.connection import Connection
from golazo.radio.remote_robot import RemoteRobot
from golazo_firmware import parameters
from golazo_firmware.robot.wheel_control import KP
from golazo_tools.flash import image, target
from golazo_tools.flash.install import FlashRequest, flash_board
from golazo_tools.flash.target import TargetBoard


def run_mpremote(port, *arguments):
    command = [sys.executable, "-m", "mpremote", "connect", port, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout


def test_blank_boards_are_flashed_concurrently_and_then_communicate(bench, request, get_golazo_output):
    options = ("--channel", 90, "--board", request.config.getoption("--board") or bench.board.name)
    first, second = (bench.add_robot(id, suspended=True, flashed=False) for id in range(2))
    base = bench.add_base_station(flashed=False)
    first.install({"main.py": b"print('mine')\n"})
    with bench.in_real_time():
        get_golazo_output(
            "flash", "--port", first.port, "--id", 4, "--port", second.port, "--id", 9, *options
        )
        get_golazo_output("flash", "--port", base.port, "--base-station", *options)
        assert "mine" in run_mpremote(first.port, "cat", "main.py.old")
        for port, id in ((first.port, 4), (base.port, 4), (base.port, 9)):
            status = json.loads(get_golazo_output("robot", "status", "--port", port, "--id", id, "--json"))
            assert (status["channel"], status["robots"][0]["id"], status["robots"][0]["faults"]) == (
                90,
                id,
                [],
            )
    assert first.watchdog_reset_count == second.watchdog_reset_count == base.watchdog_reset_count == 0


def test_second_flash_copies_only_changed_files_and_preserves_gains(bench, board):
    remote = bench.remote(3)
    remote.set_parameter(KP, 1234)
    remote.save_parameters()
    remote.connection.close()
    board.install({"golazo_protocol/faults.mpy": b"old", "golazo_protocol/retired.py": b""})
    with bench.in_real_time():
        assert flash_board(FlashRequest(board.port, board=board.definition)).copied == 1
        second_result = flash_board(FlashRequest(board.port, board=board.definition))
        assert (second_result.copied, second_result.id) == (0, 3)
        assert "retired" not in run_mpremote(board.port, "ls", "golazo_protocol")
        with Connection(board.port) as connection:
            assert RemoteRobot(connection).get_parameter(KP) == 1234
    assert board.watchdog_reset_count == 0


def test_interrupted_flash_leaves_outputs_off_and_can_be_retried(bench, board, monkeypatch):
    board.install({"boot.py": b'"""Flashed as boot.py, long ago."""', "golazo_protocol/faults.mpy": b"old"})

    def simulate_disconnect(self, path, content):
        self._transport.exec(f"f = open({path!r}, 'wb'); f.write({content[:100]!r}); f.flush()")
        self._transport.serial.write(b"\x05A\x01f.write(b'")
        raise OSError("cable disconnected")

    with monkeypatch.context() as patch, bench.in_real_time():
        patch.setattr(TargetBoard, "write_file", simulate_disconnect)
        with pytest.raises(UserError, match="flash again"):
            flash_board(FlashRequest(board.port, board=board.definition))
    bench.wait(0.1)
    assert board.outputs_off
    with bench.in_real_time():
        assert flash_board(FlashRequest(board.port, board=board.definition)).id == 3


def test_hash_mismatch_raises_and_firmware_does_not_start(bench, board, monkeypatch):
    board.install({"golazo_protocol/faults.mpy": b"old"})
    write = TargetBoard.write_file
    monkeypatch.setattr(
        TargetBoard, "write_file", lambda self, path, content: write(self, path, content[:-1])
    )
    with bench.in_real_time(), pytest.raises(UserError, match=r"faults\.mpy .* is not what was written"):
        flash_board(FlashRequest(board.port, board=board.definition))
    board.switch_off()
    board.switch_on()
    bench.wait(0.1)
    assert board.tick_count == 0


def test_damaged_parameters_require_an_id_and_are_then_reset(bench, board):
    board.install({parameters.FILE: b"\xff" * 700})
    with bench.in_real_time():
        with pytest.raises(UserError, match="--id"):
            flash_board(FlashRequest(board.port, board=board.definition))
        assert flash_board(FlashRequest(board.port, id=5, board=board.definition)).faults == ()


@pytest.mark.nucleo_only("its 96 kB file system")
def test_full_filesystem_raises_user_error(bench):
    board = bench.add_robot(flashed=False)
    board.install({"junk": bytes(76_000)})
    with bench.in_real_time(), pytest.raises(UserError, match="is full"):
        flash_board(FlashRequest(board.port, id=0, board=board.definition))


def test_missing_micropython_error_includes_download_url(monkeypatch):
    monkeypatch.setattr(target, "_PROMPT_TIMEOUT_S", 0.3)
    descriptors = os.openpty()
    with pytest.raises(UserError, match=r"no MicroPython.*NUCLEO_F767ZI"):
        flash_board(FlashRequest(os.ttyname(descriptors[1]), id=0))
    for descriptor in descriptors:
        os.close(descriptor)


def test_nucleo_image_compiles_within_size_limit():
    nucleo_1_29 = 6 | 3 << 8 | 8 << 10
    assert image.can_compile_for(nucleo_1_29)
    assert not image.can_compile_for(6 | 2 << 8 | 8 << 10)
    files = image.build_image(image.BoardRole.ROBOT, image.get_architecture(nucleo_1_29))
    # The formatted file system holds 79 kB. The rest is for directories, parameters and a board file.
    assert sum(-(-len(content) // 512) * 512 for content in files.values()) < 66_000


def test_diagnostic_commands_work_with_golazo_board(bench, tmp_path, get_golazo_output):
    port, csv_path = tmp_path / "robot", tmp_path / "telemetry.csv"
    command = [sys.executable, "-m", "golazo_tools", "board", "--link", port]
    with subprocess.Popen(
        [*command, "--id", "2", "--suspended"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            assert "ready" in server.stdout.readline()
            assert "drove" in get_golazo_output(
                "robot", "drive", "--port", port, "--spin", 3, "--seconds", 0.2
            )
            assert "kick_delay=300" in get_golazo_output(
                "robot", "parameters", "--port", port, "Kick_Delay=300"
            )
            get_golazo_output("telemetry", "--port", port, "--out", csv_path, "--seconds", 1)
            assert csv_path.read_text().splitlines()[1].split(",")[1:3] == ["2", "16.404"]
            with pytest.raises(UserError, match="--overwrite"):
                get_golazo_output("telemetry", "--port", port, "--out", csv_path)
        finally:
            server.terminate()
    assert not port.is_symlink()
