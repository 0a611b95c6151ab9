"""Lossless packing of Golazo's own records into one record per batch. docs/logs.md specifies the format.

Gzip finds few repeats in numbers that change slightly in every frame. Here each record is split into parts,
parts of equal layout form the rows of a group, and a group is stored as differences between its rows.
"""

import struct
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from compression import zstd
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from golazo.draw.payload import VERTEX_BYTES, locate_vertices
from golazo.league.log import MAX_RECORD_BYTES, RECORD_HEADER, Record, RecordType

_VERSION = b"\x01"
_COUNTS = struct.Struct("<II")  # records in the batch, groups
_PART_COUNT = 3  # per record, at most
_COLUMN_COUNT = 3  # of the group table: transform, row count, bytes per row
_NO_PART = -1
_DRAWINGS_PREFIX_BYTES = 2  # version and team, before the canvas's payload
# The number of leading payload bytes that identify the sender, by packed record type.
_SENDER_BYTES: frozendict[int, int] = frozendict(
    {RecordType.COMMANDS: 3, RecordType.FEEDBACK: 3, RecordType.TRUTH: 0, RecordType.DRAWINGS: 2}
)
MAX_BATCH_BYTES = 2**20  # under 2 s of a match; a larger record is not packed
_MAX_CONTENT_BYTES = MAX_RECORD_BYTES  # bounds the memory for a corrupt record


class _Transform(IntEnum):
    NONE = 0
    BYTE_DELTA = 1
    VERTEX_DELTA = 2


def pack_batch(batch: Sequence[Record]) -> tuple[Record | None, list[Record]]:
    """Return the packed record of `batch` or None, and the remaining records, which must follow it."""
    groups: defaultdict[tuple[_Transform, int, Hashable], list[bytes]] = defaultdict(list)
    keys_by_record, plain_records = [], []
    for record in batch:
        parts = _split_record(record)
        keys = [(transform, len(part), sender) for transform, sender, part in parts]
        for key, (_, _, part) in zip(keys, parts, strict=True):
            groups[key].append(part)
        keys_by_record.append(keys)
        if not parts:
            plain_records.append(record)
    if not groups:
        return None, plain_records
    ordered_keys = sorted(groups, key=lambda key: key[0])
    indices = {key: index for index, key in enumerate(ordered_keys)}
    table = [value for key in ordered_keys for value in (key[0], len(groups[key]), key[1])]
    for keys in keys_by_record:
        table += [indices[key] for key in keys] + [_NO_PART] * (_PART_COUNT - len(keys))
    # Each section has its own statistics, and therefore its own Zstandard block.
    sections: defaultdict[Hashable, list[bytes]] = defaultdict(list)
    sections["table"] = [_COUNTS.pack(len(batch), len(groups)), np.array(table, "<i4").tobytes()]
    for key in ordered_keys:
        transform = key[0]
        section = key if transform is _Transform.BYTE_DELTA else transform
        sections[section].append(_encode_rows(transform, groups[key]))
    contents = {name: b"".join(chunks) for name, chunks in sections.items()}
    vertices = contents.pop(_Transform.VERTEX_DELTA, b"")
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.checksum_flag: 1})
    blocks = [
        compressor.compress(content, compressor.FLUSH_BLOCK)
        for content in (*contents.values(), vertices[::2], vertices[1::2])
    ]
    payload = b"".join([_VERSION, *blocks, compressor.flush()])
    return Record(batch[0].time_ns, RecordType.PACKED, payload), plain_records


class RecordUnpacker:
    """Replaces packed records with their contents, in the original order.

    Attributes:
        damaged: The number of packed records that were corrupt.
    """

    def __init__(self, *, drawings: bool = True) -> None:
        """With `drawings` False, packed drawings are omitted, which saves most of the time."""
        self.damaged = 0
        self._drawings = drawings
        self._pending: deque[Record | None] = deque()  # None stands for a record that follows in the log

    def unpack_records(self, records: Iterable[Record]) -> Iterator[Record]:
        pending = self._pending
        for record in records:
            if record.type == RecordType.PACKED and record.payload[:1] <= _VERSION:
                yield from self.flush_pending()
                try:
                    pending += _unpack_payload(record.payload, self._drawings)
                except ValueError, IndexError, struct.error, zstd.ZstdError:
                    self.damaged += 1
            else:
                yield record
                if pending:
                    pending.popleft()
            while pending and (unpacked := pending[0]):
                pending.popleft()
                yield unpacked

    def flush_pending(self) -> list[Record]:
        """Return the unpacked records that still wait for others, which a truncated log has lost."""
        remaining = list(filter(None, self._pending))
        self._pending.clear()
        return remaining


