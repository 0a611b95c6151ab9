"""Writes rows to a CSV or Parquet file as they are produced."""

import csv
import io
from collections.abc import Mapping, Sequence
from enum import StrEnum, auto
from typing import IO, Any, Protocol

from golazo.model.errors import UserError

type Columns = Mapping[str, type]  # the type of each column's values: float, int, bool or str
type Row = Sequence[object]  # None is a missing value

_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r", "\n")
_ROW_GROUP_CELL_COUNT = 500_000  # bounds the memory for buffered rows


class TableFormat(StrEnum):
    """The values are the file extensions."""

    CSV = auto()
    PARQUET = auto()


class TableWriter(Protocol):
    def write_rows(self, rows: Sequence[Row]) -> None: ...

    def close(self) -> None:
        """Write all buffered rows. The file stays open."""


class CsvWriter:
    """Writes UTF-8 CSV. Text that a spreadsheet would evaluate as a formula gets a leading apostrophe."""

    def __init__(self, file: IO[bytes], columns: Columns) -> None:
        self._file = file
        self._text_indices = [index for index, kind in enumerate(columns.values()) if kind is str]
        self._write_lines([[_escape_formula(name) for name in columns]])

    def write_rows(self, rows: Sequence[Row]) -> None:
        escaped_rows = [list(row) for row in rows]
        for row in escaped_rows:
            for index in self._text_indices:
                if isinstance(text := row[index], str):
                    row[index] = _escape_formula(text)
        self._write_lines(escaped_rows)

    def close(self) -> None:
        self._file.flush()

    def _write_lines(self, rows: Sequence[Row]) -> None:
        buffer = io.StringIO()
        csv.writer(buffer, lineterminator="\n").writerows(rows)
        self._file.write(buffer.getvalue().encode(errors="replace"))


class ParquetWriter:
    """Writes one row group at a time. Text is stored unchanged."""

    def __init__(self, file: IO[bytes], columns: Columns) -> None:
        self._arrow = arrow = _import_pyarrow()
        types = {float: arrow.float64(), int: arrow.int64(), bool: arrow.bool_(), str: arrow.string()}
        self._schema = arrow.schema([(name, types[kind]) for name, kind in columns.items()])
        self._writer = arrow.parquet.ParquetWriter(file, self._schema)
        self._rows: list[Row] = []

    def write_rows(self, rows: Sequence[Row]) -> None:
        self._rows += rows
        if len(self._rows) * len(self._schema) >= _ROW_GROUP_CELL_COUNT:
            self._write_row_group()

    def close(self) -> None:
        try:
            self._write_row_group()
        finally:
            self._writer.close()

    def _write_row_group(self) -> None:
        rows, self._rows = self._rows, []
        if rows:
            self._writer.write_table(self._arrow.table(list(zip(*rows, strict=True)), schema=self._schema))


def get_writer_type(table_format: TableFormat) -> type[CsvWriter | ParquetWriter]:
    """Return the writer class for `table_format`. Raise `UserError` if its library is not installed."""
    if table_format is TableFormat.CSV:
        return CsvWriter
    _import_pyarrow()
    return ParquetWriter


def _import_pyarrow() -> Any:
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise UserError(
            "--format parquet requires PyArrow: run pip install 'golazo[parquet]', or use --format csv"
        ) from error
    return pyarrow


def _escape_formula(text: str) -> str:
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_PREFIXES) else text
