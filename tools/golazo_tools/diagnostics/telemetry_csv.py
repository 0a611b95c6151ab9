"""Records telemetry as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from golazo.league import clock
from golazo.league.output import OutputFile, translate_write_errors
from golazo.model.errors import UserError
from golazo.radio.telemetry import BRAKING_NAMES, DUTY_NAMES, SPEED_NAMES, WINDING_NAMES, Telemetry

COLUMNS = (  # scripts may index these, so new ones are appended
    *("t", "id", "battery_v", "capacitor_v", "has_ball", "can_kick", "kicks"),
    *(*SPEED_NAMES, *DUTY_NAMES, *WINDING_NAMES, "faults"),
    *(*BRAKING_NAMES, "armed", "commanded", "orders_heard", "longest_tick_us", "unix_time"),
)


def build_row(elapsed_s: float, report: Telemetry) -> list[object]:
    """Return the row of `COLUMNS` for a `report` that has just been received."""
    values = report.get_readings() | {
        **{"t": f"{elapsed_s:.3f}", "unix_time": f"{clock.get_time():.3f}", "id": report.id},
        **{"has_ball": report.has_ball, "can_kick": report.can_kick, "faults": " ".join(report.faults)},
    }
    return [int(value) if isinstance(value := values[name], bool) else value for name in COLUMNS]


def write_csv(table_rows: Iterable[Sequence[object]], file: TextIO) -> None:
    """Write the header and `table_rows`, flushing each. `KeyboardInterrupt` is the normal way to end it."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(COLUMNS)
    with suppress(KeyboardInterrupt):
        for row in table_rows:
            writer.writerow(row)
            file.flush()
    file.flush()


def write_csv_file(table_rows: Iterable[Sequence[object]], path: Path, overwrite: bool) -> None:
    """Like `write_csv`. After an error, an existing `path` is unchanged and the rows are kept beside it."""
    output = OutputFile(path, overwrite, incremental=True)
    text_file = io.TextIOWrapper(output.file, encoding="utf-8", newline="")
    try:
        with translate_write_errors(path):
            write_csv(table_rows, text_file)
        output.commit()
    except BaseException as error:
        output.close()
        if output.is_empty:
            output.discard()
        elif isinstance(error, UserError):
            raise UserError(f"{error}. The rows so far are in {output.staging_path}") from error
        raise
