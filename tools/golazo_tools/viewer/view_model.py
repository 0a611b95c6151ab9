"""The data sent to the page for one frame of either league, in SI units. web/src/protocol.ts mirrors it."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Point = tuple[float, float]
type TimelineEventKind = Literal["goal", "foul", "restart", "stoppage", "shot", "pass", "possession change"]
type DisplayPhase = Literal["halt", "stop", "restart", "play"]


@dataclass(frozen=True, slots=True)
class FieldGeometry:
    length: float
    width: float
    margin: Point  # beyond the goal lines (x) and the touch lines (y)
    # Depth, width and height, or None if the scene graph contains the goals.
    goal: tuple[float, float, float] | None
    lines: list[list[Point]]
    line_width: float
    ball_radius: float
    robot_radius: float
    is_humanoid: bool = False


@dataclass(slots=True)
class TeamScore:
    name: str
    score: int = 0
    fouls: int = 0
    yellow_cards: int = 0
    card_times: tuple[int, ...] = ()
    red_cards: int = 0


@dataclass(slots=True)
class Scoreboard:
    teams: tuple[TeamScore, TeamScore]  # blue or left, then yellow or right
    clock: int | None  # seconds
    stage: str
    command: str
    phase: DisplayPhase
    command_team: int | None = None  # the team that the command is for
    keep_out_radius: float = 0.0  # radius of the circle drawn around the ball
    placement_target: Point | None = None


class BallView(NamedTuple):
    x: float
    y: float
    z: float  # height of the ball's centre
    vx: float = 0.0
    vy: float = 0.0


class RobotView(NamedTuple):
    team: int
    id: int
    x: float
    y: float
    z: float  # height of a humanoid's torso, or of the centre of a Small Size robot
    top: float
    heading: float
    vx: float = 0.0
    vy: float = 0.0


@dataclass(slots=True)
class SceneLayer:
    name: str
    kind: Literal["truth", "tracked", "raw"]
    balls: list[BallView]
    robots: list[RobotView]


@dataclass(slots=True)
class SceneView:
    field: FieldGeometry
    scoreboard: Scoreboard | None = None
    layers: list[SceneLayer] = dataclasses.field(default_factory=list)
    dribbling: list[tuple[int, int]] = dataclasses.field(default_factory=list)  # team and id
    # Humanoids only: each head's position, forward vector and up vector, and the proxies of all meshes.
    head_poses: list[list[float]] = dataclasses.field(default_factory=list)
    mesh_proxies: NDArray[np.float32] | None = None


class TimelineEvent(NamedTuple):
    """An event at `time` seconds, which playback can jump to."""

    time: float
    kind: TimelineEventKind
    team: int | None
    text: str


class TableView(NamedTuple):
    columns: list[str]
    rows: list[list[str | float | None]]


def compute_percentages(values: Sequence[float]) -> list[float | None]:
    """Return each of `values` as a rounded percentage of their sum, or all None if the sum is 0."""
    return [round(100 * value / sum(values)) if sum(values) else None for value in values]
