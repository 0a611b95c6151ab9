"""A capture of a few seconds of vision, referee and robot traffic."""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from golazo.league import clock
from golazo.league.network.links import RobotLink
from golazo.model.color import Color
from golazo.model.commands import RobotCommand, RobotFeedback
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.referee import RefereeMessage
from golazo.model.rules import ROBOT_ID_COUNT
from golazo.runtime.connections import TeamConnections
from golazo.runtime.team_color import find_team_color

_POLL_PERIOD_S = 1 / 60  # the frame rate of a match
_MIN_DETECTION_RATIO = 0.2  # of a camera's frames, for a robot or ball to count as visible


@dataclass
class NetworkCapture:
    name: str
    color: Color | None  # given by the user, or else found by name
    duration_s: float
    ended_at: float = 0.0
    cameras: dict[tuple[str, int], list[CameraFrame]] = field(default_factory=lambda: defaultdict(list))
    geometry: Geometry | None = None
    referees: dict[str, RefereeMessage] = field(default_factory=dict)  # the latest, by source
    replies: dict[int, list[RobotFeedback]] = field(default_factory=lambda: defaultdict(list))

    @property
    def referee(self) -> RefereeMessage | None:
        """The latest message of a controller that names the team, or else of any controller."""
        return max(
            self.referees.values(),
            key=lambda message: find_team_color(self.name, message) is not None,
            default=None,
        )

    @property
    def our_color(self) -> Color | None:
        assigned_color = find_team_color(self.name, self.referee) if self.referee else None
        return assigned_color if self.color is None else self.color

    def get_visible_robot_ids(self, color: Color) -> list[int]:
        return sorted(set(self._find_visible_ids(color)))

    def is_ball_visible(self) -> bool:
        ratios = (
            statistics.fmean(len(frame.balls) > 0 for frame in frames) for frames in self.cameras.values()
        )
        return any(ratio > _MIN_DETECTION_RATIO for ratio in ratios)

    def record_traffic(self, connections: TeamConnections) -> None:
        """Capture for `duration_s`. With a link, stop commands are sent so that the robots reply."""
        poll_at, deadline = clock.get_time(), clock.get_time() + self.duration_s
        while (now := clock.get_time()) < deadline:
            for packet in connections.receivers.receive_packets(min(poll_at, deadline) - now):
                for item in packet.items:
                    self._store_message(item)
            if now >= poll_at:
                poll_at = now + _POLL_PERIOD_S
                if connections.link:
                    self._poll_robots(connections.link, now)
                if connections.controller_requests:
                    connections.controller_requests.poll(now, self.our_color, self.referee)
        self.ended_at = now

    def _store_message(self, item: object) -> None:
        if isinstance(item, CameraFrame):
            self.cameras[item.source, item.camera].append(item)
        elif isinstance(item, Geometry):
            self.geometry = item
        elif isinstance(item, RefereeMessage):
            self.referees[item.source] = item

    def _poll_robots(self, link: RobotLink, now: float) -> None:
        for robot in link.receive(now):
            self.replies[robot.id].append(robot)
        if (color := self.our_color) is not None:
            link.send(
                now, color, [RobotCommand(robot_id, discharge=True) for robot_id in range(ROBOT_ID_COUNT)]
            )

    def _find_visible_ids(self, color: Color) -> Iterator[int]:
        for frames in self.cameras.values():
            ids = [int(row[1]) for frame in frames for row in frame.robots.tolist() if row[0] == color]
            yield from (
                robot_id for robot_id in set(ids) if ids.count(robot_id) > _MIN_DETECTION_RATIO * len(frames)
            )
