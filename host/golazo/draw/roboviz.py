"""Encodes a `Drawing` as datagrams of RoboViz's drawing protocol."""

from collections.abc import Iterable, Iterator

from golazo.draw.drawing import CIRCLE, PATH, POINT, POLYGON, SPHERE, Drawing, Primitive, iterate_primitives
from golazo.model.color import Color

PORT = 32769
MAX_PACKET_BYTES = 512  # RoboViz truncates longer datagrams
SWAP, SHAPE, ANNOTATION, SELECT = range(4)  # a command's first byte
POSITION_ANNOTATION, AGENT_ANNOTATION, CLEAR_AGENT_ANNOTATION = range(3)  # an annotation's second byte
NUMBER_BYTES = 6
RIGHT_TEAM = 0x80  # yellow; blue is the left team
# An agent annotation has no set, so each label is also sent as a marker in its set: a position annotation
# at (agent byte, format version, LABEL_MARKER_Z), which is beyond any camera's far plane.
LABEL_MARKER_VERSION, LABEL_MARKER_Z = 1, -99_999

# These limits make every command fit in one packet.
_MAX_NAME_BYTES = 200
_MAX_TEXT_BYTES = 280
_MAX_POLYGON_VERTICES = 16

_MIN_NUMBER, _MAX_NUMBER = -99_999, 999_999  # the range of NUMBER_BYTES characters


def encode_packets(drawing: Drawing, prefix: str, stale_label_ids: Iterable[int] = ()) -> list[bytes]:
    """Encode all shapes and labels, then one swap of `prefix`. Clear the labels of `stale_label_ids`."""
    commands = [command for shape in iterate_primitives(drawing) for command in _encode_shape(shape)]
    commands += [
        bytes((ANNOTATION, CLEAR_AGENT_ANNOTATION, encode_agent(drawing.team, robot_id)))
        for robot_id in stale_label_ids
    ]
    labels: dict[int, list[str]] = {}
    for label in drawing.labels:
        labels.setdefault(label.robot_id, []).append(label.text)
        marker_position = encode_agent(drawing.team, label.robot_id), LABEL_MARKER_VERSION, LABEL_MARKER_Z
        commands.append(
            bytes((ANNOTATION, POSITION_ANNOTATION))
            + _encode_numbers(*marker_position)
            + bytes((255, 255, 255))
            + _encode_string(label.text, _MAX_TEXT_BYTES)
            + _encode_string(drawing.set_names[label.set_index], _MAX_NAME_BYTES)
        )
    for robot_id, texts in labels.items():
        header = bytes((ANNOTATION, AGENT_ANNOTATION, encode_agent(drawing.team, robot_id), 255, 255, 255))
        commands.append(header + _encode_string(" | ".join(texts), _MAX_TEXT_BYTES))
    commands.append(bytes((SWAP, 0)) + _encode_string(prefix, _MAX_NAME_BYTES))
    return list(_pack_commands(commands))


def encode_clear_packets(labelled_agents: Iterable[int]) -> list[bytes]:
    """Encode two swaps of all sets, which empty both buffers, and clear the labels of `labelled_agents`."""
    commands = [bytes((SWAP, 0, 0))] * 2
    commands += [bytes((ANNOTATION, CLEAR_AGENT_ANNOTATION, agent)) for agent in labelled_agents]
    return list(_pack_commands(commands))


def encode_agent(team: Color, robot_id: int) -> int:
    """Return the protocol's agent byte. Its numbering starts at 1, so `robot_id` 0 wraps to 127."""
    return (RIGHT_TEAM if team is Color.YELLOW else 0) | (robot_id - 1) % RIGHT_TEAM


def decode_agent(byte: int) -> tuple[Color, int]:
    """Return the team and the robot ID of an agent `byte`."""
    return Color.YELLOW if byte & RIGHT_TEAM else Color.BLUE, (byte + 1) % RIGHT_TEAM


def _pack_commands(commands: Iterable[bytes]) -> Iterator[bytes]:
    """Concatenate whole `commands` into packets of at most `MAX_PACKET_BYTES` bytes."""
    packet = b""
    for command in commands:
        if len(packet) + len(command) > MAX_PACKET_BYTES:
            yield packet
            packet = b""
        packet += command
    yield packet


def _encode_shape(shape: Primitive) -> Iterator[bytes]:
    name, rgb = _encode_string(shape.set_name, _MAX_NAME_BYTES), bytes(shape.rgba[:3])
    header, first_vertex = bytes((SHAPE, shape.kind)), shape.vertices[0]
    if shape.kind == CIRCLE:
        yield header + _encode_numbers(*first_vertex[:2], shape.radius, shape.width) + rgb + name
    elif shape.kind == PATH:
        yield header + _encode_numbers(*first_vertex, *shape.vertices[1], shape.width) + rgb + name
    elif shape.kind in (POINT, SPHERE):
        yield (
            header
            + _encode_numbers(*first_vertex, shape.width if shape.kind == POINT else shape.radius)
            + rgb
            + name
        )
    elif shape.kind == POLYGON:
        # A large convex polygon is split into a fan of smaller polygons.
        for start in range(1, len(shape.vertices) - 1, _MAX_POLYGON_VERTICES - 2):
            vertices = [first_vertex, *shape.vertices[start : start + _MAX_POLYGON_VERTICES - 1]]
            encoded_vertices = b"".join(_encode_numbers(*vertex) for vertex in vertices)
            yield header + bytes((len(vertices), *shape.rgba)) + encoded_vertices + name
    else:
        yield (
            bytes((ANNOTATION, POSITION_ANNOTATION))
            + _encode_numbers(*first_vertex)
            + rgb
            + _encode_string(shape.text, _MAX_TEXT_BYTES)
            + name
        )


def _encode_numbers(*values: float) -> bytes:
    """Encode `values` as six characters each, clamped because truncation would change the magnitude."""
    return b"".join((b"%.4f" % min(max(value, _MIN_NUMBER), _MAX_NUMBER))[:NUMBER_BYTES] for value in values)


def _encode_string(text: str, max_bytes: int) -> bytes:
    """Return `text` as zero-terminated UTF-8, truncated to `max_bytes` at a character boundary."""
    truncated_text = text.replace("\0", " ").encode(errors="replace")[:max_bytes].decode(errors="ignore")
    return truncated_text.encode() + b"\0"
