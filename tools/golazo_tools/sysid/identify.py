"""Identifies a physical robot model from a log, for tuning and simulation."""

from dataclasses import replace
from pathlib import Path

from golazo.model.errors import UserError
from golazo.model.settings.robot import REFERENCE_DESCRIPTION, RobotDescription
from golazo_tools.simulator.robot_file import RobotModel, load_model, parse_model, serialize_model
from golazo_tools.simulator.spec import build_spec
from golazo_tools.sysid.fit import fit_motors
from golazo_tools.sysid.fit_result import FitResult
from golazo_tools.sysid.floor_fit import FloorEstimator, fit_whole_robot
from golazo_tools.sysid.log import MotorLog, Mount
from golazo_tools.sysid.mechanics import apply_suspended_models
from golazo_tools.sysid.models import ModelKind
from golazo_tools.sysid.plausibility import UNITS_HINT, require_plausible_motors


def identify_robot(log: MotorLog, training_row_count: int, base: RobotModel) -> tuple[FitResult, RobotModel]:
    """Return the fit and the robot model for the result of `split_log`.

    Parameters that `log` cannot identify keep their values from `base`.
    """
    if log.mount is None:
        raise UserError("the log specifies no mount: add --mount suspended or --mount floor")
    spec = replace(base.spec, battery=log.battery_v or base.spec.battery)
    if log.mount is Mount.SUSPENDED:
        if Mount.FLOOR in base.measured:
            raise UserError(
                "--base already contains a floor fit, which depends on the suspended fit: "
                "fit the suspended log first"
            )
        fit = fit_motors(log, training_row_count)
        spec = apply_suspended_models(spec, [motor.model for motor in fit.motors])
    else:
        estimator = FloorEstimator(log, spec, has_suspended_fit=Mount.SUSPENDED in base.measured)
        if log.has_translation and log.motor_count == len(spec.motors):
            fit, spec = fit_whole_robot(
                fit_motors(log, training_row_count, (ModelKind.TRANSFER_FUNCTION,)), estimator
            )
        else:
            fit, spec = (
                fit_motors(log, training_row_count),
                estimator.build_spec(estimator.fit_parameters(slice(0, training_row_count)).values),
            )
    return fit, RobotModel(spec, base.measured | {log.mount.value})


def load_initial_model(
    path: Path | None, mass_kg: float | None, description: RobotDescription = REFERENCE_DESCRIPTION
) -> RobotModel:
    """Return the model in `path`, or the nominal one of `description`, scaled to the mass `mass_kg`."""
    model = load_model(path) if path else RobotModel(build_spec(description))
    mass_ratio = (mass_kg or model.spec.mass) / model.spec.mass
    return replace(
        model,
        spec=replace(
            model.spec, mass=model.spec.mass * mass_ratio, yaw_inertia=model.spec.yaw_inertia * mass_ratio
        ),
    )


def require_valid_fit(fit: FitResult, model: RobotModel) -> None:
    """Raise `UserError` if `fit` is rejected or `model` is implausible. Call before tuning or saving."""
    if fit.rejection_reasons:
        raise UserError(fit.rejection_reasons[0])
    require_physical_model(model)


def require_physical_model(model: RobotModel) -> None:
    """Raise `UserError` if `model` is implausible, or its file could not be loaded."""
    require_plausible_motors(model.spec)
    try:
        parse_model(serialize_model(model))
    except UserError as error:
        raise UserError(
            f"the fitted parameters are outside their physical ranges ({error}): {UNITS_HINT}"
        ) from None
