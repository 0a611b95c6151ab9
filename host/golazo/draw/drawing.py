"""The drawings of one frame, as arrays in field coordinates."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from golazo.model.color import Color

# Shape kinds. The first five equal RoboViz's codes; a RoboViz line is a path with two vertices.
CIRCLE, PATH, POINT, SPHERE, POLYGON, TEXT, SCORED = range(7)  # z of a SCORED vertex holds its score
# Columns of `Drawing.shapes`. Each shape uses the next COUNT rows of `Drawing.vertices`.
SET, KIND, RGB, ALPHA, WIDTH, RADIUS, COUNT = range(7)
SHAPE_COLUMNS = 7
OPAQUE = 255


class Label(NamedTuple):
    """Text that is attached to a robot."""

    set_index: int
    robot_id: int
    text: str


@dataclass(slots=True)
class Drawing:
    """The shapes, labels and plot samples of one frame."""

    set_names: list[str]
    shapes: NDArray[np.float32]
    vertices: NDArray[np.float32]  # rows of x, y, z
    texts: list[str] = field(default_factory=list)  # one per TEXT shape, in shape order
    labels: list[Label] = field(default_factory=list)
    plots: dict[str, float] = field(default_factory=dict)
    team: Color = Color.BLUE  # the team of the labelled robots


class Primitive(NamedTuple):
    """A single shape of a kind that RoboViz supports."""

    set_name: str
    kind: int
    rgba: tuple[int, int, int, int]
    width: float
    radius: float
    vertices: list[list[float]]
    text: str = ""


def iterate_primitives(drawing: Drawing) -> Iterator[Primitive]:
    """Yield the shapes of `drawing`, with paths split into segments and scores mapped to colours."""
    vertices, texts, start = drawing.vertices.tolist(), iter(drawing.texts), 0
    for set_index, kind, rgb, alpha, width, radius, vertex_count in drawing.shapes.tolist():
        shape_vertices = vertices[start : start + int(vertex_count)]
        start += int(vertex_count)
        red, green, blue = int(rgb).to_bytes(3)
        shape = Primitive(
            drawing.set_names[int(set_index)],
            int(kind),
            (red, green, blue, int(alpha)),
            width,
            radius,
            shape_vertices,
        )
        if kind == PATH:
            yield from (shape._replace(vertices=list(endpoints)) for endpoints in pairwise(shape_vertices))
        elif kind == SCORED:
            for x, y, score in shape_vertices:
                yield shape._replace(kind=POINT, rgba=_map_score_to_color(score), vertices=[[x, y, 0.0]])
        else:
            yield shape._replace(text=next(texts)) if kind == TEXT else shape


def _map_score_to_color(score: float) -> tuple[int, int, int, int]:
    red = round(255 * score)
    return red, 0, 255 - red, OPAQUE
