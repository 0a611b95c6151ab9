import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from golazo import draw
from golazo.draw.roboviz import decode_agent
from golazo_tools.viewer.drawings import store as limits
from golazo_tools.viewer.drawings.history import DrawingHistory
from golazo_tools.viewer.drawings.rows import convert_to_drawing
from golazo_tools.viewer.drawings.serialization import serialize_drawings
from golazo_tools.viewer.drawings.store import DrawingStore
from golazo_tools.viewer.timeline_store import TimelineStore

CLIENTS = ["fcportugal", "magma", "tinman", "tinman-de"]


def encode_point(name, x=b"1.0000"):
    return b"\1\2" + x + b"2.00000.00005.0000\xff\0\0" + name.encode() + b"\0"


def encode_swap(prefix=""):
    return b"\0\0" + prefix.encode() + b"\0"


class DrawingStoreHarness:
    def __init__(self, *datagrams):
        self.problems = Counter()
        self.store = DrawingStore(self.problems)
        self.store.receive_datagrams(datagrams)

    def send_datagrams(self, *datagrams):
        self.store.receive_datagrams(datagrams)
        return self

    @property
    def sets(self):
        return json.loads(json.dumps(serialize_drawings([convert_to_drawing(self.store.front_buffers)])))

    @property
    def shape_counts(self):
        return {name: len(shapes) for name, shapes in self.sets.items()}


def approximate_floats(value):
    """Wrap the floats in `value` in `pytest.approx`.

    The reference radii and centres were derived from vertices, and are accurate to 1e-4.
    """
    if isinstance(value, dict):
        return {key: approximate_floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return [approximate_floats(item) for item in value]
    return pytest.approx(value, abs=1e-4, rel=1e-6) if isinstance(value, float) else value


def load_recorded_datagrams(shared_data, client):
    entries = map(json.loads, (shared_data / "roboviz" / f"{client}.jsonl").read_text().splitlines())
    return [(bytes.fromhex(entry["hex"]), entry) for entry in entries]


@pytest.mark.parametrize("client", CLIENTS)
def test_recorded_client_datagrams_parse_as_in_roboviz(shared_data, client):
    harness, back_buffers, front_buffers = DrawingStoreHarness(), {}, {}
    for datagram, entry in load_recorded_datagrams(shared_data, client):
        if len(datagram) > 512:
            continue
        previous_problem_count, has_nan = harness.problems.total(), False
        harness.send_datagrams(datagram)
        annotations = harness.store.annotations
        labels = {
            decode_agent(byte): (list(rgb.to_bytes(3)), text.decode())
            for byte, (rgb, text) in annotations.labels.items()
        }
        for command in entry["roboviz"]["commands"]:
            agent = (command.get("side") == "right", command.get("number"))
            if command["op"] == "swap":
                for name in [name for name in back_buffers if name.startswith(command["prefix"])]:
                    front_buffers[name], back_buffers[name] = back_buffers[name], []
            elif command["op"] == "agent_text":
                assert labels[agent] == (command["color"], command["text"])
            elif command["op"] == "agent_clear":
                assert agent not in labels
            elif command["op"] == "select":
                assert decode_agent(annotations.selected_agent) == agent
            elif not (has_nan := "nan" in command.get("pos", ())):
                back_buffers.setdefault(command["set"], []).append(command)
                front_buffers.setdefault(command["set"], [])
        assert harness.sets == approximate_floats(front_buffers), entry["asked"]
        assert harness.problems.total() - previous_problem_count == (
            has_nan or entry["roboviz"]["error"] is not None
        )


@pytest.mark.parametrize("client", CLIENTS[:3])
def test_datagrams_over_roboviz_size_limit_are_parsed(shared_data, client):
    oversized = [
        (datagram, entry["asked"])
        for datagram, entry in load_recorded_datagrams(shared_data, client)
        if len(datagram) > 512
    ]
    assert len(oversized) >= 2
    for datagram, requested in (pair for pair in oversized if pair[0][0] != 0):
        harness = DrawingStoreHarness(datagram)
        [(name, shapes)] = (
            harness if any(harness.shape_counts.values()) else harness.send_datagrams(encode_swap())
        ).sets.items()
        assert name.endswith(requested["name"])
        if requested["op"] == "polygon":
            assert shapes[0]["vertices"] == requested["vertices"]
        elif requested["op"] == "outline":
            assert [line["a"] for line in shapes] == requested["vertices"]
        else:
            assert [shape["op"] for shape in shapes] == [requested["op"]]
        assert not harness.problems


def test_swap_applies_only_to_sets_matching_prefix():
    harness = DrawingStoreHarness(
        encode_point("a.1"), encode_point("a.10") * 2, encode_point("a.2"), encode_point("A.1")
    )
    assert not any(harness.shape_counts.values())
    assert harness.send_datagrams(encode_swap("a.1"), encode_swap("none")).shape_counts == {
        "a.1": 1,
        "a.10": 2,
        "a.2": 0,
        "A.1": 0,
    }
    assert harness.send_datagrams(encode_swap()).shape_counts == {"a.1": 0, "a.10": 0, "a.2": 1, "A.1": 1}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (b"-.5000", -0.5),
        (b"+1.5  ", 1.5),
        (b"\0\0 2.\0", 2),
        (b"1.5e-3", 0.0015),
        (b"2.5f  ", 2.5),
        (b"-6000.", -6000),
    ],
)
def test_java_float_syntax_is_parsed(text, value):
    assert DrawingStoreHarness(encode_point("a", text) + encode_swap()).sets["a"][0]["pos"][0] == value


