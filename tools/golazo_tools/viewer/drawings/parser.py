"""Parses drawing datagrams into shape rows and a short list of operations for Python to apply."""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from golazo.draw.drawing import CIRCLE, OPAQUE, PATH, POINT, POLYGON, SPHERE, TEXT
from golazo.draw.roboviz import (
    AGENT_ANNOTATION,
    ANNOTATION,
    CLEAR_AGENT_ANNOTATION,
    NUMBER_BYTES,
    POSITION_ANNOTATION,
    SELECT,
    SHAPE,
    SWAP,
)
from golazo.model.arrays import IntArray
from golazo.model.jit import kernel, subkernel
from golazo_tools.viewer.drawings.rows import (
    ALPHA,
    CHARACTERS_PER_ROW,
    COLUMN_COUNT,
    COUNT,
    KIND,
    RADIUS,
    RGB,
    ROW_BYTES,
    TEXT_ROW_KIND,
    WIDTH,
    X,
    Z,
)
from golazo_tools.viewer.float_parser import LOWER_CASE_BIT, SPACE, ByteArray, parse_float

type ShapeRows = Annotated[NDArray[np.float32], "float32[:, ::1]"]
type RowBytes = Annotated[NDArray[np.uint8], "uint8[::1]"]
type Operations = Annotated[NDArray[np.int64], "int64[:, ::1]"]

# An operation is an opcode, the start and end offsets of its string in the data, and two arguments: for
# ADD_SHAPES the start and end byte offsets of its rows; for the last three opcodes the agent and its colour.
ADD_SHAPES, SWAP_SETS, SET_LABEL, CLEAR_LABEL, SELECT_AGENT = range(5)
OPERATION_COLUMN_COUNT = 5
COUNTER_NAMES = (
    "drawing commands",
    "shapes with a number that is not finite",
    "datagrams with a malformed number, such as one with a decimal comma",
    "datagrams that end in the middle of a command",
    "unknown drawing commands",
)
_COMMANDS, _NOT_FINITE, _MALFORMED_NUMBER, _TRUNCATED, _UNKNOWN_COMMAND = range(len(COUNTER_NAMES))
_OK = 0
_HASH_SLOT_COUNT = 1021  # of the table from set name to operation; a collision only adds an operation
_MAX_FLOAT32 = 3e38  # rounded down
_N, _A, _F, _D = b"Nafd"


@subkernel
def _parse_number_field(data: ByteArray, offset: int, rows: ShapeRows, row: int, column: int) -> int:
    """Parse the fixed-width number at `offset` into `rows[row, column]`, and return a status code.

    Like RoboViz, accepts the syntax of Java's parseFloat: padding, exponents, a type suffix and "NaN".
    """
    end = offset + NUMBER_BYTES
    while offset < end and data[offset] <= SPACE:
        offset += 1
    while offset < end and data[end - 1] <= SPACE:
        end -= 1
    value, stop_offset = parse_float(data, offset, end)
    if math.isnan(value):
        is_nan = (
            end - stop_offset == 3
            and data[stop_offset] == _N
            and data[stop_offset + 1] == _A
            and data[stop_offset + 2] == _N
        )
        return _NOT_FINITE if is_nan else _MALFORMED_NUMBER
    if stop_offset == end - 1 and (
        data[stop_offset] | LOWER_CASE_BIT == _F or data[stop_offset] | LOWER_CASE_BIT == _D
    ):
        stop_offset = end
    rows[row, column] = value
    return _MALFORMED_NUMBER if stop_offset != end else _OK if abs(value) < _MAX_FLOAT32 else _NOT_FINITE


@subkernel
def _read_rgb(data: ByteArray, offset: int) -> int:
    return int(data[offset]) * 65536 + int(data[offset + 1]) * 256 + int(data[offset + 2])


@subkernel
def _find_string_end(data: ByteArray, offset: int, end: int) -> int:
    """Return the offset of the first zero byte in `data[offset:end]`, or `end` if there is none."""
    while offset < end and data[offset] != 0:
        offset += 1
    return offset


