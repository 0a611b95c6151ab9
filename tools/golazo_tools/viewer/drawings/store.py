"""Double-buffered drawing sets and agent annotations, with RoboViz's semantics and size limits."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from golazo_tools.viewer.drawings import parser
from golazo_tools.viewer.drawings.rows import COLUMN_COUNT, ROW_BYTES

MAX_SETS = 5_000
MAX_NAME_BYTES = 1_024  # also limits an agent's label
MAX_FRONT_VERTICES = 200_000
MAX_BACK_VERTICES = 1_000_000


@dataclass(slots=True)
class AgentAnnotations:
    """Agent labels and the selection. An agent is identified by its byte in the drawing protocol."""

    labels: dict[int, tuple[int, bytes]] = field(default_factory=dict)  # colour and text
    selected_agent: int | None = None
    selection_count: int = 0  # so that the page detects a repeated selection of the same agent


class DrawingStore:
    def __init__(self, problems: Counter[str]) -> None:
        self.front_buffers: dict[bytes, bytes] = {}  # the displayed rows of every known set
        self.annotations = AgentAnnotations()
        self.version = 0  # incremented when the front buffers or annotations may have changed
        self.changed_sets: set[bytes] = set()  # swapped since the last `DrawingHistory.commit_changes`
        self.command_count = 0
        self._problems = problems
        self._back_buffers: dict[bytes, bytearray] = {}  # only of sets with a non-empty front or back buffer
        # The keys of `_back_buffers`, sorted, so that a swap visits only the matching sets.
        self._nonempty_names: list[bytes] = []
        self._front_bytes = self._back_bytes = 0

    def receive_datagrams(self, datagrams: Sequence[bytes]) -> None:
        data = b"".join(datagrams)
        datagram_ends = np.fromiter(accumulate(map(len, datagrams)), np.int64, len(datagrams))
        scratch, rows = np.empty((2, len(data) // 8 + 2, COLUMN_COUNT), np.float32)
        scratch_bytes = scratch.view(np.uint8).reshape(-1)
        operations = np.empty((len(data) // 2 + 1, parser.OPERATION_COLUMN_COUNT), np.int64)
        counters = np.zeros(len(parser.COUNTER_NAMES), np.int64)
        operation_count = parser.parse_datagrams(
            np.frombuffer(data, np.uint8), datagram_ends, scratch, scratch_bytes, rows, operations, counters
        )
        self._apply_operations(data, rows.data.cast("B"), operations[:operation_count].T.tolist())
        command_count, *error_counts = counters.tolist()
        self.command_count += command_count
        if any(error_counts):
            self._problems += Counter(dict(zip(parser.COUNTER_NAMES[1:], error_counts, strict=True)))

    def clear(self) -> None:
        self.changed_sets.clear()
        self.front_buffers, self._back_buffers, self._nonempty_names = {}, {}, []
        self._front_bytes = self._back_bytes = 0
        self.annotations.labels.clear()
        self.version += 1

    def _apply_operations(self, data: bytes, rows: memoryview, operations: list[list[int]]) -> None:
        back_buffers, added_bytes = self._back_buffers, 0
        for opcode, start, end, argument_1, argument_2 in zip(*operations, strict=True):
            if opcode == parser.ADD_SHAPES:
                shapes = back_buffers.get(data[start:end])
                if shapes is not None or (shapes := self._create_back_buffer(data[start:end])) is not None:
                    shapes += rows[argument_1:argument_2]
                    added_bytes += argument_2 - argument_1
            elif opcode == parser.SWAP_SETS:
                self._swap_sets(data[start:end])
            else:
                self._update_annotations(opcode, argument_1, argument_2, data[start:end])
        self._back_bytes += added_bytes
        if self._back_bytes > MAX_BACK_VERTICES * ROW_BYTES:
            self._clear_largest_back_buffers()

    def _create_back_buffer(self, name: bytes) -> bytearray | None:
        """Return a back buffer for set `name`, or None if `MAX_SETS` or `MAX_NAME_BYTES` is exceeded."""
        if name not in self.front_buffers:
            if len(self.front_buffers) >= MAX_SETS:
                self._evict_empty_sets()
            if len(self.front_buffers) >= MAX_SETS or len(name) > MAX_NAME_BYTES:
                self._problems[
                    f"shapes rejected: over {MAX_SETS:,} sets, or a name over {MAX_NAME_BYTES:,} bytes"
                ] += 1
                return None
            self.front_buffers[name] = b""
            self.version += 1
        insort(self._nonempty_names, name)
        return self._back_buffers.setdefault(name, bytearray())

    def _swap_sets(self, prefix: bytes) -> None:
        """Move the back buffer to the front buffer for every set whose name starts with `prefix`."""
        nonempty_names, index = self._nonempty_names, bisect_left(self._nonempty_names, prefix)
        while index < len(nonempty_names) and (name := nonempty_names[index]).startswith(prefix):
            shapes = self._back_buffers[name]
            self._back_bytes -= len(shapes)
            self._front_bytes -= len(self.front_buffers[name])
            if self._front_bytes + len(shapes) > MAX_FRONT_VERTICES * ROW_BYTES:
                self._problems[f"sets not displayed: over {MAX_FRONT_VERTICES:,} vertices in total"] += 1
                shapes.clear()
            self._front_bytes += len(shapes)
            self.front_buffers[name] = bytes(shapes)
            self.changed_sets.add(name)
            self.version += 1
            if shapes:
                shapes.clear()
                index += 1
            else:
                del nonempty_names[index], self._back_buffers[name]

    def _update_annotations(self, opcode: int, agent: int, rgb: int, text: bytes) -> None:
        if opcode == parser.SET_LABEL:
            self.annotations.labels[agent] = rgb, text[:MAX_NAME_BYTES]
        elif opcode == parser.CLEAR_LABEL:
            self.annotations.labels.pop(agent, None)
        else:
            self.annotations.selected_agent = agent
            self.annotations.selection_count += 1
        self.version += 1

    def _evict_empty_sets(self) -> None:
        """Remove empty sets if that frees 1 % of `MAX_SETS`, so that each new name does not scan all sets."""
        if len(self.front_buffers) - len(self._back_buffers) >= MAX_SETS // 100:
            self.front_buffers = {
                name: rows for name, rows in self.front_buffers.items() if name in self._back_buffers
            }
            self.changed_sets.intersection_update(self.front_buffers)

    def _clear_largest_back_buffers(self) -> None:
        """Clear back buffers, largest first, until they hold less than half of `MAX_BACK_VERTICES`."""
        for shapes in sorted(self._back_buffers.values(), key=len, reverse=True):
            self._back_bytes -= len(shapes)
            shapes.clear()
            self._problems[f"back buffers cleared: over {MAX_BACK_VERTICES:,} unswapped vertices"] += 1
            if self._back_bytes < MAX_BACK_VERTICES * ROW_BYTES // 2:
                return
