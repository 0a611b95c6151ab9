"""Definitions shared by all codecs: strict parsing, unit conversions and the league's team numbers."""

import math

import numpy as np
from google.protobuf.message import DecodeError, Message

from golazo.model.arrays import FloatArray, Table
from golazo.model.color import Color

MM_PER_M = 1000.0
US_PER_S = 1e6
MAX_DISTANCE_M = 100.0  # from the field center; exceeds any venue, so a larger coordinate is invalid

TEAM_NUMBERS = frozendict({Color.YELLOW: 1, Color.BLUE: 2})
COLORS_BY_TEAM_NUMBER = frozendict({number: color for color, number in TEAM_NUMBERS.items()})


class PacketDecodeError(ValueError):
    """A payload is not a valid message of the expected type. Callers count the error and continue."""


def parse_partial_packet[Packet: Message](packet_type: type[Packet], payload: bytes) -> Packet:
    """Parse `payload` as `packet_type` without the required-field check, which is slower than parsing."""
    try:
        return packet_type.FromString(payload)
    except DecodeError as error:
        raise PacketDecodeError(
            f"payload of {len(payload)} bytes is not a valid {packet_type.__name__}"
        ) from error


def parse_packet[Packet: Message](packet_type: type[Packet], payload: bytes) -> Packet:
    """Parse `payload` as `packet_type`. Raise `PacketDecodeError` if it is malformed or incomplete."""
    packet = parse_partial_packet(packet_type, payload)
    if not packet.IsInitialized():
        raise PacketDecodeError(
            f"{packet_type.__name__} payload of {len(payload)} bytes lacks a required field"
        )
    return packet


def require_finite(*values: float) -> None:
    if not math.isfinite(sum(values)):
        raise PacketDecodeError(f"expected finite field values, got a sum of {sum(values)}")


def decode_text(data: bytes) -> str:
    return data.decode(errors="replace")


def to_microseconds(seconds: float) -> int:
    return round(seconds * US_PER_S)


def round_to_resolution(table: Table, resolution: FloatArray) -> Table:
    """Round each column to a multiple of its `resolution`. A power of two zeroes the mantissa's low bits."""
    return np.rint(table / resolution) * resolution + 0.0  # the sum replaces -0.0
