"""Runs the sections over the logs, and renders the page."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import jinja2

from golazo.league.log import LogReader
from golazo.model.errors import UserError
from golazo.model.settings import Settings
from golazo_tools.logs.analysis import LogAnalysis
from golazo_tools.logs.log_clock import LogClock
from golazo_tools.logs.report.capabilities import CapabilitySection
from golazo_tools.logs.report.health import HealthSection
from golazo_tools.logs.report.heat_maps import HeatMapSection
from golazo_tools.logs.report.kick_maps import PassSection, ShotSection
from golazo_tools.logs.report.overview import OverviewSection
from golazo_tools.logs.report.restarts import RestartSection
from golazo_tools.logs.report.section import ReportMatch, ReportSection
from golazo_tools.logs.report.team_selection import get_part_names, select_team
from golazo_tools.logs.survey import survey_log

SECTION_TYPES: tuple[type[ReportSection], ...] = (
    OverviewSection,
    ShotSection,
    PassSection,
    HeatMapSection,
    RestartSection,
    CapabilitySection,
    HealthSection,
)


@dataclass
class Report:
    team_name: str
    match_count: int
    html: str = ""
    warnings: list[str] = field(default_factory=list)  # also shown on the page
    weak_parts: list[dict[str, Any]] = field(default_factory=list)


def build_report(readers: Sequence[LogReader], team: str | None, settings: Settings) -> Report:
    """Analyse `readers` for `team`, which is a name, a colour, or None for the most frequent team."""
    surveys = [survey_log(reader) for reader in readers]
    parts = [part for survey in surveys for part in survey]
    if not parts:
        raise UserError("the logs have no records: give the path of a recorded match")
    team_name, colors = select_team(parts, team, settings.name)
    fields = [part.get_field() for part, color in zip(parts, colors, strict=True) if color is not None]
    report, map_field = Report(team_name, len(fields)), max(fields, key=lambda candidate: candidate.length)
    sections, remaining_colors = [section_type() for section_type in SECTION_TYPES], iter(colors)
    for reader, survey in zip(readers, surveys, strict=True):
        clock, file_name, malformed_count = LogClock(), reader.path.name, 0
        part_colors = [next(remaining_colors) for _ in survey]
        for part, color, records in zip(survey, part_colors, reader.iterate_parts(), strict=False):
            if color is None:
                clock.skip_part(records)
                continue
            match = ReportMatch(
                file_name, part, color, get_part_names(part)[color.opponent], map_field, settings
            )
            for section in sections:
                section.start_match(match)
            (analysis := LogAnalysis(part, [match, *sections], settings)).run(records, clock)
            for section in sections:
                section.finish_match(analysis)
            malformed_count += analysis.decoder.malformed_count
        if None in part_colors or not survey:
            report.warnings.append(f"{file_name}: omitted a log in which {team_name!r} does not play")
        if any(part.geometry is None for part in survey):
            report.warnings.append(f"{file_name} has no field geometry: a standard field is assumed")
        if reader.truncated:
            report.warnings.append(f"{file_name} is cut short: only its complete records were read")
        if damaged_count := reader.damaged + malformed_count:
            report.warnings.append(f"{file_name}: damaged records skipped: {damaged_count}")
    values = [(section, values) for section in sections if (values := section.build_values()) is not None]
    report.weak_parts = next(section.weak_parts for section in sections if isinstance(section, HealthSection))
    environment = _create_environment()
    environment.globals |= {"team_name": team_name, "field": map_field}
    bodies = [
        (section, environment.get_template(f"{section.name}.html").render(section_values))
        for section, section_values in values
    ]
    report.html = environment.get_template("page.html").render(report=report, sections=bodies)
    return report


def _create_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "median": lambda values: statistics.median(values) if values else None,
        "number": _format_number,
        "clock": lambda time_s: f"{int(time_s) // 60}:{int(time_s) % 60:02d}",
    }
    return environment


def _format_number(value: float | None, decimals: int = 1) -> str:
    return "\N{EN DASH}" if value is None else f"{value:.{decimals}f}"
