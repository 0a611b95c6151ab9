"""The columns and rows of the tables of `log export`. docs/logs.md describes them."""

from collections.abc import Collection, Sequence

from golazo.draw.payload import decode_plots
from golazo.league.records import Commands, Drawings, Feedback
from golazo.model.color import Color
from golazo.model.geometry import Vec
from golazo.model.referee import RefereeMessage
from golazo.model.snapshot import Snapshot
from golazo.radio.telemetry import get_all_readings
from golazo_tools.logs.table_writers import Columns, Row
from golazo_tools.referee.match_event import MatchEvent

_DECIMALS = 4  # 0.1 mm, or 0.1 ms
_COLOR_LABELS = [color.label for color in Color]
_TEAM_INFO_COLUMNS: Columns = {"name": str} | dict.fromkeys(
    ("score", "fouls", "yellow_cards", "red_cards", "keeper"), int
)
_FEEDBACK_COLUMNS: Columns = {
    **{"t": float, "unix_time": float, "team": str, "robot": int},
    **{"has_ball": bool, "can_kick": bool, "faults": str},
}
_READING_PREFIX = "reading."  # distinguishes a reading from a fixed column of the same name


def build_columns(reading_names: Sequence[str]) -> dict[str, Columns]:
    """Return the columns of each table. The telemetry table has one for each of `reading_names`."""
    return {
        "tracks": {"t": float, "object": str, "id": int}
        | dict.fromkeys(("x", "y", "z", "heading", "vx", "vy", "capture_time"), float),
        "referee": {
            **{"t": float, "unix_time": float, "stage": str, "stage_time_left": float},
            **{"command": str, "command_counter": int, "target_x": float, "target_y": float},
            "blue_defends_positive_x": bool,
            **{
                f"{label}_{name}": kind
                for label in _COLOR_LABELS
                for name, kind in _TEAM_INFO_COLUMNS.items()
            },
        },
        "events": {
            **{"t": float, "event": str, "team": str, "robot": int, "x": float, "y": float},
            **{"speed": float, "outcome": str, "receiver": int, "end_x": float, "end_y": float},
            **{"duration": float, "detail": str},
        },
        "commands": {
            **{"t": float, "unix_time": float, "team": str, "robot": int},
            **dict.fromkeys(("forward", "left", "spin", "kick_speed"), float),
            **{"chip": bool, "dribble": float},
        },
        "telemetry": {**_FEEDBACK_COLUMNS, **dict.fromkeys(map(_get_column_name, reading_names), float)},
        "plots": {"t": float, "team": str, "name": str, "value": float},
    }


def build_track_rows(time: float, snapshot: Snapshot) -> list[Row]:
    time, capture_time = round(time, _DECIMALS), round(snapshot.time, 6)
    rows: list[Row] = [
        (time, _COLOR_LABELS[int(color)], int(robot_id), x, y, 0.0, heading, vx, vy, capture_time)
        for x, y, heading, vx, vy, _, robot_id, color in snapshot.robots.round(_DECIMALS).tolist()
    ]
    if snapshot.ball:
        x, y, z, vx, vy = _round_values(snapshot.ball[:5])
        rows.insert(0, (time, "ball", None, x, y, z, None, vx, vy, capture_time))
    return rows


def build_referee_row(time: float, unix_time: float, message: RefereeMessage) -> Row:
    return (
        *_round_values((time, unix_time)),
        *(message.stage.name.lower(), message.stage_time_left),
        *(message.command.name.lower(), message.command_counter),
        *_get_coordinates(message.designated_position),
        message.blue_defends_positive_x,
        *(getattr(message.get_team(color), name) for color in Color for name in _TEAM_INFO_COLUMNS),
    )


def build_event_row(event: MatchEvent) -> Row:
    time, speed, duration_s = _round_values((event.time, event.speed, event.duration_s))
    return (
        *(time, event.kind.value, None if event.team is None else event.team.label, event.robot),
        *_get_coordinates(event.position),
        *(speed, event.outcome and event.outcome.value, event.receiver),
        *_get_coordinates(event.end_position),
        *(duration_s, event.detail or None),
    )


def build_command_rows(time: float, unix_time: float, item: Commands) -> list[Row]:
    prefix = *_round_values((time, unix_time)), item.color.label
    return [
        (
            *(*prefix, command.id),
            *_round_values((command.forward, command.left, command.spin, command.kick_speed)),
            *(command.chip, round(command.dribble, _DECIMALS)),
        )
        for command in item.commands
    ]


def build_telemetry_rows(
    time: float, unix_time: float, item: Feedback, reading_names: Sequence[str]
) -> list[Row]:
    """Return one row per report, at the time when it was received."""
    return [
        (
            *_round_values((time + robot.received - unix_time, robot.received)),
            *(item.color.label, robot.id, robot.has_ball, robot.can_kick, " ".join(robot.faults)),
            *map(_round_float32, map(get_all_readings(robot).get, reading_names)),
        )
        for robot in item.feedback
    ]


def build_plot_rows(time: float, item: Drawings) -> list[Row]:
    """Raise `ValueError` if the payload of `item` is malformed."""
    time, team = round(time, _DECIMALS), item.color.label
    return [
        (time, team, name.encode(errors="replace").decode(), value)
        for name, value in decode_plots(item.payload).items()
    ]


def _get_column_name(reading_name: str) -> str:
    is_reserved = reading_name in _FEEDBACK_COLUMNS or reading_name.startswith(_READING_PREFIX)
    return _READING_PREFIX + reading_name if is_reserved or not reading_name else reading_name


def _get_coordinates(point: Vec | None) -> list[float | None]:
    return _round_values((None, None) if point is None else (point.x, point.y))


def _round_values(values: Collection[float | None]) -> list[float | None]:
    return [None if value is None else round(value, _DECIMALS) for value in values]


def _round_float32(value: float | None) -> float | None:
    """Remove the digits that the conversion from a recorded 32-bit float added, as in 23.899999618."""
    return None if value is None else float(f"{value:.7g}")
