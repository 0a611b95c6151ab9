"""Serializes drawings for scripts and tests, as the JSON body of `GET /api/drawings`."""

from collections.abc import Iterable
from typing import Any

from golazo.draw.drawing import CIRCLE, PATH, POINT, POLYGON, SPHERE, Drawing, Primitive, iterate_primitives


def serialize_drawings(drawings: Iterable[Drawing]) -> dict[str, list[dict[str, Any]]]:
    """Return the shapes and robot labels of `drawings` as JSON objects, grouped by set name."""
    sets: dict[str, list[dict[str, Any]]] = {}
    for drawing in drawings:
        for name in drawing.set_names:
            sets.setdefault(name, [])
        for shape in iterate_primitives(drawing):
            sets[shape.set_name].append(
                {"set": shape.set_name, "color": shape.rgba[:3]} | _serialize_shape(shape)
            )
        for index, robot_id, text in drawing.labels:
            label = {"op": "label", "team": drawing.team.label, "robot": robot_id, "text": text}
            sets[drawing.set_names[index]].append({"set": drawing.set_names[index]} | label)
    return sets


def _serialize_shape(shape: Primitive) -> dict[str, Any]:
    vertices = [[_round_significant(value) for value in vertex] for vertex in shape.vertices]
    radius, width = _round_significant(shape.radius), _round_significant(shape.width)
    if shape.kind == CIRCLE:
        return {"op": "circle", "center": vertices[0][:2], "radius": radius, "thickness": width}
    if shape.kind == PATH:
        return {"op": "line", "a": vertices[0], "b": vertices[1], "thickness": width}
    if shape.kind == POINT:
        return {"op": "point", "pos": vertices[0], "size": width}
    if shape.kind == SPHERE:
        return {"op": "sphere", "pos": vertices[0], "radius": radius}
    if shape.kind == POLYGON:
        return {"op": "polygon", "color": shape.rgba, "vertices": vertices}
    return {"op": "annotation", "pos": vertices[0], "text": shape.text}


def _round_significant(value: float) -> float:
    """Round `value` to the protocol's six digits. Further digits are float32 rounding error."""
    return float(f"{value:.6g}")