def _split_record(record: Record) -> list[tuple[_Transform, Hashable, bytes]]:
    """Return the transform, sender and bytes of each part, or no parts if `record` is not packed."""
    if record.type not in _SENDER_BYTES or len(record.payload) > MAX_BATCH_BYTES:
        return []
    sender, data = (record.type, record.payload[: _SENDER_BYTES[record.type]]), record.to_bytes()
    if record.type != RecordType.DRAWINGS:
        return [(_Transform.BYTE_DELTA, sender, data)]
    prefix_bytes = RECORD_HEADER.size + _DRAWINGS_PREFIX_BYTES
    try:
        start, scored_start = (prefix_bytes + offset for offset in locate_vertices(data[prefix_bytes:]))
    except ValueError:
        return []
    # Scored points change less often than other vertices, so they form separate groups.
    parts = [
        (_Transform.NONE, sender, data[:start]),
        (_Transform.VERTEX_DELTA, (sender, "shapes"), data[start:scored_start]),
        (_Transform.VERTEX_DELTA, (sender, "scored"), data[scored_start:]),
    ]
    return [part for part in parts if part[2]]


def _encode_rows(transform: _Transform, rows: list[bytes]) -> bytes:
    data = b"".join(rows)
    if transform is _Transform.NONE:
        return data
    if transform is _Transform.BYTE_DELTA:
        matrix = np.frombuffer(data, np.uint8).reshape(len(rows), -1).copy()
        matrix[1:] -= matrix[:-1]
        return matrix.T.tobytes()
    vertices = np.frombuffer(data, "<i2").reshape(len(rows), -1, 3).transpose(2, 0, 1).copy()
    vertices[:, 1:] -= vertices[:, :-1]
    vertices[:, :, 1:] -= vertices[:, :, :-1]
    zigzag: NDArray[np.int16] = (vertices << 1) ^ (vertices >> 15)  # -1 becomes 1, with a zero high byte
    return zigzag.tobytes()


def _decode_rows(transform: _Transform, data: bytes, row_count: int) -> bytes:
    if transform is _Transform.NONE:
        return data
    if transform is _Transform.BYTE_DELTA:
        return np.frombuffer(data, np.uint8).reshape(-1, row_count).cumsum(1, np.uint8).T.tobytes()
    zigzag = np.frombuffer(data, "<u2").reshape(3, row_count, -1)
    differences: NDArray[np.uint16] = (zigzag >> 1) ^ -(zigzag & 1)
    return differences.cumsum(2, np.uint16).cumsum(1, np.uint16).transpose(1, 2, 0).tobytes()


def _unpack_payload(payload: bytes, drawings: bool) -> list[Record | None]:
    """Return the batch in `payload`, with None for each record that is not packed."""
    decompressor = zstd.ZstdDecompressor()
    content = decompressor.decompress(payload[1:], _MAX_CONTENT_BYTES)
    if not payload.startswith(_VERSION) or not decompressor.eof:
        raise ValueError(f"expected version 1 and one complete frame of at most {_MAX_CONTENT_BYTES} bytes")
    record_count, group_count = _COUNTS.unpack_from(content)
    groups = np.frombuffer(content, "<u4", group_count * _COLUMN_COUNT, _COUNTS.size)
    part_indices = np.frombuffer(content, "<i4", record_count * _PART_COUNT, _COUNTS.size + groups.nbytes)
    group_rows = groups.reshape(-1, _COLUMN_COUNT).tolist()
    rows_by_group = _decode_groups(
        group_rows, content[_COUNTS.size + groups.nbytes + part_indices.nbytes :], drawings
    )
    batch: list[Record | None] = []
    for indices in part_indices.reshape(-1, _PART_COUNT).tolist():
        if not drawings and indices[0] != _NO_PART and group_rows[indices[0]][0] != _Transform.BYTE_DELTA:
            continue
        if data := b"".join([rows_by_group[index].popleft() for index in indices if index != _NO_PART]):
            time_ns, record_type, length = RECORD_HEADER.unpack_from(data)
            if time_ns < 0 or record_type not in _SENDER_BYTES or length != len(data) - RECORD_HEADER.size:
                raise ValueError(f"invalid header of a packed record: {time_ns, record_type, length}")
            batch.append(Record(time_ns, record_type, data[RECORD_HEADER.size :]))
        else:
            batch.append(None)
    return batch


def _decode_groups(groups: list[list[int]], content: bytes, drawings: bool) -> list[deque[bytes]]:
    """Return the rows of each of `groups`, whose encoded bytes are concatenated in `content`.

    With `drawings` False, the groups of drawings have no rows.
    """
    sizes = [row_count * row_bytes for _, row_count, row_bytes in groups]
    if sum(sizes) != len(content) or any(row_bytes < VERTEX_BYTES for *_, row_bytes in groups):
        raise ValueError(f"the groups have {sum(sizes)} bytes or a short row: expected {len(content)} bytes")
    vertices_start = sum(
        size for size, group in zip(sizes, groups, strict=True) if group[0] != _Transform.VERTEX_DELTA
    )
    if drawings:
        low_bytes, high_bytes = np.frombuffer(content, np.uint8, offset=vertices_start).reshape(2, -1)
        content = content[:vertices_start] + np.column_stack((low_bytes, high_bytes)).tobytes()
    rows_by_group: list[deque[bytes]] = []
    offset = 0
    for (transform, row_count, row_bytes), size in zip(groups, sizes, strict=True):
        rows_by_group.append(deque())
        if drawings or transform == _Transform.BYTE_DELTA:
            data = _decode_rows(_Transform(transform), content[offset : offset + size], row_count)
            rows_by_group[-1] += [data[start : start + row_bytes] for start in range(0, size, row_bytes)]
        offset += size
    return rows_by_group
