"""Codec for game event packets."""

from functools import lru_cache
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from golazo.league.codecs.common import (
    COLORS_BY_TEAM_NUMBER,
    TEAM_NUMBERS,
    US_PER_S,
    decode_text,
    parse_packet,
    require_finite,
    to_microseconds,
)
from golazo.league.proto import events_pb2
from golazo.model.events import EventType, GameEvent
from golazo.model.geometry import Vec

_ORIGIN = b"Golazo"
_EVENT_TYPES = {event_type.value: event_type for event_type in EventType}
_TEAM_FIELDS = ("by_team", "kicking_team")
_ROBOT_FIELDS = ("by_bot", "violator", "kicking_bot")  # the league's names for `GameEvent.by_robot`
_TIME_FIELD = "last_touch_by_team"


@lru_cache(maxsize=256)  # the controller repeats each event at 40 Hz until play resumes
def decode_event(payload: bytes) -> GameEvent:
    packet = parse_packet(events_pb2.GameEvent, payload)
    event = GameEvent(_EVENT_TYPES.get(packet.type, EventType.UNKNOWN), decode_text(packet.id))
    event.time = packet.created_timestamp / US_PER_S
    if name := packet.WhichOneof("event"):
        event.type = EventType[name.upper()]  # the body takes precedence: the type field is optional
        body = {
            field.name: _decode_field(field.name, value)
            for field, value in getattr(packet, name).ListFields()
        }
        event.by_team, event.location = body.pop("by_team", None), body.pop("location", None)
        event.by_robot = next((body.pop(key) for key in _ROBOT_FIELDS if key in body), None)
        event.details = {key: value for key, value in body.items() if value is not None}
    return event


def encode_event(event: GameEvent, epoch: float = 0.0) -> bytes:
    """Serialize `event`, adding `epoch` seconds to its times. Details without a packet field are omitted."""
    packet = events_pb2.GameEvent(type=event.type, id=event.id.encode(), origin=[_ORIGIN])
    packet.created_timestamp = max(0, to_microseconds(event.time + epoch))
    if event.type is not EventType.UNKNOWN:
        event_fields: dict[str, Any] = {"by_team": event.by_team, "location": event.location}
        event_fields |= dict.fromkeys(_ROBOT_FIELDS, event.by_robot) | event.details
        body = getattr(packet, event.type.name.lower())
        values = {
            field.name: field.default_value
            if event_fields.get(field.name) is None
            else _encode_field(field, event_fields[field.name], epoch)
            for field in body.DESCRIPTOR.fields
            if field.is_required or event_fields.get(field.name) is not None
        }
        body.CopyFrom(type(body)(**values))
    return packet.SerializeToString()


def _decode_field(name: str, value: Any) -> Any:
    if name in _TEAM_FIELDS:
        return COLORS_BY_TEAM_NUMBER.get(value)
    if name == _TIME_FIELD:
        return value / US_PER_S
    if isinstance(value, bytes):
        return decode_text(value)
    if isinstance(value, int | float):
        return value
    require_finite(value.x, value.y)
    return Vec(value.x, value.y)


def _encode_field(field: FieldDescriptor, value: Any, epoch: float) -> Any:
    if field.name in _TEAM_FIELDS:
        return TEAM_NUMBERS[value]
    if field.name == _TIME_FIELD:
        return max(0, to_microseconds(value + epoch))
    if isinstance(value, Vec):
        return {"x": value.x, "y": value.y}
    if isinstance(value, str):
        return value.encode()
    if field.type == field.TYPE_BOOL:
        return bool(value)
    return value if field.type == field.TYPE_FLOAT else int(value)
