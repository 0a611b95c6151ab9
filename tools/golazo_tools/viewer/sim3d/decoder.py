"""Decodes monitor messages of either dialect into scenes."""

import math
import re
from collections import Counter

import numpy as np

from golazo_tools.viewer.sim3d import sexp
from golazo_tools.viewer.sim3d.agent_index import AgentIndex
from golazo_tools.viewer.sim3d.game_state import MonitorGameState
from golazo_tools.viewer.sim3d.scene_graph import SceneGraph
from golazo_tools.viewer.view_model import BallView, RobotView, SceneLayer, SceneView, TimelineEvent

MAX_MESSAGE_BYTES = 8 << 20  # a full frame of 22 robots is 141 kB
MONITOR_PERIOD_S = 0.04
_MIN_FRAME_PERIOD_S, _MAX_FRAME_PERIOD_S = 1e-3, 1.0
_HEAD_CLEARANCE_M = 0.15
_RSMP_HEADER = re.compile(rb"\s*\(\s*\(\s*RSMP\s+(\d+)")
_RSMP_SCENE = re.compile(rb"\(\s*sg\s+1\s+\d+\s*\)\s*(full|diff)")
_SIMSPARK_SCENE = re.compile(rb"\(\s*(RSG|RDS)\s+\d+\s+\d+\s*\)\s*\(")


class MonitorDecoder:
    def __init__(self, problems: Counter[str], frame_period_s: float) -> None:
        """Assume `frame_period_s` between messages until the server's clock provides a measured period."""
        self.game_state = MonitorGameState()
        self.time = -math.inf
        self.frame_period_s = frame_period_s
        self.agent_index = AgentIndex(SceneGraph(), "")
        self._problems = problems
        self._field = self.game_state.build_field_geometry()
        self._server_time = math.nan
        self._positions: dict[object, tuple[float, float]] = {}

    def decode_message(self, message: bytes) -> tuple[SceneView, list[TimelineEvent]]:
        """Return the scene and the new events in `message`. Raise ValueError if it is malformed."""
        rsmp_match = _RSMP_HEADER.match(message)
        header = (_RSMP_SCENE if rsmp_match else _SIMSPARK_SCENE).search(message)
        if (rsmp_match and rsmp_match[1] != b"1") or not (rsmp_match or header):
            raise ValueError("unknown monitor dialect: expected RSMP version 1, or an RSG or RDS header")
        graph, is_full_frame = self.agent_index.graph, header is not None and header[1] in (b"full", b"RSG")
        if header:
            graph = graph.resolve_topology(message, header.end()) if is_full_frame else graph
            end, invalid_count = graph.update_poses(message, header.end())
            self._problems += Counter({"numbers in the scene that are not finite": invalid_count})
            message = message[: header.end()] + message[end:]
        entries = _extract_state_entries(sexp.parse_expression(message), bool(rsmp_match))
        self._advance_time(dict(entries).get("gt" if rsmp_match else "time", []))
        self.game_state.is_rsmp = bool(rsmp_match)
        events = self.game_state.apply_entries(entries, self.time)
        if is_full_frame:
            self._field = self.game_state.build_field_geometry()
        if (
            graph is not self.agent_index.graph
            or self.game_state.get_team_name(1) != self.agent_index.right_team
        ):
            self.agent_index = AgentIndex(graph, self.game_state.get_team_name(1))
        return self._build_scene(), events

    def _advance_time(self, clock_atoms: list[str]) -> None:
        try:
            server_time = float(clock_atoms[0])
        except IndexError, ValueError:
            server_time = math.nan
        if is_valid_frame_period(server_time - self._server_time):
            self.frame_period_s = server_time - self._server_time
        self._server_time, self.time = server_time, max(0.0, self.time + self.frame_period_s)

    def _build_scene(self) -> SceneView:
        agent_index, previous_positions, self._positions = self.agent_index, self._positions, {}
        world_transforms = agent_index.graph.compute_transforms()

        def estimate_velocity(key: object, x: float, y: float) -> tuple[float, float]:
            self._positions[key] = x, y
            old_x, old_y = previous_positions.get(key, (x, y))
            return (x - old_x) / self.frame_period_s, (y - old_y) / self.frame_period_s

        layer, head_poses = SceneLayer("Truth", "truth", [], []), []
        if agent_index.ball is not None:
            x, y, z = world_transforms[agent_index.ball, :3, 3].tolist()
            layer.balls.append(BallView(x, y, z, *estimate_velocity("ball", x, y)))
        meshes = np.array([(agent.torso, agent.head) for agent in agent_index.agents], np.int64).reshape(
            -1, 2
        )
        for agent, (torso, head) in zip(
            agent_index.agents, world_transforms[meshes, :3].swapaxes(2, 3).tolist(), strict=True
        ):
            (x, y, z), forward = torso[3], torso[agent.forward_axis]
            pose = x, y, z, max(z, head[3][2]) + _HEAD_CLEARANCE_M, math.atan2(forward[1], forward[0])
            layer.robots.append(
                RobotView(
                    agent.team, agent.number, *pose, *estimate_velocity((agent.team, agent.number), x, y)
                )
            )
            head_poses.append(head[3] + head[agent.forward_axis] + head[agent.up_axis])
        return SceneView(
            self._field,
            self.game_state.build_scoreboard(),
            [layer],
            head_poses=head_poses,
            mesh_proxies=agent_index.compute_proxy_rows(world_transforms),
        )


def is_valid_frame_period(clock_step_s: float) -> bool:
    """Return False if `clock_step_s` between two messages indicates a stopped or reset server clock."""
    return _MIN_FRAME_PERIOD_S < clock_step_s <= _MAX_FRAME_PERIOD_S


def _extract_state_entries(message: sexp.Expression, is_rsmp: bool) -> list[tuple[str, list[str]]]:
    """Return the game state and environment entries of `message`, and for RSMP a "gt" time entry."""
    body = message[0] if message and isinstance(message[0], list) else []
    if not is_rsmp:
        return sexp.extract_entries(body)
    entries = []
    for component in body:
        if isinstance(component, list) and component and isinstance(head := component[0], list):
            if head[:2] == ["gt", "1"]:
                entries += sexp.extract_entries([["gt", *component[1:]]])
            elif head[:2] in (["gs", "1"], ["ge", "1"]):
                entries += sexp.extract_entries(component[1:])
    return entries
