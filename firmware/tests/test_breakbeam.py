from unittest.mock import Mock

import pytest

from golazo_firmware import parameters
from golazo_firmware.robot.kicker import Kicker


@pytest.mark.parametrize(
    ("samples", "expected"),
    [((1, 1, 1, 0), 1), ((1, 1, 0, 0), 0), ((0, 1, 1, 1, 0, 0), 0), ((0, 1, 1, 1, 1, 0), 1)],
)
def test_the_beam_must_stay_broken_from_the_start_of_one_tick_to_the_next(samples, expected):
    """The samples are from each tick's start and end. A long and a short tick end less than 1 ms apart."""
    board = Mock(beam_broken=iter(samples).__next__, capacitor_v=lambda: 0)
    kicker = Kicker(board, parameters.create_defaults(), 200, 10_000)
    for index in range(len(samples)):
        kicker.poll_breakbeam(index % 2 == 0)
    assert kicker.has_ball == expected
