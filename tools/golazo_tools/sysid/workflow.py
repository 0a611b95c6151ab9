"""The complete workflow: capture, identification, tuning, validation, saving the gains and the report."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from golazo.league.output import find_partial_path, open_atomically, write_text_files
from golazo.model.settings import Settings
from golazo.model.settings.file import format_toml
from golazo_tools.simulator.robot_file import RobotModel, serialize_model
from golazo_tools.sysid.capture import Experiment, capture_log
from golazo_tools.sysid.fit import split_log
from golazo_tools.sysid.identify import identify_robot, require_valid_fit
from golazo_tools.sysid.log import MotorLog, Mount, write_log
from golazo_tools.sysid.output import check_writable
from golazo_tools.sysid.report import SysidReport
from golazo_tools.sysid.serial_rig import SerialRig
from golazo_tools.sysid.tune import TuningSpec, tune_robot
from golazo_tools.sysid.validate import (
    PLACEMENT_INSTRUCTION,
    PathDeviationError,
    run_validation,
)

OUTPUT_FILENAMES = {mount.value: f"{mount}.csv" for mount in Mount}
OUTPUT_FILENAMES |= {"model": "robot.json", "settings": "settings.toml", "report": "report.html"}
_LOG_BYTES_PER_LEVEL = 64_000  # 800 rows of 80 bytes


class OperatorInterface(Protocol):
    """Prompts and progress output for the operator of the robot."""

    def request_placement(self, mount: Mount, instruction: str) -> None: ...

    def report_progress(self, activity: str, completed_count: int, step_count: int) -> None: ...


@dataclass(frozen=True)
class SysidConfig:
    experiments: Sequence[Experiment]
    base: RobotModel
    tuning_spec: TuningSpec
    settings: Settings


def capture_to_file(
    path: Path, rig: SerialRig, experiment: Experiment, operator: OperatorInterface, overwrite: bool
) -> MotorLog:
    """Prompt the operator, run `experiment` and save its log to `path`. An interrupted log is saved too."""
    operator.request_placement(experiment.mount, experiment.instruction)
    check_writable(path, overwrite, experiment.level_count * _LOG_BYTES_PER_LEVEL)
    logs: list[MotorLog] = []
    try:
        log = capture_log(rig, experiment, operator.report_progress, logs.append)
    except BaseException:
        if logs and len(logs[0].speeds):
            _save_partial_log(logs[0], path)
        raise
    try:
        _save_log(log, path, overwrite)
    except KeyboardInterrupt:
        _save_log(log, path, overwrite=True)
        raise
    return log


def _save_log(log: MotorLog, path: Path, overwrite: bool) -> None:
    with open_atomically(path, overwrite) as file:
        write_log(log, file)


def _save_partial_log(log: MotorLog, path: Path) -> None:
    """Save an interrupted capture, under another name if `path` holds an earlier one."""
    partial_path = find_partial_path(path)
    _save_log(log, partial_path, overwrite=True)
    logging.getLogger(__name__).warning(
        "the motors are stopped, and the samples so far are in %s", partial_path
    )


def run_workflow(
    rig: SerialRig,
    config: SysidConfig,
    report: SysidReport,
    output_directory: Path,
    operator: OperatorInterface,
) -> None:
    """Run all steps, replacing the `OUTPUT_FILENAMES` in `output_directory`.

    After a failure or an interrupt, the report contains the completed steps.
    """
    model = config.base
    try:
        for experiment in config.experiments:
            log = capture_to_file(
                output_directory / OUTPUT_FILENAMES[experiment.mount],
                rig,
                experiment,
                operator,
                overwrite=True,
            )
            fit, model = identify_robot(*split_log(log), model)
            report.fits.append(fit)
            require_valid_fit(fit, model)
        tuning = report.tuning = tune_robot(model, config.tuning_spec, config.settings)
        report.model = tuning.model
        texts = {"model": serialize_model(tuning.model), "settings": format_toml(tuning.settings)}
        write_text_files(
            {output_directory / OUTPUT_FILENAMES[name]: text for name, text in texts.items()}, overwrite=True
        )
        tuned_parameters = tuning.model.spec.drive_parameters
        compare_parameters(rig, tuned_parameters, report, operator, config.experiments[0].seed)
        if report.verdict and report.verdict.outcome == "worse":
            report.conclusion = "The robot keeps the old gains."
        else:
            rig.write_parameters(tuned_parameters, save=True)
            report.saved = True
            report.conclusion += "The new gains are saved on the robot, and read back correctly."
    except BaseException:
        if report.fits:
            write_text_files(
                {find_partial_path(output_directory / OUTPUT_FILENAMES["report"]): report.render_html()},
                overwrite=True,
            )
        raise
    write_text_files({output_directory / OUTPUT_FILENAMES["report"]: report.render_html()}, overwrite=True)


def validate_current_parameters(
    rig: SerialRig, name: str, report: SysidReport, operator: OperatorInterface, seed: int
) -> None:
    """Validate the robot's current parameters, and store the result in `report.runs[name]`."""
    operator.request_placement(Mount.FLOOR, PLACEMENT_INSTRUCTION)
    report.runs[name] = run_validation(rig, operator.report_progress, f"validate, {name}", seed)


def compare_parameters(
    rig: SerialRig, parameters: Sequence[int], report: SysidReport, operator: OperatorInterface, seed: int
) -> None:
    """Validate the robot's current parameters and then `parameters`, and restore the former."""
    old_parameters = report.old_parameters = rig.read_parameters()
    try:
        validate_current_parameters(rig, "before", report, operator, seed)
    except PathDeviationError:
        report.conclusion = "With the old gains the robot exceeded the permitted path deviation. "
    try:
        rig.write_parameters(parameters, save=False)
        validate_current_parameters(rig, "after", report, operator, seed)
    finally:
        rig.write_parameters(old_parameters, save=False)
