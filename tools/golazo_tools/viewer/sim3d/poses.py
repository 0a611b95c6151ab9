"""Kernels that parse the scene graph's transforms from a message, and compose them along the tree."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from golazo.model.arrays import BoolArray, IntArray
from golazo.model.jit import kernel, subkernel
from golazo_tools.viewer.float_parser import SPACE, ZERO, ByteArray, parse_float
from golazo_tools.viewer.sim3d.sexp import MAX_DEPTH

type TransformArray = Annotated[NDArray[np.float64], "float64[:, :, ::1]"]

NO_NODE = -1
_OPEN, _CLOSE = b"()"
_NODE_KEYWORD, _MATRIX_KEYWORD, _VISIBLE_KEYWORD = (
    np.frombuffer(keyword, np.uint8) for keyword in (b"nd", b"SLT", b"setVisible")
)
_MAX_MAGNITUDE = 1e6  # larger values mean that the server's physics has diverged


@subkernel
def _is_delimiter(character: int) -> bool:
    return character <= SPACE or _OPEN <= character <= _CLOSE


@subkernel
def _skip_spaces(text: ByteArray, offset: int) -> int:
    while offset < len(text) and text[offset] <= SPACE:
        offset += 1
    return offset


@subkernel
def _has_keyword(text: ByteArray, offset: int, keyword: ByteArray) -> bool:
    if offset + len(keyword) >= len(text):
        return False
    for index in range(len(keyword)):
        if text[offset + index] != keyword[index]:
            return False
    return _is_delimiter(text[offset + len(keyword)])


@subkernel
def _parse_matrix(
    text: ByteArray, offset: int, local_transforms: TransformArray, node: int
) -> tuple[int, int]:
    """Parse the 16 numbers at `offset` into `local_transforms[node]`. Like RoboViz, use 0 if invalid.

    Return the end offset and the count of invalid numbers.
    """
    invalid_count = 0
    for element in range(16):
        value, offset = parse_float(text, _skip_spaces(text, offset), len(text))
        while offset < len(text) and not _is_delimiter(text[offset]):
            offset += 1
        if not abs(value) < _MAX_MAGNITUDE:
            value, invalid_count = 0.0, invalid_count + 1
        local_transforms[node, element & 3, element >> 2] = value
    return offset, invalid_count


@kernel
def parse_poses(
    text: ByteArray,
    offset: int,
    root: int,
    first_child: IntArray,
    next_sibling: IntArray,
    local_transforms: TransformArray,
    visible: BoolArray,
) -> tuple[int, int]:
    """Parse the node list at `offset` into `local_transforms` and `visible`, matching nodes by position.

    Return the list's end offset, or -1 if it is unterminated, and the count of invalid numbers.
    """
    nodes, next_nodes = np.empty(MAX_DEPTH + 1, np.int64), np.empty(MAX_DEPTH + 1, np.int64)
    nodes[0], next_nodes[0], depth, invalid_count = NO_NODE, root, 0, 0
    while offset < len(text):
        character = text[offset]
        offset += 1
        if character == _CLOSE:
            if depth == 0:
                return offset - 1, invalid_count
            depth -= 1
        elif character == _OPEN:
            if depth == MAX_DEPTH:
                break
            offset, parent, node = _skip_spaces(text, offset), nodes[depth], NO_NODE
            if _has_keyword(text, offset, _NODE_KEYWORD):
                node = next_nodes[depth]
                if node != NO_NODE:
                    next_nodes[depth] = next_sibling[node]
            elif parent != NO_NODE and _has_keyword(text, offset, _MATRIX_KEYWORD):
                offset, matrix_invalid_count = _parse_matrix(
                    text, offset + len(_MATRIX_KEYWORD), local_transforms, parent
                )
                invalid_count += matrix_invalid_count
            elif parent != NO_NODE and _has_keyword(text, offset, _VISIBLE_KEYWORD):
                offset = _skip_spaces(text, offset + len(_VISIBLE_KEYWORD))
                visible[parent] = offset < len(text) and text[offset] != ZERO
            depth += 1
            nodes[depth], next_nodes[depth] = node, NO_NODE if node == NO_NODE else first_child[node]
    return -1, invalid_count


@kernel
def compute_world_transforms(
    parents: IntArray, local_transforms: TransformArray, world_transforms: TransformArray
) -> None:
    """Compose `local_transforms` into `world_transforms`. Each parent must precede its children."""
    for node in range(len(parents)):
        parent = parents[node]
        for row in range(4):
            for column in range(4):
                total = local_transforms[node, row, column]
                if parent != NO_NODE:
                    total = 0.0
                    for inner in range(4):
                        total += world_transforms[parent, row, inner] * local_transforms[node, inner, column]
                world_transforms[node, row, column] = total
