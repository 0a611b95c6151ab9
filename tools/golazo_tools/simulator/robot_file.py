"""The JSON file format of a robot model, which `golazo sysid` writes and the simulator loads."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from golazo.model.errors import UserError
from golazo.model.settings.robot import RobotDescription
from golazo.model.settings.stored_description import encode_description
from golazo_firmware import parameters
from golazo_firmware.robot.wheel_control import PARAMETER_COUNT
from golazo_tools.simulator.spec import REFERENCE_ROBOT, Motor, RobotSpec

FORMAT = "golazo robot model"
VERSION = 2  # version 1 has no description, and describes the reference robot
_MAX_FILE_BYTES = 2**16
_DRIVE_PARAMETER_NAMES = parameters.NAMES[:PARAMETER_COUNT]


@dataclass(frozen=True)
class RobotModel:
    """A `RobotSpec`, and the experiments from which it was identified."""

    spec: RobotSpec = REFERENCE_ROBOT
    measured: frozenset[str] = frozenset()  # "suspended" and "floor"; other values are nominal


class _StrictSchema(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)


class _MotorSchema(_StrictSchema):
    torque_constant: Annotated[float, Field(ge=1e-3, le=1)]
    resistance: Annotated[float, Field(ge=0.01, le=1000)]
    dead_zone: Annotated[float, Field(ge=0, lt=1)]
    inertia: Annotated[float, Field(ge=1e-7, le=1)]
    friction: Annotated[float, Field(ge=0, le=10)]
    drag: Annotated[float, Field(ge=0, le=1)]
    peak_current: Annotated[float, Field(gt=0, le=100)]


class _RobotSchema(_StrictSchema):
    """The complete schema. It is independent of `RobotSpec`, so that old files load unchanged."""

    measured: list[Literal["suspended", "floor"]]
    battery: Annotated[float, Field(ge=5, le=60)]
    mass: Annotated[float, Field(ge=0.1, le=20)]
    yaw_inertia: Annotated[float, Field(ge=1e-4, le=1)]
    traction: Annotated[float, Field(gt=0, le=3)]
    carpet_friction: Annotated[float, Field(ge=0, le=50)]
    carpet_drag: Annotated[float, Field(ge=0, le=50)]
    has_dribbler: bool
    has_chipper: bool
    motors: Annotated[list[_MotorSchema], Field(min_length=4, max_length=4)]
    drive_parameters: dict[str, int]
    description: RobotDescription = RobotDescription()


def serialize_model(model: RobotModel) -> str:
    """Return `model` as the JSON text of a robot model file."""
    values = asdict(model.spec) | {
        "measured": sorted(model.measured),
        "drive_parameters": dict(zip(_DRIVE_PARAMETER_NAMES, model.spec.drive_parameters, strict=True)),
        "description": json.loads(encode_description(model.spec.description)),
    }
    stored = {name: values[name] for name in _RobotSchema.model_fields}
    return json.dumps({"format": FORMAT, "version": VERSION} | stored, indent=2) + "\n"


def load_model(path: Path) -> RobotModel:
    """Load the robot model file at `path`. Raises UserError if it is unreadable or invalid."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_MAX_FILE_BYTES + 1)
        if len(text) > _MAX_FILE_BYTES:
            raise UserError(
                f"file is too large for a robot model: expected at most {_MAX_FILE_BYTES // 1024} KiB"
            )
        return parse_model(text)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError, UserError) as error:
        raise UserError(f"{path}: {error}: `golazo sysid fit --out FILE` writes a robot model") from None


def load_robot(path: Path | None) -> RobotSpec:
    """Load the robot parameters from a robot model file.

    Args:
        path: A file that `golazo sysid` wrote, or None for the reference robot.

    Returns:
        The parameters to pass to `Simulator` or `Simulator.place_robot`.

    Raises:
        UserError: If the file is unreadable or invalid.
    """
    return REFERENCE_ROBOT if path is None else load_model(path).spec


def parse_model(text: str) -> RobotModel:
    """Parse and validate the JSON `text` of a robot model file."""
    content = json.loads(text)
    if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
        raise UserError(f"not a robot model: expected a JSON object with format = {FORMAT!r}")
    if (version := content.pop("version", None)) not in (1, VERSION):
        raise UserError(f"version {version!r} is not supported: expected version 1 or {VERSION}")
    try:
        schema = _RobotSchema.model_validate_json(json.dumps(content))  # in JSON, a list fills a tuple
    except ValidationError as error:
        first_error = error.errors()[0]
        raise UserError(f"{'.'.join(map(str, first_error['loc']))}: {first_error['msg'].lower()}") from None
    if conflict := schema.description.find_conflict():
        raise UserError(f"description.{conflict}")
    values = schema.model_dump()
    values["description"] = schema.description
    measured = frozenset(values.pop("measured"))
    values["motors"] = tuple(Motor(**motor) for motor in values["motors"])
    values["drive_parameters"] = _parse_drive_parameters(values["drive_parameters"])
    return RobotModel(RobotSpec(**values), measured)


def _parse_drive_parameters(stored: dict[str, int]) -> tuple[int, ...]:
    """Return the default drive parameters in firmware order, overridden by the values in `stored`."""
    values = list(REFERENCE_ROBOT.drive_parameters)
    for name, value in stored.items():
        if name not in _DRIVE_PARAMETER_NAMES or not parameters.is_in_range(
            _DRIVE_PARAMETER_NAMES.index(name), value
        ):
            raise UserError(
                f"drive_parameters: {name} of {value} is invalid: expected a firmware parameter in range"
            )
        values[_DRIVE_PARAMETER_NAMES.index(name)] = value
    return tuple(values)
