"""A simulated lab: one camera, our robots on the +x half, and optionally another game on the -x half."""

import math
import random
from dataclasses import dataclass

import numpy as np

from golazo.model.area import Area, fit_field, get_wall_area
from golazo.model.field import Field
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.geometry import Vec
from golazo.model.snapshot import COLOR, HEADING, ID, X, Y
from golazo_tools.arena.match import Match
from golazo_tools.referee.translation import localize_snapshot
from golazo_tools.simulator.detection import DETECTION_CONFIDENCE
from golazo_tools.simulator.realism import REALISTIC, Realism
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.simulator.spec import REFERENCE_ROBOT, RobotSpec

LAB_ROBOT_COUNT = 3
SECOND_GAME_IDS = (13, 14, 15)  # of both colours
_HALF_CAMERA_OVERLAP_M = 0.3  # by which the view of a camera above one half extends beyond the halfway line


@dataclass(frozen=True)
class LabConfig:
    has_half_camera: bool = False  # otherwise the camera sees the whole field
    has_second_game: bool = False


def get_lab_area(field: Field) -> Area:
    """Return the +x half of `field`, up to its walls."""
    return get_wall_area(field)._replace(x_min=0.0)


class LabSimulator(Simulator):
    """The second game has its own physics: it appears in the camera frames, but not in `truth`."""

    def __init__(
        self,
        field: Field,
        config: LabConfig,
        *,
        seed: int,
        realism: Realism = REALISTIC,
        robot: RobotSpec = REFERENCE_ROBOT,
    ) -> None:
        self._view = get_wall_area(field)
        if config.has_half_camera:
            self._view = self._view._replace(x_min=-_HALF_CAMERA_OVERLAP_M)
        super().__init__(field, seed=seed, realism=realism, robot=robot, camera_view=self._view)
        self._rng = random.Random(seed)
        self._second_field = fit_field(field, get_lab_area(field).flip(True))
        self.second_game: Match | None = None
        self._second_game_start = 0.0
        if config.has_second_game:
            self._start_second_game()

    def vision(self) -> list[CameraFrame | Geometry]:
        messages = super().vision()
        for message in messages:
            if isinstance(message, CameraFrame):
                self._add_second_game(message)
        return messages

    def get_second_ball(self) -> Vec:
        """Return the true position of the second game's ball, in the cameras' frame."""
        assert self.second_game is not None
        assert self._second_field is not None
        return self.second_game.referee.context.ball_position + self._second_field.origin

    def _start_second_game(self) -> None:
        assert self._second_field is not None
        seed = self._rng.getrandbits(31)
        self.second_game = Match(self._second_field.field, seed=seed, robot_count=len(SECOND_GAME_IDS))
        self._second_game_start = self.time

    def _add_second_game(self, frame: CameraFrame) -> None:
        """Advance the second game to the current time, and append its detections to `frame`."""
        if self.second_game and self.second_game.finished:
            self._start_second_game()
        if self.second_game is None or self._second_field is None:
            return
        while self.second_game.time < self.time - self._second_game_start:
            self.second_game.step()
        truth = localize_snapshot(self.second_game.simulator.truth(), -self._second_field.origin)
        realism, rng = self.realism, self._rng
        robots = [
            (
                row[COLOR],
                SECOND_GAME_IDS[int(row[ID])],
                rng.gauss(row[X], realism.robot_noise),
                rng.gauss(row[Y], realism.robot_noise),
                math.remainder(rng.gauss(row[HEADING], realism.heading_noise), math.tau),
                DETECTION_CONFIDENCE,
            )
            for row in truth.robots.tolist()
            if row[X] > self._view.x_min and rng.random() >= realism.robot_loss
        ]
        frame.robots = np.concatenate((frame.robots, np.reshape(robots, (-1, frame.robots.shape[1]))))
        if (ball := truth.ball) and ball.x > self._view.x_min and rng.random() >= realism.ball_loss:
            x, y = rng.gauss(ball.x, realism.ball_noise), rng.gauss(ball.y, realism.ball_noise)
            frame.balls = np.concatenate((frame.balls, [(x, y, DETECTION_CONFIDENCE)]))
