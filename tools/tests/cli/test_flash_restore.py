import errno
import os

import pytest

from golazo.radio.parameter_backup import load_backups, save_backup
from golazo_firmware import parameters
from golazo_protocol.serial_number import VIRTUAL
from golazo_tools.flash.restore import find_backup, get_values


def save_robot(serial_number, robot_id, gain, team=0):
    values = parameters.create_defaults()
    values[0], values[parameters.ID], values[parameters.TEAM] = gain, robot_id, team
    save_backup(serial_number, values)


def find_gain(serial_number, robot_id=None, team=None):
    backup = find_backup(serial_number, robot_id, team)
    return backup and backup.values[0]


def test_backup_is_selected_by_serial_number_then_by_robot_id():
    save_robot(1, 3, gain=100)
    save_robot(2, 3, gain=200, team=5)
    assert (find_gain(1), find_gain(1, 3), find_gain(1, 7)) == (100, 100, 100)
    assert (find_gain(9, 3), find_gain(9, 3, team=0)) == (200, 100)
    assert find_gain(9) is find_gain(9, 4) is None


def test_virtual_backup_is_not_selected_for_a_real_board():
    save_robot(VIRTUAL | 1, 3, gain=100)
    assert (find_gain(VIRTUAL | 9, 3), find_gain(9, 3)) == (100, None)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:40],
        lambda text: "[]",
        lambda text: text.replace('"format": 1', '"format": 2'),
        lambda text: text.replace("[200,", "[99999,"),
        lambda text: text.replace("[200,", '["200",'),
    ],
)
def test_an_unusable_revision_falls_back_to_the_previous(damage):
    save_robot(1, 3, gain=100)
    save_robot(1, 3, gain=200)
    path = load_backups(1)[0].path
    path.write_text(damage(path.read_text()))
    assert find_gain(1) == 100


def test_a_full_disk_keeps_the_previous_revision(monkeypatch, caplog):
    def raise_disk_full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    save_robot(1, 3, gain=100)
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    save_robot(1, 3, gain=200)
    assert [backup.values[0] for backup in load_backups(1)] == [100]
    assert "no backup" in caplog.text


def test_revisions_are_distinct_and_limited():
    for gain in range(120):
        save_robot(1, 3, gain // 2)
    assert [backup.values[0] for backup in load_backups(1)] == list(range(59, 9, -1))


def test_parameters_added_since_a_backup_have_their_defaults():
    save_backup(1, parameters.DEFAULTS[:36])
    assert get_values(find_backup(1, None, None)) == parameters.create_defaults()
