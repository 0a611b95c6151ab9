"""Converts the label markers of `golazo.draw.roboviz` to robot labels that belong to a drawing set."""

import numpy as np

from golazo.draw import roboviz
from golazo.draw.drawing import COUNT, KIND, SET, TEXT, Drawing, Label
from golazo.model.color import Color

_AGENT_BYTES = np.arange(256)


def extract_labels(drawing: Drawing) -> list[Drawing]:
    """Return `drawing` without its label markers, then one drawing of labels for each labelled team."""
    shapes, vertices = drawing.shapes, drawing.vertices
    vertex_counts = shapes[:, COUNT].astype(int)
    text_rows = np.flatnonzero(shapes[:, KIND] == TEXT)
    vertex_rows = (vertex_counts.cumsum() - vertex_counts)[text_rows]
    agents, versions, heights = vertices[vertex_rows].T
    is_marker = (
        (heights == roboviz.LABEL_MARKER_Z)
        & (versions == roboviz.LABEL_MARKER_VERSION)
        & np.isin(agents, _AGENT_BYTES)
    )
    if not is_marker.any():
        return [drawing]
    labels: dict[Color, list[Label]] = {}
    for index in np.flatnonzero(is_marker).tolist():
        team, robot_id = roboviz.decode_agent(int(agents[index]))
        set_index = int(shapes[text_rows[index], SET])
        labels.setdefault(team, []).append(Label(set_index, robot_id, drawing.texts[index]))
    return [
        Drawing(
            drawing.set_names,
            np.delete(shapes, text_rows[is_marker], axis=0),
            np.delete(vertices, vertex_rows[is_marker], axis=0),
            [drawing.texts[index] for index in np.flatnonzero(~is_marker).tolist()],
        ),
        *(
            Drawing(drawing.set_names, shapes[:0], vertices[:0], [], labels=team_labels, team=team)
            for team, team_labels in labels.items()
        ),
    ]
