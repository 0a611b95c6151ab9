"""A Small Size match, built from log records."""

import math
from bisect import bisect_left
from collections.abc import Sequence

from golazo.draw import payload
from golazo.draw.drawing import Drawing
from golazo.league import records
from golazo.league.log import Record, RecordType
from golazo.league.records import Commands, Drawings, Feedback, Tracked, Truth
from golazo.model.color import Color
from golazo.model.command_phase import get_command_phase
from golazo.model.commands import RobotFeedback
from golazo.model.errors import UserError
from golazo.model.frames import CameraFrame
from golazo.model.referee import Command, RefereeMessage
from golazo.model.snapshot import Snapshot
from golazo_tools.moments.moment import Moment
from golazo_tools.referee.match_event import MatchEvent
from golazo_tools.referee.message_events import (
    MIN_MESSAGE_GAP_S,
    OPEN_PLAY_MESSAGE,
    MessageEventExtractor,
    compute_change_key,
)
from golazo_tools.referee.rule_context import RUNNING_PHASES
from golazo_tools.viewer.drawings.store import DrawingStore
from golazo_tools.viewer.small_size import layers, moment_builder, scoreboard
from golazo_tools.viewer.small_size.ball_in_play import BallInPlayDetector
from golazo_tools.viewer.small_size.event_list import EventCounter, build_timeline_event
from golazo_tools.viewer.small_size.log_analysis import LogAnalyzer
from golazo_tools.viewer.small_size.record_store import RecordStore
from golazo_tools.viewer.small_size.time_series import TimeSeriesReader
from golazo_tools.viewer.source import MatchSource
from golazo_tools.viewer.timeline_store import TimelineChannel
from golazo_tools.viewer.view_model import Point, SceneLayer, SceneView, TableView

DATAGRAM_VERSION = b"\x01"  # precedes each RoboViz datagram in a log
# How many of the newest records are searched for the latest item of each sender.
_MAX_VISION_RECORDS = 12
_MAX_TRACKER_RECORDS = 6
_MAX_TEAM_RECORDS = 4  # two frames of both teams
_MAX_FEEDBACK_RECORDS = 64
_MAX_READINGS = 32
_VISION, _REFEREE = int(RecordType.VISION), int(RecordType.REFEREE)
_FRAME_TYPES = (RecordType.TRUTH, RecordType.DRAWINGS, RecordType.VISION, RecordType.TRACKER)
_FRAME_SEARCH_S = 0.5


