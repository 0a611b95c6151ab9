"""`log export`: writes a log's contents as one table per subject."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from golazo.league.log import LogReader, Record, RecordType
from golazo.league.output import OutputFile, require_distinct_files, translate_write_errors
from golazo.league.records import Commands, Drawings, Feedback, Item
from golazo.model.errors import UserError
from golazo.model.referee import RefereeMessage
from golazo.model.settings import Settings
from golazo.model.snapshot import Snapshot
from golazo_tools.logs import tables
from golazo_tools.logs.analysis import LogAnalysis, LogObserver
from golazo_tools.logs.log_clock import LogClock
from golazo_tools.logs.survey import survey_log
from golazo_tools.logs.table_writers import Row, TableFormat, TableWriter, get_writer_type


@dataclass
class ExportResult:
    row_counts: dict[str, int]  # by table name
    malformed_count: int = 0  # of the records


def export_log(
    reader: LogReader, output_directory: Path, table_format: TableFormat, settings: Settings, overwrite: bool
) -> ExportResult:
    """Write all tables to `output_directory`. No file is replaced until all of them are on the disk."""
    writer_type = get_writer_type(table_format)
    if output_directory.exists() and not output_directory.is_dir():
        raise UserError(f"{output_directory} is not a directory: give --out the path of a directory")
    with ExitStack() as stack, translate_write_errors(output_directory):
        outputs = {}
        for name in tables.build_columns(()):
            path = output_directory / f"{name}.{table_format}"
            require_distinct_files(reader.path, path)
            outputs[name] = OutputFile(path, overwrite)
            stack.callback(outputs[name].discard)
        parts = survey_log(reader, find_readings=True)
        reading_names = sorted({name for part in parts for name in part.reading_names})
        writers: dict[str, TableWriter] = {}
        for name, columns in tables.build_columns(reading_names).items():
            writers[name] = writer_type(outputs[name].file, columns)
            stack.callback(_close_after_failure, writers[name])
        exporter, clock = _TableExporter(writers, reading_names), LogClock()
        for part, records in zip(parts, reader.iterate_parts(), strict=False):
            (analysis := LogAnalysis(part, [exporter], settings)).run(records, clock)
            exporter.write_rows("events", [tables.build_event_row(event) for event in analysis.events])
            exporter.result.malformed_count += analysis.decoder.malformed_count
        for name, output in outputs.items():
            writers[name].close()
            output.sync()
        for output in outputs.values():
            output.commit(sync=False)
    return exporter.result


class _TableExporter(LogObserver):
    record_types = frozenset(
        {
            RecordType.REFEREE,
            RecordType.UNKNOWN,
            RecordType.COMMANDS,
            RecordType.FEEDBACK,
            RecordType.DRAWINGS,
        }
    )
    needs_tracks = True

    def __init__(self, writers: dict[str, TableWriter], reading_names: Sequence[str]) -> None:
        self.result = ExportResult(dict.fromkeys(writers, 0))
        self._writers, self._reading_names = writers, reading_names

    def write_rows(self, table_name: str, rows: Sequence[Row]) -> None:
        self._writers[table_name].write_rows(rows)
        self.result.row_counts[table_name] += len(rows)

    def process_tracks(self, time: float, snapshot: Snapshot) -> None:
        self.write_rows("tracks", tables.build_track_rows(time, snapshot))

    def process_item(self, time: float, record: Record, item: Item) -> None:
        match item:
            case RefereeMessage():
                self.write_rows("referee", [tables.build_referee_row(time, record.time, item)])
            case Commands():
                self.write_rows("commands", tables.build_command_rows(time, record.time, item))
            case Feedback():
                rows = tables.build_telemetry_rows(time, record.time, item, self._reading_names)
                self.write_rows("telemetry", rows)
            case Drawings():
                try:
                    rows = tables.build_plot_rows(time, item)
                except ValueError:
                    self.result.malformed_count += 1
                else:
                    self.write_rows("plots", rows)


def _close_after_failure(writer: TableWriter) -> None:
    """Close `writer` before its file is discarded, so that it does not write when it is garbage-collected."""
    with suppress(OSError, ValueError):
        writer.close()
