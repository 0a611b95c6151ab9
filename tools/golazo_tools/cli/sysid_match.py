"""`golazo sysid fit` for a recording of a match."""

from pathlib import Path

from golazo.league.output import write_text_files
from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.model.settings import Settings
from golazo_tools.cli.sysid_support import print_result
from golazo_tools.logs.robot_series import read_robot_series
from golazo_tools.simulator.robot_file import RobotModel, serialize_model
from golazo_tools.sysid.identify import load_initial_model, require_physical_model
from golazo_tools.sysid.log import Mount
from golazo_tools.sysid.match_fit import UnsupportedDataError, fit_match
from golazo_tools.sysid.mechanics import compute_axis_time_constants
from golazo_tools.sysid.text_tables import build_match_fit_tables
lazy from golazo_tools.sysid.report import SysidReport


def fit_recording(
    file: Path,
    robot_id: int | None,
    team: str | None,
    settings: Settings,
    *,
    mass: float | None,
    base: Path | None,
    out: Path | None,
    report: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Identify one robot of the recording `file`. The other parameters are the command's options."""
    color, robot_id, series = read_robot_series(file, robot_id, Color[team.upper()] if team else None)
    subject = f"{color.label} robot {robot_id}"
    initial_model = load_initial_model(base, mass, settings.robot.get_description(robot_id))
    try:
        fit = fit_match(series, initial_model.spec)
    except UnsupportedDataError as error:
        raise UserError(f"the data cannot support a model of {subject}: {error}") from None
    model, texts = RobotModel(fit.spec, initial_model.measured | {Mount.FLOOR.value}), {}
    if out:
        if fit.rejection_reasons:
            raise UserError(fit.rejection_reasons[0])
        require_physical_model(model)
        texts[out] = serialize_model(model)
    if report:
        texts[report] = SysidReport(f"{subject} in {file.name}", match_fit=fit, model=model).render_html()
    write_text_files(texts, overwrite)
    result = {"team": color.label, "id": robot_id, **fit.as_dict()}
    result["time_constants_on_floor"] = compute_axis_time_constants(fit.spec)
    print_result(as_json, result, [subject.capitalize(), *build_match_fit_tables(fit)], fit.rejection_reasons)