class SmallSizeMatch(MatchSource):
    has_moments = True

    def __init__(self, name: str, capacity_bytes: int, store: DrawingStore | None = None) -> None:
        super().__init__(name, capacity_bytes, store)
        self._record_store = RecordStore(self.timeline, self.problems)
        self._channels = self._record_store.channels
        self._message_events, self._event_counter = MessageEventExtractor(), EventCounter()
        self._analyzer = LogAnalyzer(self._record_store, self.timeline, self._add_match_event)
        self._time_series = TimeSeriesReader(self._record_store, self._analyzer)
        self._ball_in_play_detector = BallInPlayDetector(self._build_layers)
        self._modern_vision_time_ns: int | None = None
        self._last_referee_message: RefereeMessage | None = None

    @property
    def frame_channel(self) -> TimelineChannel:
        return next(
            (self._channels[record_type] for record_type in _FRAME_TYPES if self._channels[record_type]),
            self._channels[_REFEREE],
        )

    def find_frame_channel(self, time: float) -> TimelineChannel:
        """Joined logs may differ in their record types. Between two, prefer the channel that spans both."""
        channels = [self._channels[record_type] for record_type in _FRAME_TYPES]
        for channel in channels:
            has_earlier = channel.find_range(time - _FRAME_SEARCH_S, time - 1e-9)
            if has_earlier and channel.find_range(time, time + _FRAME_SEARCH_S):
                return channel
        preferred, vision = self.frame_channel, self._channels[_VISION]
        is_joined = _get_time_span(vision) > _get_time_span(preferred) + 2 * _FRAME_SEARCH_S
        return vision if is_joined else preferred

    def write_records(self, batch: Sequence[Record]) -> None:
        vision, referee = self._channels[_VISION], self._channels[_REFEREE]
        first_new_vision, first_new_referee = vision.stop_index, referee.stop_index
        unindexed = self._record_store.write_records(batch)
        self._modern_vision_time_ns = next(
            (record.time_ns for record in reversed(batch) if record.type == _VISION),
            self._modern_vision_time_ns,
        )
        for time, record in unindexed:
            self._write_unindexed_record(time, record)
        for index in range(max(first_new_vision, vision.start_index), vision.stop_index):
            if self._analyzer.has_geometry:  # the analyzer records later changes
                break
            self._analyzer.record_geometry(
                vision.get_time(index), self._record_store.read_items(RecordType.VISION, index)
            )
        self._scan_referee_messages(range(max(first_new_referee, referee.start_index), referee.stop_index))

    def run_background_step(self) -> bool:
        return self._analyzer.analyze_batch()

    def get_scene(self, time: float) -> SceneView:
        field, scene_layers = self._analyzer.get_geometry(time).field, self._build_layers(time)
        board, index = None, self._channels[_REFEREE].find_index(time)
        if index is not None and (message := self._read_referee_message(index)):
            is_ball_in_play = self._ball_in_play_detector.is_ball_in_play(
                message, self._channels[_REFEREE].get_time(index), scene_layers, field
            )
            board = scoreboard.build_scoreboard(message, is_ball_in_play)
        dribbling = [
            (team_commands.color.value, command.id)
            for team_commands in self._get_latest_commands(time)
            for command in team_commands.commands
            if command.dribble
        ]
        return SceneView(layers.build_field_geometry(field), board, scene_layers, dribbling)

    def get_moment(self, time: float) -> Moment:
        snapshot = next((snapshot for *_, snapshot in self._list_snapshots(time)), None)
        if snapshot is None or snapshot.ball is None:
            raise UserError(f"no ball is tracked in {self.format_moment_name(time)}: select another time")
        field, index = self._analyzer.get_geometry(time).field, self._channels[_REFEREE].find_index(time)
        message = self._read_referee_message(index)
        moment = moment_builder.build_moment(field, snapshot, message)
        if index is None or message is None:
            return moment
        is_ball_in_play = self._ball_in_play_detector.is_ball_in_play(
            message, self._channels[_REFEREE].get_time(index), self._build_layers(time), field
        )
        previous_command = self._find_previous_command(index, message)
        return moment_builder.apply_command(moment, message, previous_command, is_ball_in_play)

    def get_team_drawings(self, time: float) -> list[Drawing]:
        drawings = []
        for item in self._record_store.get_latest_per_sender(
            RecordType.DRAWINGS, Drawings, time, _MAX_TEAM_RECORDS, _get_color
        ):
            try:
                drawings.append(payload.decode_drawing(item.payload))
            except ValueError:
                self.problems["drawings that are malformed or have a newer format version"] += 1
        return drawings

    def get_statistics(self, time: float) -> TableView:
        message = self._read_referee_message(self._channels[_REFEREE].find_index(time))
        names = [scoreboard.get_display_name(message or OPEN_PLAY_MESSAGE, color) for color in Color]
        rows = self._event_counter.build_rows(time, message, self._analyzer.get_possession_percent(time))
        is_analysis_pending = time - self._analyzer.time > 1.0 and self._channels[_VISION].find_range(
            self._analyzer.time, time
        )
        return TableView(
            ["analysis in progress…" if is_analysis_pending else "", *names],
            rows if message or self._channels[_VISION] else [],
        )

    def get_robot_table(self, time: float) -> TableView:
        commands = {
            (team_commands.color.value, command.id): command
            for team_commands in self._get_latest_commands(time)
            for command in team_commands.commands
        }
        reports: dict[tuple[int, int], RobotFeedback] = {}
        for team_feedback in self._record_store.iterate_newest_first(
            RecordType.FEEDBACK, Feedback, time, _MAX_FEEDBACK_RECORDS
        ):
            for report in reversed(team_feedback.feedback):
                reports.setdefault((team_feedback.color, report.id), report)
        readings = sorted({name for report in reports.values() for name in report.readings})[:_MAX_READINGS]
        visible_robots = {
            (robot.team, robot.id): robot for layer in self._build_layers(time)[:1] for robot in layer.robots
        }
        table = TableView(["team", "id", "x", "y", "heading °", "speed", "commanded", "state", *readings], [])
        for key in sorted(visible_robots.keys() | reports.keys()):
            robot, command, latest = visible_robots.get(key), commands.get(key), reports.get(key)
            missing_motion = [None] * 4
            table.rows.append(
                [
                    *key,
                    *(
                        (robot.x, robot.y, math.degrees(robot.heading), math.hypot(robot.vx, robot.vy))
                        if robot
                        else missing_motion
                    ),
                    math.hypot(command.forward, command.left) if command else None,
                    _format_robot_state(latest, is_visible=robot is not None),
                    *(latest.readings.get(name) if latest else None for name in readings),
                ]
            )
        return table

    def get_series_names(self, time: float) -> list[str]:
        return self._time_series.get_series_names(time)

    def get_series(self, name: str, start_time: float, end_time: float) -> list[Point]:
        return self._time_series.get_series(name, start_time, end_time)

    def _list_snapshots(self, time: float) -> list[tuple[str, layers.SnapshotKind, Snapshot]]:
        """Return the named snapshots at `time`, most accurate first: truth, our tracker, other trackers."""
        truths = self._record_store.iterate_newest_first(RecordType.TRUTH, Truth, time, 1)
        snapshots: list[tuple[str, layers.SnapshotKind, Snapshot]] = [
            ("Truth", "truth", truth.snapshot) for truth in truths
        ]
        trackers = self._record_store.get_latest_per_sender(
            RecordType.TRACKER, Tracked, time, _MAX_TRACKER_RECORDS, lambda item: item.source
        )
        own_snapshot = next(
            (item.snapshot for item in trackers if item.source == "golazo"), None
        ) or self._analyzer.get_estimate(time)
        if own_snapshot:
            snapshots.append(("Tracked", "tracked", own_snapshot))
        others = (item for item in trackers if item.source != "golazo")
        snapshots += ((f"Tracked by {other.name}", "tracked", other.snapshot) for other in others)
        return snapshots

    def _build_layers(self, time: float) -> list[SceneLayer]:
        """Return a layer for each snapshot at `time`, and then one of the detections."""
        scene_layers = [layers.build_snapshot_layer(*entry) for entry in self._list_snapshots(time)]
        frames = self._record_store.get_latest_per_sender(
            RecordType.VISION, CameraFrame, time, _MAX_VISION_RECORDS, lambda item: item.camera
        )
        return [*scene_layers, layers.build_detections_layer(frames)] if frames else scene_layers

    def _get_latest_commands(self, time: float) -> list[Commands]:
        return self._record_store.get_latest_per_sender(
            RecordType.COMMANDS, Commands, time, _MAX_TEAM_RECORDS, _get_color
        )

    def _write_unindexed_record(self, time: float, record: Record) -> None:
        """Store a drawing datagram, or convert a legacy or untyped `record` and append it to its channel."""
        is_duplicate = (
            record.type == RecordType.LEGACY_VISION
            and self._modern_vision_time_ns is not None
            and abs(record.time_ns - self._modern_vision_time_ns) <= records.OTHER_LOG_INTERVAL_NS
        )
        if record.type == RecordType.ROBOVIZ and record.payload[:1] == DATAGRAM_VERSION:
            self.history.receive_datagrams(time, [record.payload[1:]])
        elif record.type in (RecordType.UNKNOWN, RecordType.LEGACY_VISION) and not is_duplicate:
            for modern in (
                records.encode_item(item, record.time) for item in self._record_store.decode_record(record)
            ):
                channel = self._channels[modern.type]
                channel.append(
                    max(time, channel.get_time(channel.stop_index - 1)) if channel else time, modern.payload
                )

    def _read_referee_message(self, index: int | None) -> RefereeMessage | None:
        items = () if index is None else self._record_store.read_items(RecordType.REFEREE, index)
        return next((item for item in items if isinstance(item, RefereeMessage)), None)

    def _find_previous_command(self, index: int, message: RefereeMessage) -> Command | None:
        """Return the command that preceded that of `message`, which is at `index`."""

        def has_same_command(other_index: int) -> bool:
            other = self._read_referee_message(other_index)
            return other is not None and other.command_time == message.command_time

        indices = range(self._channels[_REFEREE].start_index, index)
        earlier_count = bisect_left(indices, True, key=has_same_command)
        previous = self._read_referee_message(indices[earlier_count - 1] if earlier_count else None)
        return previous.command if previous else None

    def _add_match_event(self, event: MatchEvent, message: RefereeMessage) -> None:
        self.add_event(build_timeline_event(event, message))
        self._event_counter.add_event(event)

    def _scan_referee_messages(self, indices: range) -> None:
        """Add the events in the referee messages at `indices`. Bisects, since most messages are repeats."""
        last_message = self._read_referee_message(indices[-1]) if indices else None
        if (
            last_message
            and self._last_referee_message
            and compute_change_key(last_message) == compute_change_key(self._last_referee_message)
        ):
            return
        if len(indices) > 1:
            self._scan_referee_messages(indices[: len(indices) // 2])
            self._scan_referee_messages(indices[len(indices) // 2 :])
        elif last_message:
            time = self._channels[_REFEREE].get_time(indices[0])
            has_predecessor = indices[0] > self._channels[_REFEREE].start_index
            predecessor = self._read_referee_message(indices[0] - 1) if has_predecessor else None
            if predecessor and abs(last_message.sent - predecessor.sent) > MIN_MESSAGE_GAP_S:
                self._message_events.mark_gap()
            for event in self._message_events.process_message(time, last_message):
                self._add_match_event(event, last_message)
            self.record_running_state(time, get_command_phase(last_message.command) in RUNNING_PHASES)
            self._last_referee_message = last_message


def _get_color(item: Commands | Drawings) -> int:
    return item.color


def _format_robot_state(report: RobotFeedback | None, is_visible: bool) -> str:
    labels = [] if is_visible else ["not detected"]
    if report:
        labels += [*report.faults, *["ball"] * report.has_ball, *["cannot kick"] * (not report.can_kick)]
    return ", ".join(labels) or ("ok" if report else "")


def _get_time_span(channel: TimelineChannel) -> float:
    return (
        channel.get_time(channel.stop_index - 1) - channel.get_time(channel.start_index) if channel else 0.0
    )
