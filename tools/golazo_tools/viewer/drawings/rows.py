"""The storage format of a drawing set: one float32 row per vertex, so appending shapes concatenates bytes."""

import numpy as np

from golazo.draw import drawing
from golazo.draw.drawing import Drawing

# COUNT is the number of vertices in a shape's first row, and 0 in its other rows.
KIND, RGB, ALPHA, WIDTH, RADIUS, COUNT, X, Y, Z = range(9)
COLUMN_COUNT = 9
ROW_BYTES = 4 * COLUMN_COUNT
# A text shape is followed by RADIUS rows of this kind, whose other columns hold zero-padded UTF-8.
TEXT_ROW_KIND = -1
CHARACTERS_PER_ROW = ROW_BYTES - 4


def convert_to_drawing(sets: dict[bytes, bytes]) -> Drawing:
    """Return a `Drawing` of `sets`, which maps each set name to its packed rows."""
    rows = np.frombuffer(b"".join(sets.values()), np.float32).reshape(-1, COLUMN_COUNT)
    set_indices = np.repeat(np.arange(len(sets)), [len(content) // ROW_BYTES for content in sets.values()])
    is_vertex = rows[:, KIND] != TEXT_ROW_KIND
    vertices = rows[is_vertex]
    is_first = vertices[:, COUNT] > 0
    shapes = np.column_stack((set_indices[is_vertex][is_first], vertices[is_first, :X])).astype(np.float32)
    characters, texts, offset = rows[~is_vertex, 1:].tobytes(), [], 0
    for row_count in shapes[shapes[:, drawing.KIND] == drawing.TEXT, drawing.RADIUS].astype(int).tolist():
        end = offset + row_count * CHARACTERS_PER_ROW
        texts.append(characters[offset:end].rstrip(b"\0").decode(errors="replace"))
        offset = end
    names = [name.decode(errors="replace") for name in sets]
    return Drawing(names, shapes, np.ascontiguousarray(vertices[:, X:]), texts)
