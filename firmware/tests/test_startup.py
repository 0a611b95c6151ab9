"""Uncollected garbage from the start slows every allocation of a call frame in a main loop."""

from unittest.mock import Mock, call

import pytest

from golazo_firmware.base_station import program as base_station_program
from golazo_firmware.robot import program as robot_program


@pytest.mark.parametrize(
    ("program", "class_name"), [(robot_program, "RobotMainLoop"), (base_station_program, "BaseStation")]
)
def test_garbage_is_collected_after_the_setup_and_before_any_time_limit(monkeypatch, program, class_name):
    recorder = Mock()
    recorder.create_main_loop.return_value.run_iteration.side_effect = KeyboardInterrupt
    monkeypatch.setattr(program, class_name, recorder.create_main_loop)
    monkeypatch.setattr(program, "gc", recorder.gc)
    program.run(recorder.board)
    assert recorder.mock_calls[:2] == [call.create_main_loop(recorder.board), call.gc.collect()]
