"""A 3D-league match. Each message is decoded once and its scene stored, so a seek applies no diffs."""

import math
import pickle
from dataclasses import dataclass, field

from golazo_tools.viewer.drawings.store import DrawingStore
from golazo_tools.viewer.sim3d.decoder import MONITOR_PERIOD_S, MonitorDecoder
from golazo_tools.viewer.source import MatchSource
from golazo_tools.viewer.timeline_store import TimelineChannel
from golazo_tools.viewer.view_model import Point, SceneLayer, SceneView, TableView, compute_percentages

_SIDES = ("left", "right")
_POSSESSION_DISTANCE_RADII = 4  # an agent within this many robot radii of the ball has possession
_MAX_RUN_SPEED_M_S = 5.0  # a faster movement is a teleport by the referee


@dataclass(slots=True)
class MatchTotals:
    """Per-team durations and distances, accumulated while the ball is in play."""

    possession_s: list[float] = field(default_factory=lambda: [0.0, 0.0])
    opponent_half_s: list[float] = field(default_factory=lambda: [0.0, 0.0])
    distance_m: list[float] = field(default_factory=lambda: [0.0, 0.0])
    possessing_team: int | None = None

    def add_frame(self, scene: SceneView, duration_s: float) -> None:
        layer = scene.layers[0]
        for robot in layer.robots:
            if (speed := math.hypot(robot.vx, robot.vy)) < _MAX_RUN_SPEED_M_S:
                self.distance_m[robot.team] += speed * duration_s
        for ball in layer.balls:
            ball_distance, team = min(
                ((math.dist(robot[2:4], ball[:2]), robot.team) for robot in layer.robots),
                default=(math.inf, 0),
            )
            if ball_distance < _POSSESSION_DISTANCE_RADII * scene.field.robot_radius:
                self.possessing_team = team
            if self.possessing_team is not None:
                self.possession_s[self.possessing_team] += duration_s
            self.opponent_half_s[ball.x < 0] += duration_s


class Match3D(MatchSource):
    def __init__(self, name: str, capacity_bytes: int, store: DrawingStore | None = None) -> None:
        super().__init__(name, capacity_bytes, store)
        self.decoder = MonitorDecoder(self.problems, MONITOR_PERIOD_S)
        self._totals = MatchTotals()
        self._scene_channel = self.timeline.get_channel("scenes")
        self._series_channel = self.timeline.get_channel("series")

    @property
    def frame_channel(self) -> TimelineChannel:
        return self._scene_channel

    def receive_message(self, message: bytes) -> None:
        try:
            scene, events = self.decoder.decode_message(message)
        except ValueError:
            self.problems["monitor messages that are malformed or exceed a limit"] += 1
            return
        time, phase = self.decoder.time, self.decoder.game_state.phase
        for event in events:
            self.add_event(event)
        self.record_running_state(time, phase in ("play", "restart"))
        if phase == "play":
            self._totals.add_frame(scene, self.decoder.frame_period_s)
        self.history.commit_changes(time)
        self._scene_channel.append(time, pickle.dumps((scene, self._totals)))
        self._series_channel.append(time, pickle.dumps(_compute_series_values(scene.layers[0])))

    def get_scene(self, time: float) -> SceneView:
        return self._read_frame(time)[0]

    def get_statistics(self, time: float) -> TableView:
        scene, totals = self._read_frame(time)
        teams = scene.scoreboard.teams if scene.scoreboard else ()
        rows: list[list[str | float | None]] = [
            ["Goals", *(team.score for team in teams)],
            ["Possession, %", *compute_percentages(totals.possession_s)],
            ["Ball in the other half, %", *compute_percentages(totals.opponent_half_s)],
            ["Distance run, m", *map(round, totals.distance_m)],
            ["Fouls", *(team.fouls for team in teams)],
            [
                "Players",
                *(
                    sum(robot.team == team for layer in scene.layers for robot in layer.robots)
                    for team in (0, 1)
                ),
            ],
        ]
        return TableView(["", *(team.name for team in teams)], rows if teams else [])

    def get_robot_table(self, time: float) -> TableView:
        scene = self.get_scene(time)
        rows: list[list[str | float | None]] = [
            [
                robot.team,
                robot.id,
                robot.x,
                robot.y,
                math.degrees(robot.heading),
                math.hypot(robot.vx, robot.vy),
                head_pose[2],
            ]
            for layer in scene.layers
            for robot, head_pose in sorted(zip(layer.robots, scene.head_poses, strict=True))
        ]
        return TableView(["team", "id", "x", "y", "heading °", "speed", "head height"], rows)

    def get_series_names(self, time: float) -> list[str]:
        payload = self._series_channel.read_payload_at(time)
        return list(pickle.loads(payload)) if payload else []

    def get_series(self, name: str, start_time: float, end_time: float) -> list[Point]:
        channel = self._series_channel
        samples = (
            (channel.get_time(index), pickle.loads(channel.read_payload(index)).get(name))
            for index in channel.find_range(start_time, end_time)
        )
        return [(time, value) for time, value in samples if value is not None]

    def _read_frame(self, time: float) -> tuple[SceneView, MatchTotals]:
        payload = self._scene_channel.read_payload_at(time)
        return (
            pickle.loads(payload)
            if payload
            else (SceneView(self.decoder.game_state.build_field_geometry()), MatchTotals())
        )


def _compute_series_values(layer: SceneLayer) -> dict[str, float]:
    values = {
        f"{_SIDES[robot.team]}.robot.{robot.id}.speed": math.hypot(robot.vx, robot.vy)
        for robot in layer.robots
    }
    for ball in layer.balls:
        values |= {"ball.speed": math.hypot(ball.vx, ball.vy), "ball.height": ball.z}
    return values
