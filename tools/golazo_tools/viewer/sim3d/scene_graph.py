"""The scene graph: its topology comes from a full frame, and its poses from every frame."""

import re
from dataclasses import dataclass

import numpy as np

from golazo_tools.viewer.sim3d import sexp
from golazo_tools.viewer.sim3d.poses import NO_NODE, TransformArray, compute_world_transforms, parse_poses

MAX_NODES = 20_000  # 22 robots have 1,237 nodes
_MATRIX_PATTERN = re.compile(rb"\(SLT[^()]*\)")


@dataclass(slots=True)
class SceneNode:
    parent: int
    properties: dict[str, list[str]]


class SceneGraph:
    def __init__(self, topology: bytes = b"") -> None:
        self.topology = topology
        self.nodes: list[SceneNode] = []
        self._add_children(sexp.parse_expression(topology), NO_NODE)
        node_count = len(self.nodes)
        self._parents = np.array([node.parent for node in self.nodes], np.int64)
        self._first_child, self._next_sibling = np.full((2, node_count + 1), NO_NODE, np.int64)
        for index in reversed(range(node_count)):  # the extra last entry is the parent of the roots
            parent = self.nodes[index].parent
            self._next_sibling[index], self._first_child[parent] = self._first_child[parent], index
        self._local_transforms = np.tile(np.eye(4), (node_count, 1, 1))
        self.visible = np.ones(node_count, np.bool_)

    def resolve_topology(self, message: bytes, start: int) -> SceneGraph:
        """Return this graph if the full frame at offset `start` has its topology, and otherwise a new one."""
        end, _ = self._parse_nodes(message, start, NO_NODE)
        topology = _MATRIX_PATTERN.sub(b"", message[start:end])
        return self if topology == self.topology else SceneGraph(topology)

    def update_poses(self, message: bytes, start: int) -> tuple[int, int]:
        """Read the poses of the nodes at offset `start`. Return their end offset and invalid number count."""
        return self._parse_nodes(message, start, self._first_child[NO_NODE])

    def compute_transforms(self) -> TransformArray:
        world_transforms = np.empty_like(self._local_transforms)
        compute_world_transforms(self._parents, self._local_transforms, world_transforms)
        return world_transforms

    def _parse_nodes(self, message: bytes, start: int, root: int) -> tuple[int, int]:
        text = np.frombuffer(message, np.uint8)
        tree = self._first_child, self._next_sibling
        end, invalid_count = parse_poses(text, start, root, *tree, self._local_transforms, self.visible)
        if end < 0:
            raise ValueError(
                f"the nodes at offset {start} are unbalanced or deeper than {sexp.MAX_DEPTH} levels"
            )
        return end, invalid_count

    def _add_children(self, expression: sexp.Expression, parent: int) -> None:
        for item in expression:
            if isinstance(item, list) and item[:1] == ["nd"]:
                if len(self.nodes) >= MAX_NODES:
                    raise ValueError(f"the scene graph has more than {MAX_NODES} nodes")
                self.nodes.append(SceneNode(parent, dict(sexp.extract_entries(item))))
                self._add_children(item, len(self.nodes) - 1)
