"""Imports a motor log: maps its columns to time, duty and speed, and converts their units."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from golazo.model.arrays import FloatArray, IntArray, Table
from golazo.model.errors import UserError
from golazo.model.rules import ROBOT_ID_COUNT
from golazo_tools.sysid.csv_parser import NumericTable, read_numeric_table
from golazo_tools.sysid.log import FORMAT_VERSION, SIGNATURE, MotorLog, Mount
from golazo_tools.sysid.units import (
    PWM_UNITS,
    SPEED_UNITS,
    UnitOptions,
    convert_duties,
    convert_speeds,
    find_time_unit,
    normalize_name,
)

_TIME_PATTERN = re.compile(r"time|tempo|zeit|millis|micros|^(t|s|ms|us|secs?|seconds)([^a-z]|$)")
# For duty and speed columns, the first pattern that matches any column takes precedence.
_DUTY_PATTERNS = (re.compile(r"pwm|duty"), re.compile(r"input|entrada|^(u|cmd|command)([^a-z]|$)"))
_SPEED_PATTERNS = (
    re.compile(r"speed|vel|omega|ω|rad|rp[ms]|drehzahl|/ ?(s|min)|motor|wheel|roda|output|^[wmyv]([^a-z]|$)"),
    re.compile(r"enc|tick|count|pulse"),
)
_NON_SPEED_PATTERN = re.compile(
    r"batt|volt|curr|temp(?!o)|ref|setpoint|target|desired|pos|angle|gyro|accel|[(\[]m?[va][)\]]"
)
_ROBOT_ID_PATTERN = re.compile(r"((robot|robo|robô|bot) ?)?(id|no\.?|nr\.?|num|number|#)|robot|robo|robô|bot")
_OTHER_ID_PATTERN = re.compile(r"(motor|wheel) ?(id|index|no\.?|nr\.?|number)|team|colou?r")
MIN_PERIOD_S, MAX_PERIOD_S = 1e-4, 0.1  # plausible sample periods of a wheel controller
_MAX_MISSING_FRACTION = 0.25
_MAX_SPEED_RAD_S = 5000.0  # above the speed of any motor in the league
_MAX_DUTY_PERCENT = 100.5  # a range such as -128 to 127 is not quite symmetric
_DEFAULT_UNITS = UnitOptions()


def read_log(
    path: Path, period: float | None = None, units: UnitOptions = _DEFAULT_UNITS, robot_id: int | None = None
) -> MotorLog:
    """Read the log in `path`, converted to % and rad/s.

    Without a header, the columns are time (optional), PWM in %, and one to four speeds in rad/s. `period` is
    the sample period in seconds. `robot_id` selects one robot's rows from a log of several.
    """
    if period is not None and not MIN_PERIOD_S <= period <= MAX_PERIOD_S:
        raise UserError(
            f"--period {period:g} is out of range: "
            f"expected {MIN_PERIOD_S:g} to {MAX_PERIOD_S:g} seconds, such as 0.002"
        )
    table = _select_robot(path, read_numeric_table(path), robot_id)
    mount, battery_v = _parse_metadata(path, table.title)
    time_column, duty_columns, speed_columns = _classify_columns(path, table)
    nonzero_rows = np.flatnonzero(np.nan_to_num(table.numbers[:, duty_columns + speed_columns]).any(axis=1))
    if len(nonzero_rows) < 2:
        raise UserError(
            f"{path} has {len(nonzero_rows)} nonzero rows, expected at least 2: record a longer log"
        )
    numbers = table.numbers[: nonzero_rows[-1] + 1]  # loggers pad their buffers with zeros
    _reject_invalid_rows(
        path,
        table,
        np.isnan(numbers[:, duty_columns]),
        "the PWM value is missing: correct or delete that line",
    )
    period, sample_indices = _compute_sample_indices(path, table, numbers, time_column, period)

    units = replace(units, battery_v=units.battery_v or battery_v)
    names = table.header or [str(column + 1) for column in range(numbers.shape[1])]
    speeds = np.full((sample_indices[-1] + 1, len(speed_columns)), np.nan)
    speeds[sample_indices] = numbers[:, speed_columns]
    try:
        percentages = np.column_stack(
            [convert_duties(numbers[:, column], names[column], table.title, units) for column in duty_columns]
        )
        for index, column in enumerate(speed_columns):
            speeds[:, index] = convert_speeds(speeds[:, index], names[column], period, table.title, units)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    for index, column in enumerate(duty_columns):
        message = f"the PWM exceeds ±100 % in column {names[column]!r}: add --pwm-unit {PWM_UNITS}"
        _reject_invalid_rows(path, table, np.abs(percentages[:, [index]]) > _MAX_DUTY_PERCENT, message)
    for index, column in enumerate(speed_columns):
        message = (
            f"the speed exceeds ±{_MAX_SPEED_RAD_S:g} rad/s in column {names[column]!r}: "
            f"add --speed-unit {SPEED_UNITS}"
        )
        _reject_invalid_rows(
            path, table, np.abs(speeds[sample_indices][:, [index]]) > _MAX_SPEED_RAD_S, message
        )

    hold_indices = np.searchsorted(sample_indices, np.arange(len(speeds)), side="right") - 1
    duties = np.broadcast_to(percentages[hold_indices], speeds.shape).copy()
    missing_count = int(np.isnan(speeds).any(axis=1).sum())
    if missing_count > _MAX_MISSING_FRACTION * len(speeds):
        raise UserError(
            f"{path} lacks {missing_count} of {len(speeds)} samples, "
            f"expected at most {_MAX_MISSING_FRACTION:.0%}: record it again without gaps"
        )
    notes = (
        [f"{missing_count} samples are missing from {path.name}, and are not scored"] if missing_count else []
    )
    return MotorLog(period, duties, speeds, mount, units.battery_v, (*notes, *table.omission_notes))


def _select_robot(path: Path, table: NumericTable, robot_id: int | None) -> NumericTable:
    """Return the rows of one robot, without the columns that identify it."""
    for name in table.varying_text_columns:
        if _ROBOT_ID_PATTERN.fullmatch(normalize_name(name)) or _OTHER_ID_PATTERN.fullmatch(
            normalize_name(name)
        ):
            raise UserError(f"{path}: column {name!r} has several values: expected one value per file")
    is_selected, id_columns = np.ones(len(table.numbers), np.bool_), []
    has_robot_column = False
    is_sample = np.nan_to_num(table.numbers).any(axis=1)  # not padding
    for column, name in enumerate(table.header):
        values = table.numbers[:, column]
        ids = np.unique(values[~np.isnan(values) & is_sample])
        is_motor_index = normalize_name(name) in ("motor", "wheel") and set(ids.tolist()) <= {0, 1, 2, 3, 4}
        if is_motor_index or _OTHER_ID_PATTERN.fullmatch(normalize_name(name)):
            if len(ids) > 1:
                raise UserError(f"{path}: column {name!r} has several values: expected one value per file")
            id_columns.append(column)
        elif _ROBOT_ID_PATTERN.fullmatch(normalize_name(name)) and not _is_increasing(values):
            listed_ids = ", ".join(f"{value:g}" for value in ids[:ROBOT_ID_COUNT])
            if robot_id not in ids and (robot_id is not None or len(ids) > 1):
                raise UserError(f"{path}: column {name!r} has the robots {listed_ids}: choose one with --id")
            if len(ids) > 1:
                is_selected &= values == robot_id
            id_columns.append(column)
            has_robot_column = True
    if robot_id is not None and not has_robot_column:
        raise UserError(f"{path} has no robot id column: omit --id {robot_id}")
    if not id_columns:
        return table
    return replace(
        table,
        header=[name for column, name in enumerate(table.header) if column not in id_columns],
        numbers=np.delete(table.numbers[is_selected], id_columns, axis=1),
        line_numbers=table.line_numbers[is_selected],
    )


def _parse_metadata(path: Path, title: str) -> tuple[Mount | None, float | None]:
    """Return the mount and battery voltage in the `title` of a Golazo log, or else (None, None)."""
    if SIGNATURE not in title.lower():
        return None, None
    metadata = dict(re.findall(r"(\w+)=(\w+(?:[.,]\d+)?)", title.lower()))
    if metadata.get("format") != str(FORMAT_VERSION):
        raise UserError(
            f"{path} has format version {metadata.get('format')}, expected {FORMAT_VERSION}: update Golazo"
        )
    try:
        return Mount(metadata["mount"]), float(metadata["battery_v"].replace(",", "."))
    except KeyError, ValueError:
        raise UserError(
            f"{path}: mount or battery_v is missing or invalid in the first line: correct or delete that line"
        ) from None


def _classify_columns(path: Path, table: NumericTable) -> tuple[int | None, list[int], list[int]]:
    """Return the index of the time column, if any, and the indices of the duty and speed columns."""
    columns = range(table.numbers.shape[1])
    names = [*map(normalize_name, table.header)] or [""] * len(columns)
    # A cumulative encoder count is monotonic too, but is not a time column.
    encoder_columns = [column for column in columns if re.search(r"enc|wheel|motor", names[column])]
    increasing_columns = [
        column
        for column in columns
        if _is_increasing(table.numbers[:, column]) and column not in encoder_columns
    ]
    time_column = next(
        iter([column for column in columns if _TIME_PATTERN.search(names[column])] + increasing_columns), None
    )
    remaining_columns = [
        column for column in columns if column != time_column and column not in increasing_columns
    ]
    named_duty_columns = _match_columns(_DUTY_PATTERNS, remaining_columns, names)
    duty_columns = named_duty_columns or remaining_columns[:1]
    remaining_columns = [
        column
        for column in remaining_columns
        if column not in duty_columns and not _NON_SPEED_PATTERN.search(names[column])
    ]
    speed_columns = _match_columns(_SPEED_PATTERNS, remaining_columns, names) or remaining_columns
    if (
        not duty_columns
        or not 1 <= len(speed_columns) <= 4
        or len(duty_columns) not in (1, len(speed_columns))
    ):
        raise UserError(
            f"{path} has {len(duty_columns)} PWM and {len(speed_columns)} speed columns: "
            "expected one PWM column (or one per motor) and one to four speed columns, "
            "or a header such as time_s,pwm,speed1,speed2"
        )
    if not named_duty_columns and len(table.numbers) > 1:
        change_counts = (np.diff(np.nan_to_num(table.numbers), axis=0) != 0).sum(axis=0)
        for column in speed_columns:
            if 1 < change_counts[column] < change_counts[duty_columns[0]] / 10:
                raise UserError(
                    f"{path}: column {column + 1} changes as rarely as a PWM column: "
                    "move it before the speed columns, or name it pwm"
                )
    return time_column, _sort_by_motor(duty_columns, names), _sort_by_motor(speed_columns, names)


def _match_columns(patterns: Sequence[re.Pattern[str]], columns: list[int], names: list[str]) -> list[int]:
    matches = ([column for column in columns if pattern.search(names[column])] for pattern in patterns)
    return next(filter(None, matches), [])


def _sort_by_motor(columns: list[int], names: list[str]) -> list[int]:
    return sorted(columns, key=lambda column: re.findall(r"\d", names[column])[:1])


def _is_increasing(column: FloatArray) -> bool:
    """Return whether `column` is a timestamp or counter: unlike a speed, it rises in over 90 % of rows."""
    steps = np.diff(column[column != 0])
    return len(steps) > 1 and bool(np.mean(steps > 0) > 0.9)


def _reject_invalid_rows(
    path: Path, table: NumericTable, is_invalid: NDArray[np.bool_], message: str
) -> None:
    """Raise `UserError` with the line number of the first row in which `is_invalid` has a true cell."""
    if is_invalid.any():
        raise UserError(f"{path}, line {table.line_numbers[is_invalid.any(axis=1).argmax()]}: {message}")


def _compute_sample_indices(
    path: Path, table: NumericTable, numbers: Table, time_column: int | None, period: float | None
) -> tuple[float, IntArray]:
    """Return the sample period in seconds, and the sample index of each row."""
    if time_column is None:
        if period is None:
            raise UserError(
                f"{path} has no time column: specify the sample period in seconds, such as --period 0.002"
            )
        return period, np.arange(len(numbers))
    if (is_missing := ~np.isfinite(numbers[:, time_column])).any():
        raise UserError(
            f"{path}, line {table.line_numbers[is_missing.argmax()]}: "
            "the timestamp is missing: delete that line"
        )
    steps = np.diff(numbers[:, time_column])
    median_step = float(np.median(steps))
    if not (np.all(steps >= 0) and median_step > 0):
        line_number = table.line_numbers[int(np.argmin(steps > 0 if median_step <= 0 else steps >= 0)) + 1]
        raise UserError(
            f"{path}, line {line_number}: the timestamp does not increase: "
            "expected a single run with sufficient timestamp resolution"
        )
    # Timestamp jitter produces both short and long intervals; gaps produce only long ones.
    has_jitter = np.mean(steps < median_step * 0.55) > 0.01
    period_counts = np.where(
        steps > median_step * (3 if has_jitter else 1.5), np.rint(steps / median_step), 1
    )
    if period_counts.sum() > 2 * len(numbers):
        line_number = table.line_numbers[int(period_counts.argmax()) + 1]
        raise UserError(
            f"{path}, line {line_number}: the timestamp jumps by {steps.max():g}: expected one continuous run"
        )
    step = float(steps.sum() / period_counts.sum())
    unit_s = _infer_time_unit(table.header[time_column] if table.header else "", step)
    if unit_s and not MIN_PERIOD_S * 0.99 <= step * unit_s <= MAX_PERIOD_S:
        raise UserError(
            f"{path}: the sample period {step * unit_s:g} s is out of range, "
            f"expected {MIN_PERIOD_S:g} to {MAX_PERIOD_S:g} s: check the unit of the time column"
        )
    if unit_s and period and abs(step * unit_s / period - 1) > 0.02:
        raise UserError(
            f"{path}: the rows are {step * unit_s:g} s apart, but --period is {period:g}: omit --period"
        )
    if not unit_s and not period:
        raise UserError(
            f"{path}: the timestamp increases by {step:g} per row, in no stated unit: add --period in seconds"
        )
    return period or round(step * unit_s, 9), np.concatenate([[0], np.cumsum(period_counts)]).astype(np.int64)


def _infer_time_unit(name: str, step: float) -> float:
    """Return the unit of the time column in seconds, or 0 if unknown. A `step` below 0.1 implies seconds."""
    return find_time_unit(name) or (1.0 if step < MAX_PERIOD_S else 0.0)
