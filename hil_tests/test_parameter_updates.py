"""Parameter updates are atomic, and `golazo flash` restores the host's backup."""

import pytest

from golazo.model.errors import UserError
from golazo.model.geometry import Vec
from golazo.radio.connection import Connection
from golazo.radio.parameter_backup import load_backups
from golazo.radio.remote_robot import RemoteRobot
from golazo_firmware import parameters
from golazo_firmware.parameters import KICK_DELAY, KICK_EFFORT
from golazo_protocol import packet, request_codec
from golazo_protocol.serial_number import VIRTUAL
from golazo_tools.diagnostics.parameters import parse_assignments, read_parameters, store_parameters
from golazo_tools.flash.install import FlashRequest, flash_board

DEFAULTS = dict(zip(parameters.NAMES, parameters.DEFAULTS, strict=True)) | {"id": 3}
CHANGES = {KICK_EFFORT: 2000, KICK_DELAY: 0}


def flash_and_read_parameters(bench, board, **options):
    with bench.in_real_time():
        result = flash_board(FlashRequest(board.port, board=board.definition, **options))
        with Connection(board.port) as connection:
            return result, read_parameters(RemoteRobot(connection))


def test_update_is_rejected_while_another_host_controls_the_robot(remote, other_host):
    for update in (
        lambda: store_parameters(remote, CHANGES),
        lambda: remote.set_parameter(KICK_EFFORT, 2000),
    ):
        with pytest.raises(UserError, match="follows another host"):
            update()
    assert read_parameters(other_host) == DEFAULTS


@pytest.mark.parametrize("save", [False, True])
@pytest.mark.parametrize("invalid", [{0: 10_001}, {0: 2**31}, {200: 1}])
def test_one_invalid_value_rejects_the_whole_update(remote, invalid, save):
    with pytest.raises(UserError, match=r"refuses|no parameter"):
        remote.update_parameters(CHANGES | invalid, save=save)
    assert read_parameters(remote) == DEFAULTS
    remote.update_parameters({1: 5}, save=save)
    assert read_parameters(remote) == DEFAULTS | {"kp_rear_left": 5}


def test_an_update_that_cannot_be_saved_changes_nothing(bench, board):
    board.install({parameters.FILE: b"damaged"})
    remote = RemoteRobot(bench.connect(board))
    with pytest.raises(UserError, match="could not write"):
        store_parameters(remote, CHANGES)
    assert read_parameters(remote) == DEFAULTS | {"id": 0}
    assert load_backups(VIRTUAL) == []


def test_commit_is_rejected_while_armed_and_after_a_restart(board, remote):
    remote.set_parameter(request_codec.BEGIN_UPDATE, 0)
    remote.set_parameter(request_codec.STAGED | KICK_EFFORT, 2000)
    remote.set_velocity()
    remote.wait(0.05)
    assert remote._request_result(packet.SAVE, request_codec.COMMIT_UPDATE)[0] == request_codec.ARMED
    assert read_parameters(remote) == DEFAULTS
    remote.release_control()
    board.switch_off()
    board.switch_on()
    assert remote._request_result(packet.SAVE, request_codec.COMMIT_UPDATE)[0] == request_codec.NO_TRANSACTION


def test_an_update_over_a_lossy_radio_is_stored(bench, board, remote):
    bench.loss = 0.2
    store_parameters(remote, CHANGES)
    board.switch_off()
    board.switch_on()
    assert read_parameters(remote) == DEFAULTS | {"kick_effort": 2000, "kick_delay": 0}


def test_flash_restores_corrupt_parameters_without_options(bench, board, remote):
    store_parameters(remote, {KICK_EFFORT: 140, parameters.CHANNEL: 70})
    board.install({parameters.FILE: b"\xff" * 700})
    bench.wait(1.0)  # an emulated board would not finish this boot within the flash's wall-clock timeout
    result, values = flash_and_read_parameters(bench, board)
    assert values == DEFAULTS | {"kick_effort": 140, "channel": 70}
    assert result.restored_from.endswith("000002.json")
    assert result.faults == ()


def test_flash_keeps_released_parameters_and_restores_them_on_a_replacement_board(bench, board, shared_data):
    released = shared_data / "released" / "a80dd1f"
    expected = parse_assignments((released / "expected-parameters.txt").read_text().split())
    assert list(expected) == list(range(36))  # backups store values by index, so indices must not change
    board.install({parameters.FILE: (released / "parameters.txt").read_bytes()})
    result, values = flash_and_read_parameters(bench, board)
    assert result.restored_from is None
    assert list(values.values())[:36] == list(expected.values())
    replacement = bench.add_robot(4, Vec(1.0, 1.0), flashed=False)
    assert flash_and_read_parameters(bench, replacement, id=3)[1] == values