@subkernel
def _parse_shape(
    data: ByteArray, offset: int, end: int, kind: int, rows: ShapeRows, row: int
) -> tuple[int, int, int]:
    """Parse a shape of `kind` from `offset` up to its first string, into `rows` from index `row`.

    Return the most severe status code, the offset of that string, and the number of rows written.
    """
    count, axis_count = 2 if kind == PATH else 1, 2 if kind == CIRCLE else 3
    has_radius, has_width = kind == CIRCLE or kind == SPHERE, kind <= POINT  # noqa: SIM109
    if kind == POLYGON:
        if offset + 5 > end:
            return _TRUNCATED, end, 0
        count, color_offset, alpha = int(data[offset]), offset + 1, int(data[offset + 4])
        offset += 5
        end_offset = offset + count * 3 * NUMBER_BYTES
    else:
        color_offset, alpha = offset + (count * axis_count + has_radius + has_width) * NUMBER_BYTES, OPAQUE
        end_offset = color_offset + 3
    if end_offset > end:
        return _TRUNCATED, end, 0
    status = _OK
    for vertex in range(row, row + count):
        for column in range(Z + 1):
            rows[vertex, column] = 0.0
        for axis in range(axis_count):
            status = max(status, _parse_number_field(data, offset, rows, vertex, X + axis))
            offset += NUMBER_BYTES
    for column, is_present in ((RADIUS, has_radius), (WIDTH, has_width)):
        if is_present:
            status = max(status, _parse_number_field(data, offset, rows, row, column))
            offset += NUMBER_BYTES
    rows[row, KIND], rows[row, RGB], rows[row, ALPHA], rows[row, COUNT] = (
        kind,
        _read_rgb(data, color_offset),
        alpha,
        count,
    )
    return status, end_offset, count


@subkernel
def _copy_text(data: ByteArray, offset: int, end: int, rows: ShapeRows, row_bytes: RowBytes, row: int) -> int:
    """Append `data[offset:end]` as text rows after the shape in `row`. Return the number of text rows."""
    count = (end - offset + CHARACTERS_PER_ROW - 1) // CHARACTERS_PER_ROW
    rows[row, RADIUS] = count
    for text_row in range(row + 1, row + 1 + count):
        rows[text_row, KIND] = TEXT_ROW_KIND
        for byte_index in range((text_row + 1) * ROW_BYTES - CHARACTERS_PER_ROW, (text_row + 1) * ROW_BYTES):
            row_bytes[byte_index] = data[offset] if offset < end else 0
            offset += 1
    return count


@subkernel
def _hash_set_name(data: ByteArray, name_start: int, name_end: int) -> int:
    digest = 0
    for offset in range(name_start, name_end):
        digest = (digest * 31 + int(data[offset])) & 0xFFFFFF
    return digest % _HASH_SLOT_COUNT


@subkernel
def _has_set_name(
    data: ByteArray, operations: Operations, operation: int, name_start: int, name_end: int
) -> bool:
    """Return True if the set name of `operation` equals `data[name_start:name_end]`."""
    if operations[operation, 2] - operations[operation, 1] != name_end - name_start:
        return False
    for offset in range(name_end - name_start):  # not `all`, as Numba has no generator expressions
        if data[operations[operation, 1] + offset] != data[name_start + offset]:
            return False
    return True


@subkernel
def _group_rows(
    rows: ShapeRows,
    row_operations: IntArray,
    row_count: int,
    operations: Operations,
    operation_count: int,
    grouped_rows: ShapeRows,
) -> None:
    """Copy `rows` to `grouped_rows`, contiguously for each ADD_SHAPES operation.

    Each such operation holds its row count on entry, and the byte range of its rows on return.
    """
    start = 0
    for operation in range(operation_count):
        if operations[operation, 0] == ADD_SHAPES:
            size = operations[operation, 4]
            operations[operation, 3] = operations[operation, 4] = start
            start += size * ROW_BYTES
    for row in range(row_count):
        target = operations[row_operations[row], 4] // ROW_BYTES
        operations[row_operations[row], 4] += ROW_BYTES
        for column in range(COLUMN_COUNT):
            grouped_rows[target, column] = rows[row, column]


