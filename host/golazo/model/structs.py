"""Mutable state for kernels: a class of annotated fields becomes a NumPy record that Numba reads by name.

A field's annotation is one of these, or a `type` alias of one:

- a scalar type, such as `float`, `complex` or `np.int32`;
- another class of annotated fields, for a nested record;
- `Annotated[..., shape]`, for an array of floats;
- `Annotated[..., element type, shape]`, for an array of any of these types.

Pass a kernel one record as an array of length 1: a NumPy scalar record takes microseconds to convert.
"""

import struct
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import starmap
from typing import Annotated, Any, get_origin, get_type_hints

import numba
import numpy as np

from golazo.model.jit import unwrap_alias

_STRUCT_CODES = frozendict(float64="d", complex128="dd", int64="q", bool="?")

type RecordBuffer = Annotated[bytearray, numba.typeof(bytearray())]


def get_record_type(layout: type) -> Any:
    """Return the Numba type of one `layout` record, for a kernel's annotation."""
    return numba.from_dtype(_build_dtype(layout))


def get_array_type(layout: type) -> Any:
    """Return the Numba type of a contiguous one-dimensional array of `layout` records."""
    return get_record_type(layout)[::1]


def allocate_records(layout: type, count: int) -> Any:
    """Return an array of `count` records of `layout`.

    A field starts at its default in `layout`, or else at zero. Nested records start at zero.
    """
    records: Any = np.zeros(count, _build_dtype(layout))
    for name in records.dtype.names:
        records[name] = getattr(unwrap_alias(layout), name, 0)
    return records


class RecordCodec:
    """Converts between tuples and records of a flat `layout`, several times faster than NumPy does.

    A tuple has one value for each float, int or bool field, and two for each complex field. The records are
    stored in a `RecordBuffer`, which a kernel reads with `np.frombuffer(buffer, codec.dtype)`.
    """

    def __init__(self, layout: type) -> None:
        self.dtype = dtype = _build_dtype(layout)
        codes = "".join(_STRUCT_CODES[dtype[name].name] for name in dtype.names or ())
        self._struct = struct.Struct(f"{codes}{dtype.itemsize - struct.calcsize(codes)}x")
        self.record_size = self._struct.size  # in bytes

    def pack(self, rows: Iterable[tuple[Any, ...]]) -> bytearray:
        """Return a new buffer with one record for each of `rows`."""
        return bytearray().join(starmap(self._struct.pack, rows))

    def pack_row(self, buffer: bytearray, row: int, values: tuple[Any, ...]) -> None:
        """Overwrite the record `row` of `buffer` with `values`."""
        self._struct.pack_into(buffer, row * self.record_size, *values)

    def unpack(self, buffer: bytearray, start: int, end: int) -> Iterator[tuple[Any, ...]]:
        """Return one tuple for each record of `buffer` from row `start` to before row `end`."""
        return self._struct.iter_unpack(buffer[start * self.record_size : end * self.record_size])

    def unpack_row(self, buffer: bytearray, row: int) -> tuple[Any, ...]:
        """Return the values of the record `row` of `buffer`."""
        return self._struct.unpack_from(buffer, row * self.record_size)


@cache  # Numba's dispatcher compares two dtypes field by field unless they are the same object
def _build_dtype(hint: Any) -> np.dtype[Any]:
    """Return the aligned NumPy dtype for the annotation `hint`."""
    hint = unwrap_alias(hint)
    if get_origin(hint) is Annotated:
        *metadata, shape = hint.__metadata__
        # A string is the Numba signature inherited from an array type such as `Table`.
        element = metadata[-1] if metadata and not isinstance(metadata[-1], str) else float
        return np.dtype((_build_dtype(element), shape))
    fields = get_type_hints(hint, include_extras=True)
    return np.dtype([(name, _build_dtype(field)) for name, field in fields.items()] or hint, align=True)
