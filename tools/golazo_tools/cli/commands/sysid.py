"""`golazo sysid`, and its steps `capture`, `fit`, `tune` and `validate`."""

import logging
import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from golazo.model.errors import UserError
from golazo_tools.cli import sysid_support as support
from golazo_tools.cli.options import Json, Overwrite, Seed, SettingsFile
from golazo_tools.cli.sysid_support import create_float_option, open_rig, print_result
lazy from golazo.league.output import write_text_files
lazy from golazo.model.settings.file import format_toml, load_settings
lazy from golazo_tools.cli.sysid_match import fit_recording
lazy from golazo_tools.logs.robot_series import is_recording
lazy from golazo_tools.simulator.robot_file import load_model, load_robot, serialize_model
lazy from golazo_tools.sysid import workflow
lazy from golazo_tools.sysid.capture import Experiment
lazy from golazo_tools.sysid.descriptions import (
    create_settings,
    match_settings_to_rig,
    require_matching_model,
)
lazy from golazo_tools.sysid.identify import identify_robot, load_initial_model, require_valid_fit
lazy from golazo_tools.sysid.log import Mount
lazy from golazo_tools.sysid.log_import import read_log
lazy from golazo_tools.sysid.mechanics import compute_axis_time_constants
lazy from golazo_tools.sysid.output import check_outputs
lazy from golazo_tools.sysid.report import SysidReport
lazy from golazo_tools.sysid.text_tables import build_fit_tables, build_tuning_tables
lazy from golazo_tools.sysid.tune import TuningSpec, require_representable_model, tune_robot
lazy from golazo_tools.sysid.units import UnitOptions

app = typer.Typer(name="sysid")
MountName = Literal["suspended", "floor"]
_log = logging.getLogger(__name__)


@app.callback(invoke_without_command=True)
def run_sysid(
    context: typer.Context,
    port: support.Port = None,
    id: support.Id = None,
    virtual: support.Virtual = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIRECTORY", help="Output directory; by default sysid-DATE-TIME.")
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Skip the prompts, and run only the floor experiment.")
    ] = False,
    mass: support.Mass = None,
    levels: support.Levels = 48,
    radius: support.Radius = 1.0,
    settling: support.Settling = 0.25,
    phase_margin: support.PhaseMargin = 45.0,
    gain_margin: support.GainMargin = 6.0,
    hottest: support.Hottest = 100.0,
    seed: Seed = 0,
    settings: SettingsFile = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Identify a robot's motors, then tune, validate and save its gains. Subcommands run single steps."""
    if context.invoked_subcommand:
        return
    output_directory = out or Path(time.strftime("sysid-%Y%m%d-%H%M%S"))
    check_outputs([output_directory / name for name in workflow.OUTPUT_FILENAMES.values()], overwrite)
    experiments = [Experiment(mount, levels, seed, radius) for mount in ([Mount.FLOOR] if yes else Mount)]
    tuning_spec = TuningSpec(settling, phase_margin, gain_margin, hottest)
    host_settings = load_settings(settings) if settings else None
    with open_rig(port, id, virtual, yes, host_settings) as (rig, operator):
        config = workflow.SysidConfig(
            experiments,
            load_initial_model(None, mass, rig.description),
            tuning_spec,
            match_settings_to_rig(host_settings, rig),
        )
        report = SysidReport(rig.name)
        workflow.run_workflow(rig, config, report, output_directory, operator)
    result = report.as_dict() | {"folder": str(output_directory)}
    print_result(as_json, result, report.list_summary_lines(), report.warnings)
    _log.info("the report was written to %s", output_directory / workflow.OUTPUT_FILENAMES["report"])