@subkernel
def _append_operation(
    operations: Operations,
    operation: int,
    opcode: int,
    start: int,
    end: int,
    argument_1: int,
    argument_2: int,
) -> int:
    """Write an operation at index `operation`, and return the next index."""
    operations[operation, 0], operations[operation, 1], operations[operation, 2] = opcode, start, end
    operations[operation, 3], operations[operation, 4] = argument_1, argument_2
    return operation + 1


@kernel
def parse_datagrams(
    data: ByteArray,
    datagram_ends: IntArray,
    rows: ShapeRows,
    row_bytes: RowBytes,
    grouped_rows: ShapeRows,
    operations: Operations,
    counters: IntArray,
) -> int:
    """Parse the concatenated datagrams in `data` into `operations` and `grouped_rows`.

    Return the number of operations. Between two swaps each set gets one operation, even if its shapes are
    interleaved with others. `rows` is scratch space, and `row_bytes` is its byte view. A row consumes at
    least 8 bytes of `data`, and an operation 2. `counters` is indexed like `COUNTER_NAMES`.
    """
    offset = row = operation = first_after_swap = 0
    row_operations, slots = np.empty(len(rows), np.int64), np.full(_HASH_SLOT_COUNT, -1)
    for end in datagram_ends:
        while offset < end:
            group, kind = int(data[offset]), int(data[offset + 1]) if offset + 1 < end else -1
            offset, status = offset + 2, _OK
            is_text = group == ANNOTATION and kind == POSITION_ANNOTATION
            if kind < 0:
                status = _TRUNCATED
            elif is_text or (group == SHAPE and kind <= POLYGON):
                status, offset, count = _parse_shape(data, offset, end, TEXT if is_text else kind, rows, row)
                stop_offset = _find_string_end(data, offset, end)
                if is_text and status <= _NOT_FINITE:
                    count += _copy_text(data, offset, stop_offset, rows, row_bytes, row)
                    offset = min(stop_offset + 1, end)
                    stop_offset = _find_string_end(data, offset, end)
                if status == _OK:
                    slot = _hash_set_name(data, offset, stop_offset)
                    if slots[slot] < first_after_swap or not _has_set_name(
                        data, operations, slots[slot], offset, stop_offset
                    ):
                        slots[slot] = operation
                        operation = _append_operation(
                            operations, operation, ADD_SHAPES, offset, stop_offset, 0, 0
                        )
                    for _ in range(count):
                        row_operations[row], row = slots[slot], row + 1
                    operations[slots[slot], 4] += count
                offset = stop_offset + 1
            elif group == SWAP and kind == 0:
                stop_offset = _find_string_end(data, offset, end)
                operation = _append_operation(operations, operation, SWAP_SETS, offset, stop_offset, 0, 0)
                offset = stop_offset + 1
                first_after_swap = operation
            elif group == ANNOTATION and kind == AGENT_ANNOTATION:
                if offset + 4 > end:
                    status = _TRUNCATED
                else:
                    stop_offset = _find_string_end(data, offset + 4, end)
                    operation = _append_operation(
                        operations,
                        operation,
                        SET_LABEL,
                        offset + 4,
                        stop_offset,
                        int(data[offset]),
                        _read_rgb(data, offset + 1),
                    )
                    offset = stop_offset + 1
            elif (group == ANNOTATION and kind == CLEAR_AGENT_ANNOTATION) or (group == SELECT and kind == 0):
                if offset >= end:
                    status = _TRUNCATED
                else:
                    operation = _append_operation(
                        operations,
                        operation,
                        SELECT_AGENT if group == SELECT else CLEAR_LABEL,
                        0,
                        0,
                        int(data[offset]),
                        0,
                    )
                    offset += 1
            else:
                status = _UNKNOWN_COMMAND
            counters[_COMMANDS if status == _OK else status] += 1
            # RoboViz continues after an unknown annotation or selection, and drops the rest of the datagram
            # after any other parse error.
            if status > _NOT_FINITE and not (status == _UNKNOWN_COMMAND and ANNOTATION <= group <= SELECT):
                break
        offset = end
    _group_rows(rows, row_operations, row, operations, operation, grouped_rows)
    return operation
