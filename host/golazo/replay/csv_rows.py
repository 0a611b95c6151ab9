"""Formats a snapshot as CSV rows in a kernel. Python's float formatting would take longer than tracking."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from golazo.model.arrays import Table
from golazo.model.color import Color
from golazo.model.jit import kernel, subkernel
from golazo.model.snapshot import COLOR, HEADING, ID, VX, VY, Snapshot, X, Y

ByteArray = Annotated[NDArray[np.uint8], "uint8[::1]"]

_DECIMAL_COUNT = 4
_MAX_MAGNITUDE = 1e13  # its digits and the next power of ten fit in 64 bits
_MAX_ROW_BYTES = 160  # after the timestamp: a label, and six numbers of at most 22 characters
_BLUE_LABEL, _YELLOW_LABEL = (np.frombuffer(f",{color.label},".encode(), np.uint8) for color in Color)
_COMMA, _MINUS, _POINT, _ZERO, _NEWLINE = b",-.0\n"


def format_rows(snapshot: Snapshot) -> bytes:
    """Return the rows of the ball and the robots, with columns `t,object,id,x,y,z,heading,vx,vy`."""
    timestamp, ball_row = b"%.6f" % snapshot.time, b""
    if ball := snapshot.ball:
        ball_row = b"%b,ball,,%.4f,%.4f,%.4f,,%.4f,%.4f\n" % (timestamp, *ball[:5])
    output = np.empty(len(snapshot.robots) * (len(timestamp) + _MAX_ROW_BYTES), np.uint8)
    size = _write_robot_rows(output, np.frombuffer(bytearray(timestamp), np.uint8), snapshot.robots)
    return ball_row + output[:size].tobytes()


@subkernel
def _write_text(output: ByteArray, offset: int, text: ByteArray) -> int:
    for index in range(len(text)):
        output[offset + index] = text[index]
    return offset + len(text)


@subkernel
def _write_number(output: ByteArray, offset: int, value: float, decimal_count: int) -> int:
    """Write `value` and a comma at `offset`, and return the offset after them."""
    if value < 0:
        output[offset] = _MINUS
        offset += 1
    magnitude = abs(value) if abs(value) < _MAX_MAGNITUDE else _MAX_MAGNITUDE
    digits = round(magnitude * 10.0**decimal_count)
    digit_count, limit = 1, 10
    while digit_count <= decimal_count or limit <= digits:
        digit_count, limit = digit_count + 1, limit * 10
    end = offset + digit_count + (decimal_count > 0)
    for index in range(end - 1, offset - 1, -1):
        if decimal_count and index == end - 1 - decimal_count:
            output[index] = _POINT
        else:
            output[index] = _ZERO + digits % 10
            digits //= 10
    output[end] = _COMMA
    return end + 1


@kernel
def _write_robot_rows(output: ByteArray, timestamp: ByteArray, robots: Table) -> int:
    """Write one row per robot to `output`, and return their size in bytes."""
    offset = 0
    for robot in robots:
        offset = _write_text(output, offset, timestamp)
        offset = _write_text(output, offset, _YELLOW_LABEL if robot[COLOR] else _BLUE_LABEL)
        offset = _write_number(output, offset, robot[ID], 0)
        for column in X, Y:
            offset = _write_number(output, offset, robot[column], _DECIMAL_COUNT)
        offset = _write_number(output, offset, 0.0, 0)
        for column in HEADING, VX, VY:
            offset = _write_number(output, offset, robot[column], _DECIMAL_COUNT)
        output[offset - 1] = _NEWLINE
    return offset
