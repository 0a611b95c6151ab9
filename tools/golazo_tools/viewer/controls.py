"""Control messages from a page. Every received message is validated against these models."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from golazo_tools.viewer.team_controls import AnyTeamControl
from golazo_tools.viewer.view_model import TimelineEventKind

MAX_PLAYBACK_SPEED = 10.0
MAX_PLOTTED_SERIES = 24
MAX_PLOT_DURATION_S = 30.0
RESUME_COMMAND = "RESUME"  # the referee command that returns control to the automatic referee
REVOKE_GOAL_COMMANDS = ("REVOKE_GOAL_BLUE", "REVOKE_GOAL_YELLOW")  # indexed by team

type Coordinate = Annotated[float, Field(ge=-200, le=200)]
type BoundedString = Annotated[str, Field(max_length=1024)]


class ControlMessage(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")


class FrameAck(ControlMessage):
    """Acknowledges the last frame. The server sends the next frame only after this message."""

    type: Literal["frame_ack"]


class SelectPanel(ControlMessage):
    """Names the open `panel` and the plotted series, so that the server computes only their data."""

    type: Literal["select_panel"]
    panel: BoundedString
    series_names: Annotated[list[BoundedString], Field(max_length=MAX_PLOTTED_SERIES)] = []
    plot_duration_s: Annotated[float, Field(gt=0, le=MAX_PLOT_DURATION_S)] = 10.0
    plot_end_time: float | None = None  # seconds; None for the playback time


class OpenLog(ControlMessage):
    type: Literal["open_log"]
    log: BoundedString | None  # a key of the log catalog, or None for the live source


class ClearDrawings(ControlMessage):
    type: Literal["clear_drawings"]


class ControlContinuation(ControlMessage):
    """Starts a simulation from the displayed moment, starts it again, or returns to the original match."""

    type: Literal["control_continuation"]
    action: Literal["start", "restart", "close"]


class SceneTestRequest(ControlMessage):
    """The body of a request to save the moment at `time` seconds as a scenario test of `team`."""

    time: Annotated[float, Field(ge=0, le=1e9)]
    team: Literal[0, 1]
    duration_s: Annotated[float, Field(ge=0.1, le=600)]


class SetPlayback(ControlMessage):
    type: Literal["set_playback"]
    is_playing: bool | None = None
    speed: Annotated[float, Field(ge=-MAX_PLAYBACK_SPEED, le=MAX_PLAYBACK_SPEED)] | None = None
    skip_stoppages: bool | None = None


class Seek(ControlMessage):
    type: Literal["seek"]
    time: float | None  # seconds; None for the end of the timeline


class StepFrame(ControlMessage):
    type: Literal["step_frame"]
    direction: Literal[-1, 1]


class JumpToEvent(ControlMessage):
    type: Literal["jump_to_event"]
    direction: Literal[-1, 1]
    kind: TimelineEventKind


class TeleportObject(ControlMessage):
    type: Literal["teleport_object"]
    robot: tuple[Literal[0, 1], Annotated[int, Field(ge=0, le=999)]] | None  # team and ID; None for the ball
    x: Coordinate
    y: Coordinate


class KickBall(ControlMessage):
    type: Literal["kick_ball"]
    x: Coordinate  # the target position, in metres
    y: Coordinate
    is_chip: bool = False


class IssueRefereeCommand(ControlMessage):
    """Issues one of the feed's available commands. `position` is a ball placement's target in metres."""

    type: Literal["issue_referee_command"]
    command: BoundedString
    position: tuple[Coordinate, Coordinate] | None = None


class SetSpeed(ControlMessage):
    """Sets the simulation's `speed` as a multiple of real time; 0 pauses it. Sent by the viewer."""

    type: Literal["set_speed"] = "set_speed"
    speed: float
    has_clients: bool  # a page is connected, or may still reconnect


type PlaybackControl = SetPlayback | Seek | StepFrame | JumpToEvent
# A plain union, because `isinstance` rejects a `type` alias.
SimulationCommand = TeleportObject | KickBall | IssueRefereeCommand
type SessionControl = OpenLog | ClearDrawings | ControlContinuation | PlaybackControl | SimulationCommand
type PageMessage = FrameAck | SelectPanel | SessionControl | AnyTeamControl
type SimulationMessage = SimulationCommand | StepFrame | SetSpeed | AnyTeamControl

PAGE_MESSAGE_ADAPTER: TypeAdapter[PageMessage] = TypeAdapter(
    Annotated[PageMessage, Field(discriminator="type")]
)
SIMULATION_MESSAGE_ADAPTER: TypeAdapter[SimulationMessage] = TypeAdapter(
    Annotated[SimulationMessage, Field(discriminator="type")]
)
