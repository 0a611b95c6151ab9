"""Accumulates the drawings of one team for one frame."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from golazo.draw import payload, roboviz
from golazo.draw.drawing import OPAQUE, SCORED, SET, SHAPE_COLUMNS, TEXT, Drawing, Label
from golazo.model.color import Color
from golazo.model.geometry import Vec

type Coordinates = Iterable[float]
type Rgb = tuple[int, int, int]


class Canvas:
    """A buffer for the shapes, labels and plot samples of one frame.

    Args:
        team: The team whose robots the labels refer to.
        owner: Prefix of every name. The default is the colour of `team`, as in "blue.attack.pass".
    """

    def __init__(self, team: Color = Color.BLUE, owner: str = "") -> None:
        self.team = team
        self.owner = owner
        self.flipped = False  # True if the team's coordinate frame is the field's rotated by 180°
        self.origin = 0.0, 0.0  # of the drawn coordinates in the team's frame; not zero in a practice area
        self.clear()

    def clear(self) -> None:
        self.plots: dict[str, float] = {}
        self._set_indices: dict[str, int] = {}
        self._shapes: list[float] = []
        self._vertices: list[float] = []
        self._scored_shapes: list[float] = []
        self._scored_vertices: list[ArrayLike] = []
        self._texts: list[str] = []
        self._labels: list[Label] = []

    @property
    def prefix(self) -> str:
        return f"{self.owner or self.team.label}."

    def add_shape(
        self,
        name: str,
        kind: int,
        positions: Iterable[Coordinates],
        color: Rgb,
        width: float = 0.0,
        radius: float = 0.0,
        opacity: float = 1.0,
    ) -> bool:
        """Append a shape to the set `name`, and return whether it was added.

        An empty or non-finite shape is skipped without an exception, so that a drawing never stops a match.
        """
        flat_vertices: list[float] = []
        if isinstance(positions, np.ndarray) and positions.shape[1:] == (3,):
            flat_vertices = positions.ravel().tolist()
        else:
            for position in positions.tolist() if isinstance(positions, np.ndarray) else positions:
                flat_vertices += (
                    (position.x, position.y, 0.0) if type(position) is Vec else (*position, 0.0)[:3]
                )
        if not flat_vertices or not math.isfinite(sum(flat_vertices) + width + radius + opacity):
            return False
        red, green, blue = color
        rgb = (int(red) & 255) << 16 | (int(green) & 255) << 8 | int(blue) & 255
        alpha = OPAQUE if opacity >= 1 else OPAQUE * max(opacity, 0.0)
        self._shapes += (
            self._register_set(name),
            kind,
            rgb,
            alpha,
            abs(width),
            abs(radius),
            len(flat_vertices) // 3,
        )
        self._vertices += flat_vertices
        return True

    def add_scored_points(self, name: str, table_xy: ArrayLike, scores: ArrayLike, size: float) -> None:
        """Append the finite rows of `table_xy` to the set `name`, with `scores` clipped to [0, 1]."""
        positions = np.asarray(table_xy, np.float32)
        if positions.size:
            rows = np.column_stack((positions[:, :2], np.clip(scores, 0.0, 1.0)))
            if not math.isfinite(rows.sum()):
                rows = rows[np.isfinite(rows).all(axis=1)]
            self._scored_shapes += self._register_set(name), SCORED, 0, OPAQUE, size, 0.0, len(rows)
            self._scored_vertices.append(rows)

    def add_text(self, name: str, position: Coordinates, text: str, color: Rgb) -> None:
        if self.add_shape(name, TEXT, (position,), color):
            self._texts.append(str(text))

    def add_label(self, name: str, robot_id: int, text: str) -> None:
        self._labels.append(Label(self._register_set(name), int(robot_id), str(text)))

    def add_canvas(self, source: Canvas) -> None:
        """Append the shapes, labels and plot samples of `source`."""
        set_indices = [self._register_set(name) for name in source._set_indices]
        for shapes, added in (self._shapes, source._shapes), (self._scored_shapes, source._scored_shapes):
            first_index = len(shapes) + SET
            shapes += added
            shapes[first_index::SHAPE_COLUMNS] = [
                set_indices[int(index)] for index in added[SET::SHAPE_COLUMNS]
            ]
        self._vertices += source._vertices
        self._scored_vertices += source._scored_vertices
        self._texts += source._texts
        self._labels += [
            Label(set_indices[index], robot_id, text) for index, robot_id, text in source._labels
        ]
        self.plots |= source.plots

    def build_drawing(self) -> Drawing:
        """Return the current contents, transformed to field coordinates."""
        shapes = np.array(self._shapes + self._scored_shapes, np.float32).reshape(-1, SHAPE_COLUMNS)
        shape_vertices = np.array(self._vertices, np.float32).reshape(-1, 3)
        vertices = np.concatenate([shape_vertices, *self._scored_vertices], dtype=np.float32)
        if any(self.origin):
            vertices[:, :2] += self.origin
        if self.flipped:
            vertices[:, :2] *= -1
        prefix = self.prefix
        plots = {prefix + name: value for name, value in self.plots.items() if math.isfinite(value)}
        set_names = [prefix + name for name in self._set_indices]
        return Drawing(set_names, shapes, vertices, self._texts[:], self._labels[:], plots, self.team)

    def payload(self) -> bytes:
        """Serialize the current contents.

        Returns:
            The body of a drawings record in a log, in the format of docs/drawing.md.
        """
        return payload.encode_drawing(self.build_drawing())

    def encode_packets(self) -> list[bytes]:
        """Return the current contents as RoboViz datagrams. The last one ends with the swap command."""
        return roboviz.encode_packets(self.build_drawing(), self.prefix)

    def _register_set(self, name: str) -> int:
        return self._set_indices.setdefault(name, len(self._set_indices))
