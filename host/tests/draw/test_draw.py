import math
import socket
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golazo import draw
from golazo.draw import payload
from golazo.draw.drawing import CIRCLE, PATH, POINT, POLYGON, TEXT, iterate_primitives
from golazo.draw.remote import RemoteViewer
from golazo.model.color import Color
from golazo.model.geometry import Vec


def create_sample_canvas():
    canvas = draw.Canvas(Color.YELLOW)
    with draw.onto(canvas):
        draw.line("pass", Vec(1, 2), (3, 4, 0.5), color=draw.RED)
        draw.points("support", np.array([[1.0, 1.0], [2.0, 2.0]]), np.array([0.0, 1.0]))
        draw.circle("zone", Vec(1, 0), 0.5)
        draw.polygon("shadow", [Vec(0, 0), Vec(1, 0), Vec(1, 1)])
        draw.path("path", np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0]]))
        draw.text("why", Vec(0, 1), "tör")
        draw.label("roles", 3, "keeper")
        draw.plot("speed", 1.5)
    return canvas


def test_payload_round_trip_preserves_drawing():
    drawing = payload.decode_drawing(create_sample_canvas().payload())
    shapes = list(iterate_primitives(drawing))
    assert [shape.kind for shape in shapes] == [PATH, CIRCLE, POLYGON, PATH, PATH, TEXT, POINT, POINT]
    assert shapes[0][:3] == ("yellow.pass", PATH, (*draw.RED, 255))
    assert shapes[0].vertices == [[1, 2, 0], [3, 4, 0.5]]
    assert shapes[5].text == "tör"
    assert [shape.rgba[:3] for shape in shapes[-2:]] == [(0, 0, 255), (255, 0, 0)]
    assert [(drawing.set_names[index], *rest) for index, *rest in drawing.labels] == [
        ("yellow.roles", 3, "keeper")
    ]
    assert (drawing.plots, drawing.team) == ({"yellow.speed": 1.5}, Color.YELLOW)


def test_flipped_canvas_transforms_vertices_to_field_coordinates():
    canvas = create_sample_canvas()
    canvas.flipped = True
    assert next(iterate_primitives(canvas.build_drawing())).vertices == [[-1, -2, 0], [-3, -4, 0.5]]


def test_only_innermost_canvas_receives_shapes():
    outer_canvas = draw.Canvas()
    assert not draw.enabled()
    with draw.onto(outer_canvas):
        with draw.onto(None):
            draw.point("discarded", (0, 0))
        draw.point("kept", (0, 0))
    assert outer_canvas.build_drawing().set_names == ["blue.kept"]


def test_empty_and_non_finite_shapes_are_skipped():
    canvas = draw.Canvas()
    with draw.onto(canvas):
        draw.line("a", (0, math.nan), (1, 1))
        draw.text("a", (math.inf, 0), "far")
        draw.path("a", [])
        draw.points("a", [], [])
        draw.points("a", [(0, 0), (1, 1)], [math.nan, 2.0])
        draw.plot("a", math.inf)
    drawing = payload.decode_drawing(canvas.payload())
    assert [shape.vertices for shape in iterate_primitives(drawing)] == [[[1, 1, 0]]]
    assert drawing.plots == {}


@given(st.data())
def test_corrupted_payload_decodes_consistently_or_raises_value_error(data):
    corrupted = bytearray(create_sample_canvas().payload())
    corrupted[data.draw(st.integers(0, len(corrupted) - 1))] = data.draw(st.integers(0, 255))
    try:
        drawing = payload.decode_drawing(
            bytes(corrupted[: data.draw(st.sampled_from([9, 100, len(corrupted)]))])
        )
    except ValueError:
        return
    assert all(shape.set_name in drawing.set_names for shape in iterate_primitives(drawing))


def test_unsupported_format_version_raises_value_error():
    with pytest.raises(ValueError, match="unsupported drawing format version 2"):
        payload.decode_drawing(b"\x02" + create_sample_canvas().payload()[1:])


def test_packets_match_roboviz_wire_format():
    canvas = draw.Canvas(owner="me")
    with draw.onto(canvas):
        draw.circle("a", (1.5, -2.25), 0.5, color=(255, 0, 0), width=3)
    assert canvas.encode_packets() == [b"\x01\x001.5000-2.2500.50003.0000\xff\x00\x00me.a\x00\x00\x00me.\x00"]


def test_remote_viewer_sends_frames_and_clears_stale_labels():
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(30)
        with RemoteViewer("me", port=receiver.getsockname()[1]) as viewer:
            with viewer.frame():
                draw.label("role", 7, "striker")
            with viewer.frame():
                pass
        marker = b"\x02\x006.00001.0000-99999\xff\xff\xffstriker\x00me.role\x00"
        assert receiver.recv(512) == marker + b"\x02\x01\x06\xff\xff\xffstriker\x00\x00\x00me.\x00"
        assert receiver.recv(512) == b"\x02\x02\x06\x00\x00me.\x00"


def test_remote_module_does_not_import_numba_pydantic_or_protobuf():
    script = "import sys, golazo.draw.remote; assert not {'numba', 'pydantic', 'google'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
