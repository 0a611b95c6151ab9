"""Serializes a `Drawing` as the body of a log record. docs/drawing.md specifies the format."""

import json
import struct
from typing import Any

import numpy as np

from golazo.draw.drawing import COUNT, KIND, RADIUS, SCORED, SET, SHAPE_COLUMNS, TEXT, WIDTH, Drawing, Label
from golazo.model.color import Color

VERSION = 1
_HEADER = struct.Struct("<BBIII")  # version, team, plots size, strings size, shape count
VERTEX_BYTES = 6
_SHAPE = struct.Struct(f"<{SHAPE_COLUMNS}f")
_MM_PER_M = 1000  # int16 millimetres cover 32 m, at half the size of a float32
_MAX_COORDINATE_MM = 32_767
_MAX_INTEGER_VALUE = 0xFFFFFF  # the largest RGB value; float32 is exact up to here
_JSON_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def encode_drawing(drawing: Drawing) -> bytes:
    """Serialize `drawing`. Vertices are rounded to millimetres, and plot values to six digits."""
    plots = _encode_json({name: float(f"{value:.6g}") for name, value in drawing.plots.items()})
    strings = _encode_json([drawing.set_names, drawing.texts, drawing.labels])
    vertices_mm = np.rint(drawing.vertices * _MM_PER_M)
    vertices = np.maximum(np.minimum(vertices_mm, _MAX_COORDINATE_MM), -_MAX_COORDINATE_MM).astype("<i2")
    header = _HEADER.pack(VERSION, drawing.team, len(plots), len(strings), len(drawing.shapes))
    return b"".join((header, plots, strings, drawing.shapes.astype("<f4").tobytes(), vertices.tobytes()))


def decode_plots(payload: bytes) -> dict[str, float]:
    """Decode only the plot values, much faster than `decode_drawing`. Raise ValueError if malformed."""
    try:
        plots = json.loads(payload[_HEADER.size : _HEADER.size + _unpack_header(payload)[2]])
        return {name: float(value) for name, value in plots.items()}
    except (AttributeError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(
            f"malformed plots in payload: expected a JSON object of numbers ({error})"
        ) from error


def decode_drawing(payload: bytes) -> Drawing:
    """Deserialize `payload`. Raise ValueError if it is malformed or has an unsupported version."""
    _, team, plots_size, strings_size, shape_count = _unpack_header(payload)
    strings_offset = _HEADER.size + plots_size
    shapes_offset = strings_offset + strings_size
    try:
        set_names, texts, labels = json.loads(payload[strings_offset:shapes_offset])
        set_names, texts = [str(name) for name in set_names], [str(text) for text in texts]
        labels = [Label(int(index), int(robot_id), str(text)) for index, robot_id, text in labels]
        shapes = np.frombuffer(payload, "<f4", shape_count * SHAPE_COLUMNS, shapes_offset).reshape(
            -1, SHAPE_COLUMNS
        )
    except (TypeError, OverflowError, RecursionError) as error:
        raise ValueError(
            f"malformed drawing payload: expected three JSON lists and {shape_count} shapes ({error})"
        ) from error
    vertices_mm = np.frombuffer(payload, "<i2", offset=shapes_offset + shapes.nbytes).reshape(-1, 3)
    vertices = (vertices_mm / _MM_PER_M).astype(np.float32)
    drawing = Drawing(set_names, shapes, vertices, texts, labels, decode_plots(payload), Color(team))
    if not _is_consistent(drawing):
        raise ValueError(
            "inconsistent drawing payload: expected shape values in range, and matching set indices, "
            "vertex count and text count"
        )
    return drawing


def locate_vertices(payload: bytes) -> tuple[int, int]:
    """Return the offsets of the vertices, and of the final scored points. Raise ValueError if malformed."""
    _, _, plots_size, strings_size, shape_count = _unpack_header(payload)
    shapes_offset = _HEADER.size + plots_size + strings_size
    offset, scored_offset = shapes_offset + shape_count * _SHAPE.size, len(payload)
    if offset > len(payload) or (len(payload) - offset) % VERTEX_BYTES:
        raise ValueError(f"drawing payload of {len(payload)} bytes: expected whole vertices from {offset}")
    for shape_offset in reversed(range(shapes_offset, offset, _SHAPE.size)):
        shape = _SHAPE.unpack_from(payload, shape_offset)
        if shape[KIND] != SCORED or not 0 <= shape[COUNT] * VERTEX_BYTES <= scored_offset - offset:
            break
        scored_offset -= int(shape[COUNT]) * VERTEX_BYTES
    return offset, scored_offset


def _unpack_header(payload: bytes) -> tuple[int, ...]:
    if len(payload) < _HEADER.size:
        raise ValueError(f"truncated drawing payload: {len(payload)} bytes, expected at least {_HEADER.size}")
    if payload[0] != VERSION:
        raise ValueError(f"unsupported drawing format version {payload[0]}: expected {VERSION}")
    return _HEADER.unpack_from(payload)


def _is_consistent(drawing: Drawing) -> bool:
    """Return whether all shape values are in range, and all indices and counts match the arrays."""
    shapes = drawing.shapes
    max_values = np.full(SHAPE_COLUMNS, _MAX_INTEGER_VALUE, np.float32)
    max_float = np.finfo("f4").max
    max_values[[SET, KIND, WIDTH, RADIUS]] = len(drawing.set_names) - 1, SCORED, max_float, max_float
    return bool(
        ((shapes >= 0) & (shapes <= max_values)).all()
        and shapes[:, COUNT].astype(np.int64).sum() == len(drawing.vertices)
        and np.count_nonzero(shapes[:, KIND] == TEXT) == len(drawing.texts)
        and all(0 <= label.set_index < len(drawing.set_names) for label in drawing.labels)
    )


def _encode_json(value: Any) -> bytes:
    return _JSON_ENCODER.encode(value).encode()
