"""The control messages from a page to a running `golazo play`.

To add one, subclass `TeamControl`, add it to `AnyTeamControl` and to `ControlMessage` in protocol.ts, and
register a handler with `TeamChannel`.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool

from golazo.model.rules import ROBOT_ID_COUNT

type _Coordinate = Annotated[float, Field(ge=-200, le=200)]
type _Axis = Annotated[float, Field(ge=-1, le=1)]


class TeamControl(BaseModel):
    """The base class. The server overwrites `page_id` and `received_at`, so a page cannot set them."""

    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")

    page_id: int = 0  # unique for each WebSocket connection
    received_at: float = 0.0  # when the viewer received it, in seconds of `time.monotonic`


class PageDisconnected(TeamControl):
    """Sent by the server when the connection of an authorized page closes."""

    type: Literal["page_disconnected"] = "page_disconnected"


class SubmitPracticeCommand(TeamControl):
    """A command for the practice referee, in the syntax of a typed line."""

    type: Literal["submit_practice_command"]
    line: Annotated[str, Field(max_length=128)]


class SetPracticeArea(TeamControl):
    type: Literal["set_practice_area"]
    area: tuple[_Coordinate, _Coordinate, _Coordinate, _Coordinate]  # x_min, y_min, x_max, y_max in metres


class SetEmergencyStop(TeamControl):
    type: Literal["set_emergency_stop"] = "set_emergency_stop"
    is_engaged: StrictBool


class DriveRobot(TeamControl):
    """The state of a page's manual controls. The page repeats it, also while `is_held` is false."""

    type: Literal["drive_robot"] = "drive_robot"
    sent_at: Annotated[float, Field(ge=0, le=1e9)]  # in seconds of the page's monotonic clock
    is_held: StrictBool  # the dead-man control
    robot_id: Annotated[int, Field(ge=0, lt=ROBOT_ID_COUNT)]
    frame: Literal["robot", "field"] = "robot"
    direction: tuple[_Axis, _Axis] = (0.0, 0.0)  # forward and left, or x and y of the cameras' frame
    spin: _Axis = 0.0  # counter-clockwise
    target: tuple[_Coordinate, _Coordinate] | None = None  # in the cameras' frame; replaces `direction`
    max_speed: Annotated[float, Field(gt=0, le=2)] = 0.5  # m/s
    kick_speed: Annotated[float, Field(ge=0, le=6.5)] = 0.0  # m/s
    is_chip: StrictBool = False
    is_dribbling: StrictBool = False


type AnyTeamControl = (
    PageDisconnected | SubmitPracticeCommand | SetPracticeArea | SetEmergencyStop | DriveRobot
)
