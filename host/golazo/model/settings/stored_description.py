"""The text of a description as a robot stores it, and the checksum by which host and robot compare it."""

import json

from pydantic import ValidationError

from golazo.model.errors import UserError
from golazo.model.settings.robot import REFERENCE_DESCRIPTION, RobotDescription
from golazo_protocol.description import compute_checksum


def encode_description(description: RobotDescription) -> str:
    """Return canonical JSON of the values that differ from the reference robot's."""
    keys = sorted(description.list_differences(REFERENCE_DESCRIPTION))
    values = RobotDescription(**{key: getattr(description, key) for key in keys})
    return json.dumps({key: getattr(values, key) for key in keys}, separators=(",", ":"))


def decode_description(text: str) -> RobotDescription:
    """Parse the result of `encode_description`. Raise `UserError` if this release cannot."""
    try:
        return RobotDescription.model_validate_json(text)
    except ValidationError as error:
        raise UserError(
            "the stored robot description is from another release: run `golazo flash --settings FILE`"
        ) from error


def compute_description_checksum(description: RobotDescription) -> int:
    return compute_checksum(encode_description(description).encode())


def describe_differences(stored: RobotDescription, expected: RobotDescription) -> str | None:
    """Return the values in which a robot's `stored` description differs from `expected`, with the remedy."""
    differences = [
        f"{key} = {json.dumps(getattr(stored, key))}, not {json.dumps(getattr(expected, key))}"
        for key in stored.list_differences(expected)
    ]
    if not differences:
        return None
    return (
        f"the robot's description differs from the settings ({'; '.join(differences)}): "
        "run `golazo flash --settings FILE`, or pass the settings that it was flashed with"
    )
