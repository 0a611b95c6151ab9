"""Parses a numeric table from text with any common separator, decimal commas, titles and blank rows."""

import csv
import math
import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import fmean

import numpy as np

from golazo.model.arrays import IntArray, Table
from golazo.model.errors import UserError

MAX_FILE_BYTES = 100_000_000  # twenty minutes at 1 kHz
MAX_LINE_COUNT = 2_000_000
_SEPARATORS = "\t;|, "
_SAMPLE_LINE_COUNT = 50
_MAX_COLUMN_COUNT = 64
_COMMENT_PREFIXES = ("#", "# ")
_NUMERIC_PATTERN = re.compile(r"\W*\d[\W\d]*([eE][-+]?\d+)?")
_NUMBER_WITH_UNIT = re.compile(r"([-+]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?) ?([a-zA-Zμ°]{1,5}(?:/[a-z]{1,3})?)")
_MISSING_VALUE_MARKERS = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}


@dataclass(frozen=True)
class NumericTable:
    title: str  # the text before the first data row
    header: list[str]  # empty if there is none
    numbers: Table  # NaN for an empty cell
    line_numbers: IntArray  # the line in the file of each row
    omission_notes: list[str]
    varying_text_columns: list[str]  # the names of text columns with more than one value


def read_numeric_table(path: Path) -> NumericTable:
    """Parse the file at `path`, detecting its separator, title and header."""
    lines = _read_lines(path)
    sample_lines = [*islice(filter(str.strip, lines[len(lines) // 2 :]), _SAMPLE_LINE_COUNT)]
    try:
        separator = max(
            _SEPARATORS,
            key=lambda candidate: _score_separator(
                [*map(_strip_cells, _split_lines(sample_lines, candidate))]
            ),
        )
        rows = enumerate(_split_lines(lines, separator), 1)
        preamble_rows: list[list[str]] = []
        for first_row in rows:
            if _is_data_row(cells := _strip_cells(first_row[1])):
                break
            preamble_rows += [cells] * any(cells)
        else:
            raise UserError(f"{path} has no numeric rows: expected PWM in % and speeds in rad/s")
        accumulator = _RowAccumulator(path, headers=preamble_rows[-2:])
        for line, cells in chain([first_row], rows):
            accumulator.add_row(line, cells)
    except csv.Error as error:
        raise UserError(f"{path} cannot be parsed ({error}): save the log as CSV") from None
    numbers, omission_notes = accumulator.build_array()
    used_columns = np.flatnonzero(~np.isnan(numbers).all(axis=0))
    title = "\n".join(lines[: first_row[0] - 1])
    header = _extract_header(
        [*map(_join_units, preamble_rows)] if separator == " " else preamble_rows, used_columns.tolist()
    )
    if accumulator.cell_units:
        header = [
            f"{name} ({accumulator.cell_units[column]})".strip() if column in accumulator.cell_units else name
            for name, column in zip(header or [""] * len(used_columns), used_columns.tolist(), strict=True)
        ]
    text_names = [
        cells[column]
        for cells in preamble_rows[-2:]
        for column in accumulator.varying_columns
        if column < len(cells)
    ]
    for column, name in enumerate(preamble_rows[-1] if header and preamble_rows and separator != " " else ()):
        if (
            name
            and column > used_columns[-1]
            and not any(f"column {column + 1} " in note for note in omission_notes)
        ):
            omission_notes.append(f"column {column + 1} of {path.name} is empty, and is left out")
    return NumericTable(
        title,
        header,
        numbers[:, used_columns],
        np.array(accumulator.line_numbers),
        omission_notes,
        text_names,
    )


class _RowAccumulator:
    """Accumulates data rows in packed arrays, since lists would take 20 times the file's size."""

    def __init__(self, path: Path, headers: list[list[str]]) -> None:
        self.line_numbers = array("q")
        self.varying_columns: set[int] = set()  # text columns with more than one value
        self.cell_units: dict[int, str] = {}  # of the columns whose every cell is like "12 rpm"
        self._numbers_with_unit: defaultdict[tuple[int, str], dict[int, float]] = defaultdict(dict)  # by row
        self._path, self._headers = path, headers
        self._numbers, self._widths = array("d"), array("q")
        self._first_texts: dict[int, tuple[int, str]] = {}  # by column, with its line

    def add_row(self, line: int, cells: list[str]) -> None:
        try:
            numbers = [*map(float, cells)]  # fast path for nearly every row: five times faster
        except ValueError:
            cells = _strip_cells(cells)
            if not any(cells) or cells in self._headers or cells[0][:2] in _COMMENT_PREFIXES:
                return  # blank row, repeated header or comment
            numbers = [
                self._parse_cell(line, column, cell)
                for column, cell in enumerate(cells[: _MAX_COLUMN_COUNT + 1])
            ]
        if len(numbers) > _MAX_COLUMN_COUNT:
            raise UserError(
                f"{self._path} has {len(cells)} columns, expected at most {_MAX_COLUMN_COUNT}: "
                "use one row per sample, with PWM and speeds"
            )
        if numbers:
            self.line_numbers.append(line)
            self._widths.append(len(numbers))
            self._numbers.fromlist(numbers)

    def build_array(self) -> tuple[Table, list[str]]:
        """Return the values, with NaN for empty or text cells, and notes on omitted rows and columns."""
        widths, name, omission_notes, truncated_line = np.array(self._widths), self._path.name, [], 0
        if len(widths) > 1 and widths[-1] < widths[-2]:
            widths, truncated_line = widths[:-1], self.line_numbers.pop()
            omission_notes.append(f"line {truncated_line} of {name} is cut short, and is left out")
        numbers = np.full((len(widths), widths.max(initial=0)), np.nan)
        numbers[np.arange(numbers.shape[1]) < widths[:, None]] = np.frombuffer(self._numbers)[: widths.sum()]
        for (column, unit), values in self._numbers_with_unit.items():
            if column < numbers.shape[1] and all(row in values for row in range(len(numbers))):
                numbers[:, column] = [values[row] for row in range(len(numbers))]
                self.cell_units[column] = unit
                del self._first_texts[column]
        is_blank = np.asarray(np.isnan(numbers).all(axis=0))
        for column, (line, cell) in self._first_texts.items():
            if line != truncated_line and not is_blank[column]:
                raise UserError(
                    f"{self._path}, line {line}: {cell[:30]!r} is not a number: correct or delete that line"
                )
        for column in np.flatnonzero(is_blank).tolist():
            if column in self._first_texts:
                omission_notes.append(f"column {column + 1} of {name} is text, and is left out")
            elif not is_blank[:column].all() and not is_blank[column:].all():  # this renumbers later motors
                omission_notes.append(f"column {column + 1} of {name} is empty, and is left out")
        return numbers, omission_notes

    def _parse_cell(self, line: int, column: int, cell: str) -> float:
        number = _parse_number(cell)
        if number is None and (match := _NUMBER_WITH_UNIT.fullmatch(cell)):
            self._numbers_with_unit[column, match[2]][len(self.line_numbers)] = float(
                match[1].replace(",", ".")
            )
        if number is None and self._first_texts.setdefault(column, (line, cell))[1] != cell:
            self.varying_columns.add(column)
        return math.nan if number is None else number


def _read_lines(path: Path) -> list[str]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(
                f"{path} exceeds the limit of {MAX_FILE_BYTES // 10**6} MB: truncate it to 1 or 2 minutes"
            )
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    if "\0" in text:
        raise UserError(f"{path} is not UTF-8 text (a workbook, or UTF-16?): save it as CSV in UTF-8")
    if text.count("\n") > MAX_LINE_COUNT:
        raise UserError(f"{path} has over {MAX_LINE_COUNT:,} lines: truncate it to 1 or 2 minutes")
    return unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").splitlines()


def _split_lines(lines: list[str], separator: str) -> Iterator[list[str]]:
    return csv.reader((line.strip(" ") for line in lines), delimiter=separator, skipinitialspace=True)


def _strip_cells(cells: list[str]) -> list[str]:
    return [*map(str.strip, cells)]


def _parse_number(cell: str) -> float | None:
    """Return the value of `cell`, NaN for a missing-value marker, or None for text."""
    try:
        return float(cell.replace(",", ".").rstrip("%"))
    except ValueError:
        return math.nan if cell.lower() in _MISSING_VALUE_MARKERS else None


def _is_data_row(cells: list[str]) -> bool:
    """Return whether most `cells` resemble numbers, even malformed: a corrupt first row is not a title."""
    numeric_count = sum(
        bool(_NUMERIC_PATTERN.fullmatch(cell) or _NUMBER_WITH_UNIT.fullmatch(cell)) for cell in cells
    )
    return (
        numeric_count >= 2
        and 2 * numeric_count > sum(map(bool, cells))
        and cells[0][:2] not in _COMMENT_PREFIXES
    )


def _is_number(cell: str) -> bool:
    return _parse_number(cell) is not None or _NUMBER_WITH_UNIT.fullmatch(cell) is not None


def _score_separator(rows: list[list[str]]) -> float:
    """Return the sum of the data rows' fractions of numeric cells, which the correct separator maximizes."""
    return sum(fmean(map(_is_number, cells)) for cells in rows if _is_data_row(cells))


def _join_units(cells: list[str]) -> list[str]:
    """Undo the split of a name such as `speed (m/s)` in a table that spaces separate."""
    names: list[str] = []
    for cell in cells[cells[0] == "#" :]:
        has_open_bracket = bool(names) and re.search(r"[(\[][^)\]]*$", names[-1]) is not None
        if has_open_bracket or (names and cell.startswith(("(", "[")) and not names[-1].endswith((")", "]"))):
            names[-1] += f" {cell}"
        else:
            names.append(cell)
    return names


def _extract_header(preamble_rows: list[list[str]], used_columns: list[int]) -> list[str]:
    """Return the names of `used_columns`, joined with any unit row. Rows with too few names are titles."""
    rows = [
        [(cells + [""] * _MAX_COLUMN_COUNT)[column] for column in used_columns] for cells in preamble_rows
    ]
    header_rows = [
        row for row in rows if all(row[1:]) and any(re.search(r"[^\W\d]", cell) for cell in row[1:])
    ]
    return [" ".join(cells).lstrip("#% ").strip() for cells in zip(*header_rows[-2:], strict=True)]
