"""Identifies the ball and the agents in a scene graph, and creates the proxies of their meshes."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from golazo_tools.viewer.sim3d.mesh_proxies import create_mesh_proxy
from golazo_tools.viewer.sim3d.poses import NO_NODE, TransformArray
from golazo_tools.viewer.sim3d.scene_graph import SceneGraph, SceneNode

MAX_AGENTS = 128
_TORSO_PATTERN = re.compile(r"naobody\d?\.obj$|Trunk\.STL$")
_HEAD_PATTERN = re.compile(r"head\.obj$|H2\.STL$|Head_2")
_NUMBER_PATTERN = re.compile(r"matNum(\d{1,3})")
_TEAM_BY_MATERIAL = frozendict(matLeft=0, matRight=1)


@dataclass(slots=True)
class AgentNodes:
    """An agent's team and number, and the node indices of its torso and head."""

    team: int
    number: int
    torso: int
    head: int
    forward_axis: int  # in the frames of both meshes
    up_axis: int


class AgentIndex:
    def __init__(self, graph: SceneGraph, right_team: str) -> None:
        self.graph, self.right_team = graph, right_team
        self.ball: int | None = None
        self.agents: list[AgentNodes] = []
        nodes, proxies = [], []
        for members in _group_nodes(graph.nodes):
            team = self._classify_group({index: graph.nodes[index] for index in members})
            for index in members:
                if index != self.ball and (proxy := create_mesh_proxy(graph.nodes[index].properties, team)):
                    nodes.append(index)
                    proxies.append(proxy)
        self._nodes = np.array(nodes, np.int64)
        self._appearances = np.array([(proxy.primitive, proxy.rgb) for proxy in proxies], np.float32).reshape(
            -1, 2
        )
        self._proxy_transforms = np.array([proxy.transform for proxy in proxies]).reshape(-1, 4, 4)

    def compute_proxy_rows(self, world_transforms: TransformArray) -> NDArray[np.float32]:
        """Return one row per visible proxy: primitive, colour, and the top three rows of its world matrix."""
        matrices = (world_transforms[self._nodes] @ self._proxy_transforms)[:, :3].reshape(-1, 12)
        return np.hstack((self._appearances, matrices), dtype=np.float32)[self.graph.visible[self._nodes]]

    def _classify_group(self, members: dict[int, SceneNode]) -> int | None:
        """Register the ball or agent that `members` form. Return the agent's team, or None."""
        meshes = {
            index: node.properties["load"][0]
            for index, node in members.items()
            if node.properties.get("load")
        }
        description = next(iter(members.values())).properties
        materials = [
            material
            for node in members.values()
            for material in node.properties.get("resetMaterials", []) + node.properties.get("sMat", [])
        ]
        team = next(
            (_TEAM_BY_MATERIAL[material] for material in materials if material in _TEAM_BY_MATERIAL), None
        )
        number = next(
            (
                number_match[1]
                for material in materials
                if (number_match := _NUMBER_PATTERN.fullmatch(material))
            ),
            "",
        )
        if len(description.get("agent", ())) == 2:
            team, number = int(description["agent"][0] == self.right_team), description["agent"][1]
        if meshes and team is not None and number.isdecimal() and len(self.agents) < MAX_AGENTS:
            torso = next(
                (index for index, name in meshes.items() if _TORSO_PATTERN.search(name)), min(meshes)
            )
            head = next((index for index, name in meshes.items() if _HEAD_PATTERN.search(name)), torso)
            axes = (0, 2) if "agent" in description else (2, 1)
            self.agents.append(AgentNodes(team, int(number), torso, head, *axes))
        elif meshes and team is None and self.ball is None:
            # In the Standard Platform variant the ball is an untextured orange sphere.
            is_ball = "ball" in description or ("matOrange" in materials and len(meshes) == 1)
            self.ball = next(
                (index for index, name in meshes.items() if is_ball or name.endswith("soccerball.obj")), None
            )
        return team


def _group_nodes(nodes: list[SceneNode]) -> list[list[int]]:
    """Return the node indices of each object. Its root is top-level (SimSpark) or a description (RSMP)."""
    groups: dict[int, list[int]] = {}
    group_roots: list[int] = []
    for index, node in enumerate(nodes):
        is_group_root = node.parent == NO_NODE or "ball" in node.properties or "agent" in node.properties
        group_roots.append(index if is_group_root else group_roots[node.parent])
        groups.setdefault(group_roots[index], []).append(index)
    return list(groups.values())