@pytest.mark.parametrize(
    "text", [b"1_000.", b"   nan", b"   inf", b"1,5000", b"      ", b"1.2.30", b"1e    ", b"-     "]
)
def test_malformed_number_discards_only_remainder_of_datagram(text):
    harness = DrawingStoreHarness(
        encode_point("a") + encode_point("b", text) + encode_point("c"), encode_swap()
    )
    assert (harness.shape_counts, harness.problems.total()) == ({"a": 1}, 1)


@pytest.mark.parametrize(
    "skipped", [encode_point("b", b"   NaN"), encode_point("b", b"9e99  "), b"\2\x09", b"\3\1"]
)
def test_recoverable_error_skips_only_its_command(skipped):
    harness = DrawingStoreHarness(skipped + encode_point("a") + encode_swap())
    assert (harness.shape_counts, harness.problems.total()) == ({"a": 1}, 1)


def test_unterminated_and_invalid_utf8_strings_are_accepted():
    assert DrawingStoreHarness(encode_point("a")[:-1] + b"\xff", b"\0\0a").shape_counts == {"a\ufffd": 1}


command_fragments = st.sampled_from(
    [encode_point("a"), encode_swap(), b"\1\4", b"\2\0", b"\2\1", b"1.0000" * 3, b"\1\4\0\0\0\0\0"]
)


@given(st.lists(st.lists(command_fragments | st.binary(max_size=9), max_size=8).map(b"".join), max_size=4))
def test_store_remains_usable_after_arbitrary_bytes(datagrams):
    harness = DrawingStoreHarness(*datagrams, encode_swap())
    assert all(shape["set"] in harness.sets for shapes in harness.sets.values() for shape in shapes)
    assert harness.send_datagrams(encode_point("next") + encode_swap("next")).shape_counts["next"] == 1


def test_back_buffer_overflow_clears_only_largest_set():
    harness = DrawingStoreHarness(encode_point("small"))
    for _ in range(12):
        harness.send_datagrams(*[encode_point("flood") * 1000] * 100)
    assert "unswapped vertices" in next(iter(harness.problems))
    harness.send_datagrams(encode_swap("small"))
    assert harness.shape_counts == {"small": 1, "flood": 0}


def test_set_and_front_vertex_limits_are_enforced():
    harness = DrawingStoreHarness(
        *(encode_point(f"static.{index}") for index in range(limits.MAX_SETS + 7)), encode_swap()
    )
    assert (len(harness.store.front_buffers), harness.problems.total()) == (limits.MAX_SETS, 7)
    harness.send_datagrams(
        encode_swap() * 20_000,
        *[encode_point("large") * 1000] * (limits.MAX_FRONT_VERTICES // 1000 + 1),
        encode_swap(),
    )
    assert (harness.shape_counts, harness.problems.total()) == ({"large": 0}, 8)


def test_history_returns_drawings_valid_at_each_time():
    history = DrawingHistory(DrawingStore(Counter()), TimelineStore(1 << 20))
    history.receive_datagrams(
        1.0, [encode_point("static") + encode_point("moving") + encode_swap() + b"\2\1\6\0\0\0hello\0"]
    )
    history.receive_datagrams(2.0, [encode_point("moving") * 2 + encode_swap("moving") + b"\2\2\6"])
    history.store.clear()
    history.commit_changes(3.0)
    for time, expected in [(2.5, [1, 2]), (0.5, []), (3.0, [0, 0]), (1.0, [1, 1])]:
        sets = serialize_drawings([convert_to_drawing(history.get_sets_at(time))])
        assert [len(sets[name]) for name in sorted(sets, reverse=True)] == expected
    assert [bool(history.get_annotations_at(time).labels) for time in (1.5, 2.0)] == [True, False]


positions = st.tuples(st.floats(-50, 50), st.floats(-50, 50))


@given(st.text(max_size=400), st.text(max_size=400), st.lists(positions, min_size=3, max_size=60))
def test_canvas_packets_fit_roboviz_size_limit_and_round_trip(name, text, corners):
    canvas = draw.Canvas()
    with draw.onto(canvas):
        draw.polygon(name, corners)
        draw.path(name, corners)
        draw.text(name, (1e9, -1e9), text * 9)
        draw.sphere(name, (1, 2, 3), 0.5)
        draw.label(name, 0, text * 9)
    assert max(map(len, canvas.encode_packets())) <= 512
    # A command split across packets would be counted in `problems`.
    harness = DrawingStoreHarness(*canvas.encode_packets())
    [shapes] = harness.sets.values()
    assert not harness.problems
    assert sum(len(shape["vertices"]) - 2 for shape in shapes if shape["op"] == "polygon") == len(corners) - 2
    starts = [shape["a"][:2] for shape in shapes if shape["op"] == "line"]
    assert starts == [pytest.approx(corner, abs=0.011) for corner in corners[:-1]]
    label_marker = [127, 1, -99_999]
    assert [shape["pos"] for shape in shapes[-3:]] == [[999_999, -99_999, 0], [1, 2, 3], label_marker]
    assert [decode_agent(byte) for byte in harness.store.annotations.labels] == [(0, 0)]