@app.command("capture")
def run_capture(
    out: Annotated[
        Path, typer.Option(metavar="CSV", help="Output log: time, PWM and wheel speeds per tick.")
    ],
    mount: Annotated[MountName, typer.Option(case_sensitive=False, help="On a stand, or on the floor.")],
    port: support.Port = None,
    id: support.Id = None,
    virtual: support.Virtual = None,
    levels: support.Levels = 48,
    radius: support.Radius = 1.0,
    most_duty: Annotated[
        float | None, create_float_option("Peak duty; by default from the description.", 5, 80, "%")
    ] = None,
    seed: Seed = 0,
    yes: support.Yes = False,
    settings: SettingsFile = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Apply a pseudo-random sequence of PWM levels in open loop, and record the wheel speeds."""
    check_outputs([out], overwrite)
    with open_rig(port, id, virtual, yes, load_settings(settings) if settings else None) as (rig, operator):
        log = workflow.capture_to_file(
            out, rig, Experiment(Mount(mount), levels, seed, radius, most_duty), operator, overwrite
        )
    result = {"samples": len(log.speeds), "duration_s": log.duration, "warnings": log.notes}
    print_result(
        as_json, result, [f"{len(log.speeds)} samples, {log.duration:.1f} s, are in {out}"], log.notes
    )


@app.command("fit")
def run_fit(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="A recorded match, or a table of [time,] PWM and 1 to 4 wheel speeds."
        ),
    ],
    period: Annotated[
        float | None,
        typer.Option(metavar="S", help="Sample period, if the log has no time column with a unit."),
    ] = None,
    train: Annotated[
        float | None, create_float_option("Train on the first S seconds; by default half.", 0.1, 1e6, "S")
    ] = None,
    test: Annotated[
        float | None, create_float_option("Score on the next S seconds; by default the rest.", 0.1, 1e6, "S")
    ] = None,
    mount: Annotated[
        MountName | None,
        typer.Option(case_sensitive=False, help="Mount during the capture, if the log specifies none."),
    ] = None,
    battery: Annotated[
        float | None, create_float_option("Battery voltage; by default the log's, or 16.4.", 5, 60, "V")
    ] = None,
    pwm_unit: Annotated[
        str | None, typer.Option(metavar="UNIT", help="%, V, or the value at full duty, such as 255.")
    ] = None,
    speed_unit: Annotated[
        str | None,
        typer.Option(
            metavar="UNIT", help="rad/s, rpm, rev/s, deg/s, m/s, counts/s, counts/sample, total-counts."
        ),
    ] = None,
    wheel_radius: Annotated[
        float | None, create_float_option("Wheel radius, to convert linear speeds.", 0.005, 0.2, "M")
    ] = None,
    encoder_counts: Annotated[
        float | None, create_float_option("Encoder counts per wheel revolution.", 1, 1e8, "N")
    ] = None,
    robot_id: Annotated[
        int | None, typer.Option("--id", min=0, help="Robot id to select from a multi-robot log.")
    ] = None,
    team: Annotated[
        Literal["blue", "yellow"] | None,
        typer.Option(case_sensitive=False, help="If a match has both teams' telemetry; by default blue."),
    ] = None,
    mass: support.Mass = None,
    settings: SettingsFile = None,
    base: Annotated[Path | None, typer.Option(metavar="JSON", help="The model from a suspended log.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="JSON", help="Write the robot's model.")] = None,
    report: support.ReportFile = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Fit models to a log, and select and score them on held-out data."""
    check_outputs([out, report], overwrite, source=file)
    check_outputs([report], overwrite, source=base)
    if is_recording(file):
        table_options = {
            **{"period": period, "train": train, "test": test, "mount": mount, "battery": battery},
            **{"pwm-unit": pwm_unit, "speed-unit": speed_unit},
            **{"wheel-radius": wheel_radius, "encoder-counts": encoder_counts},
        }
        if name := next((name for name, value in table_options.items() if value is not None), None):
            raise UserError(f"--{name} applies to a table, but {file} is a recorded match: omit it")
        fit_recording(
            file,
            robot_id,
            team,
            load_settings(settings),
            mass=mass,
            base=base,
            out=out,
            report=report,
            overwrite=overwrite,
            as_json=as_json,
        )
        return
    with support.suspend_garbage_collection():  # not a lazy import: it must execute inside this block
        from golazo_tools.sysid.fit import fit_motors, split_log

    if team:
        raise UserError(f"--team applies to a recorded match, but {file} is not one: omit it")
    description = load_settings(settings).robot.get_description(robot_id)
    if settings:
        wheel_radius = wheel_radius or description.wheel_radius
        encoder_counts = encoder_counts or description.wheel_counts
    log = read_log(
        file, period, UnitOptions(pwm_unit, speed_unit, battery, wheel_radius, encoder_counts), robot_id
    )
    log = replace(log, mount=Mount(mount) if mount else log.mount)
    log, training_row_count = split_log(log, train, test)
    extra_fields: dict[str, Any] = {}
    texts: dict[Path, str] = {}
    if out or (log.mount is Mount.FLOOR and log.has_translation):
        fit_result, model = identify_robot(
            log, training_row_count, load_initial_model(base, mass, description)
        )
        if log.mount is Mount.FLOOR:
            extra_fields["time_constants_on_floor"] = compute_axis_time_constants(model.spec)
        if out:
            require_valid_fit(fit_result, model)
            texts[out] = serialize_model(model)
    else:
        fit_result, model = fit_motors(log, training_row_count), None  # avoids importing the simulator
    if report:
        texts[report] = SysidReport(file.name, [fit_result], model).render_html()
    write_text_files(texts, overwrite)
    print_result(
        as_json, fit_result.as_dict() | extra_fields, build_fit_tables(fit_result), fit_result.warnings
    )


@app.command("tune")
def run_tuning(
    file: Annotated[Path, typer.Argument(metavar="MODEL", help="From `golazo sysid fit --out`.")],
    port: Annotated[str | None, typer.Option(metavar="P", help="Save the gains on this robot.")] = None,
    id: support.Id = None,
    settling: support.Settling = 0.25,
    phase_margin: support.PhaseMargin = 45.0,
    gain_margin: support.GainMargin = 6.0,
    hottest: support.Hottest = 100.0,
    settings: SettingsFile = None,
    out: Annotated[Path | None, typer.Option(metavar="JSON", help="Write the model with its gains.")] = None,
    settings_out: Annotated[
        Path | None, typer.Option(metavar="TOML", help="Write the host's settings.")
    ] = None,
    report: support.ReportFile = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Compute the wheels' PI gains and feed-forward, and the host's PID gains, for a model."""
    check_outputs([out, settings_out, report], overwrite)
    check_outputs([settings_out, report], overwrite, source=file)
    check_outputs([out, report], overwrite, source=settings)
    tuning_spec = TuningSpec(settling, phase_margin, gain_margin, hottest)
    model = load_model(file)
    host_settings = load_settings(settings) if settings else create_settings(model.spec.description)
    require_matching_model(file, model.spec, host_settings.robot.list_descriptions())
    tuning = tune_robot(model, tuning_spec, host_settings)
    texts: dict[Path, str] = {}
    if out:
        texts[out] = serialize_model(tuning.model)
    if settings_out:
        texts[settings_out] = format_toml(tuning.settings)
    if report:
        texts[report] = SysidReport(file.name, model=tuning.model, tuning=tuning).render_html()
    write_text_files(texts, overwrite)
    if port:
        with open_rig(port, id, None, skip_prompts=True, settings=None) as (rig, _):
            require_matching_model(file, model.spec, [rig.description])
            rig.write_parameters(tuning.model.spec.drive_parameters, save=True)
            _log.info("the gains are saved on %s, and read back correctly", rig.name)
    print_result(
        as_json, tuning.as_dict() | {"saved": bool(port)}, build_tuning_tables(tuning), tuning.warnings
    )


@app.command("validate")
def run_validation(
    port: support.Port = None,
    id: support.Id = None,
    virtual: support.Virtual = None,
    tuned: Annotated[
        Path | None, typer.Option(metavar="JSON", help="Also try the gains from `tune --out`, unsaved.")
    ] = None,
    seed: Seed = 0,
    yes: support.Yes = False,
    settings: SettingsFile = None,
    report: support.ReportFile = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Drive steps, ramps, the 1.5 m square and 20 reference speeds on the floor."""
    check_outputs([report], overwrite, source=tuned)
    spec = load_robot(tuned)
    require_representable_model(spec)
    parameters = spec.drive_parameters
    with open_rig(port, id, virtual, yes, load_settings(settings) if settings else None) as (rig, operator):
        sysid_report = SysidReport(rig.name, model=load_model(tuned) if tuned else None)
        if tuned:
            require_matching_model(tuned, spec, [rig.description])
            workflow.compare_parameters(rig, parameters, sysid_report, operator, seed)
        else:
            workflow.validate_current_parameters(rig, "now", sysid_report, operator, seed)
    if report:
        write_text_files({report: sysid_report.render_html()}, overwrite)
    print_result(
        as_json,
        sysid_report.as_dict()["validation"],
        sysid_report.list_summary_lines(),
    )
