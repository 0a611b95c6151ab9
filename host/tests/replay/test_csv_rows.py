import numpy as np

from golazo.model.ball_model import BallState
from golazo.model.snapshot import Snapshot
from golazo.replay.csv_rows import format_rows


def test_rows_equal_those_of_python_formatting():
    rng = np.random.default_rng(1)
    robots = rng.normal(size=(400, 8)) * 10.0 ** rng.integers(-6, 6, (400, 8))
    robots[0, :5] = 0, 9.99996, -0.99996, 10, -100
    robots[:, 6], robots[:, 7] = rng.integers(0, 16, 400), rng.integers(0, 2, 400)
    expected = ["12.500000,ball,,1.0000,-2.0000,0.1000,,3.0000,4.0000"] + [
        f"12.500000,{('blue', 'yellow')[int(color)]},{robot_id:.0f},"
        f"{x:.4f},{y:.4f},0,{heading:.4f},{vx:.4f},{vy:.4f}"
        for x, y, heading, vx, vy, _, robot_id, color in robots
    ]
    assert format_rows(Snapshot(12.5, BallState(1, -2, 0.1, 3, 4), robots)).decode().splitlines() == expected


def test_extreme_values_stay_within_their_rows():
    robots = np.array([[-1e300] * 7 + [1], [np.nan] * 7 + [1]])
    rows = format_rows(Snapshot(1e300, None, robots)).splitlines()
    assert [row.count(b",") for row in rows] == [8, 8]
