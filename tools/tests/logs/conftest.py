import numpy as np
import pytest

from golazo.league import records
from golazo.league.log import HEADER
from golazo.model.ball_model import BallState
from golazo.model.field import FIELD_B
from golazo.model.frames import Geometry
from golazo.model.referee import Command, RefereeMessage, Stage, TeamInfo
from golazo.model.snapshot import Snapshot

FRAME_RATE_HZ = 60


@pytest.fixture
def write_log(tmp_path):
    """Return a function that writes (time, item) pairs as a log and returns its path."""

    def write_items(timed_items, name="match.log"):
        encoded = (records.encode_item(item, 1000 + time).to_bytes() for time, item in timed_items)
        (tmp_path / name).write_bytes(HEADER + b"".join(encoded))
        return tmp_path / name

    return write_items


@pytest.fixture
def create_shot_items():
    """Return a function that creates the items of a 4 s match with one goal, from ground truth.

    Blue 3 drives at 1 m/s, and shoots from x = 1.5 m at 5 m/s at 1 s. The yellow keeper starts to move 0.2 s
    later. With `side=-1` the field is rotated by half a turn.
    """

    def create_items(names=("Azul", "Sol"), side=1, is_goal_awarded=True):
        yield 0.0, Geometry(FIELD_B)
        for frame in range(4 * FRAME_RATE_HZ):
            time = frame / FRAME_RATE_HZ
            command, counter = (
                (Command.DIRECT_FREE_BLUE, 1)
                if time < 1.8
                else (Command.STOP, 2)
                if time < 3
                else (Command.DIRECT_FREE_YELLOW, 3)
            )
            teams = TeamInfo(names[0], score=int(is_goal_awarded and time >= 2.5)), TeamInfo(names[1])
            stage = Stage.NORMAL_FIRST_HALF
            yield time, RefereeMessage(time, stage, command, counter, 0.0, *teams, side < 0)
            ball_x, ball_speed = (1.5, 0.0) if time <= 1 else (1.5 + 5 * (time - 1), 5.0)
            ball_x, ball_speed = (4.6, 0.0) if ball_x > 4.6 else (ball_x, ball_speed)
            keeper_speed = 1.0 if 1.2 <= time < 1.6 else 0.0
            robots = np.array(
                [
                    [0.41 + min(time, 1), 0, 0, float(time <= 1), 0, 0, 3, 0],
                    [4.4, -0.8 + np.clip(time - 1.2, 0, 0.4), 0, 0, keeper_speed, 0, 0, 1],
                ]
            )
            robots[:, [0, 1, 3, 4]] *= side
            robots[:, 2] = 0 if side > 0 else np.pi
            ball = BallState(side * ball_x, 0.0, vx=side * ball_speed)
            yield time, records.Truth(Snapshot(time, ball, robots))

    return create_items
