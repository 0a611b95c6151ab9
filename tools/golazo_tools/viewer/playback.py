"""The playback cursor: the displayed time of a source, and how controls change it."""

from golazo.model.errors import UserError
from golazo_tools.viewer.controls import JumpToEvent, PlaybackControl, Seek, SetPlayback, StepFrame
from golazo_tools.viewer.source import MatchSource

# A jump seeks to this long before the event.
LEAD_IN_S = frozendict(
    {
        "goal": 6.0,
        "foul": 3.0,
        "restart": 0.0,
        "stoppage": 3.0,
        "shot": 2.0,
        "pass": 1.0,
        "possession change": 2.0,
    }
)
_BACKWARD_JUMP_MARGIN_S = 1.0  # lets a second backward jump during playback pass the same event


class PlaybackController:
    def __init__(self, source: MatchSource, is_live: bool) -> None:
        self.source = source
        self.is_live = is_live
        self.is_playing = True
        self.speed = 1.0
        self.skip_stoppages = False
        self._cursor: float | None = None if is_live else 0.0

    @property
    def is_following_live(self) -> bool:
        """Whether the cursor follows the newest frame of a live source."""
        return self._cursor is None

    @property
    def time(self) -> float:
        """The displayed time in seconds, clamped to the timeline."""
        timeline = self.source.timeline
        return timeline.end if self._cursor is None else min(max(self._cursor, timeline.start), timeline.end)

    def advance_cursor(self, elapsed_s: float, is_loading: bool) -> None:
        """Move the cursor by `elapsed_s` times `speed`. Stop at the end, unless `is_loading`."""
        if not self.is_playing or (self.is_following_live and self.speed > 0):
            return
        timeline, time = self.source.timeline, self.time + elapsed_s * self.speed
        self._cursor = (
            self.source.find_next_play_time(time) if self.skip_stoppages and self.speed > 0 else time
        )
        if self.speed < 0 and time <= timeline.start:
            self.is_playing, self.speed = False, -self.speed
        elif self.speed > 0 and self._cursor >= timeline.end and not is_loading:
            self._cursor, self.is_playing = (None, True) if self.is_live else (timeline.end, False)

    def apply_control(self, control: PlaybackControl, pauses_source: bool) -> None:
        """Apply `control`. If `pauses_source`, a pause halts the simulation, and the cursor stays live."""
        match control:
            case SetPlayback():
                self._set_playback(control, pauses_source)
            case Seek(time=time):
                self._set_cursor(self.source.timeline.end if time is None else time)
            case StepFrame(direction=direction):
                channel = self.source.find_frame_channel(self.time)
                adjacent_time = channel.find_adjacent_time(self.time, direction)
                is_last_frame = (
                    adjacent_time is not None
                    and self.source.find_frame_channel(adjacent_time).find_adjacent_time(adjacent_time, 1)
                    is None
                )
                self._set_cursor(
                    self.source.timeline.end
                    if is_last_frame
                    else self.time
                    if adjacent_time is None
                    else adjacent_time
                )
                self._set_playback(SetPlayback(type="set_playback", is_playing=False), pauses_source)
            case JumpToEvent():
                self._jump_to_event(control)

    def _set_playback(self, control: SetPlayback, pauses_source: bool) -> None:
        if control.speed:
            self.speed = control.speed
        if control.skip_stoppages is not None:
            self.skip_stoppages = control.skip_stoppages
        if control.is_playing is not None:
            self.is_playing = control.is_playing
            if not self.is_playing and not pauses_source:
                self._cursor = self.time
            elif (
                self.is_playing
                and not self.is_live
                and self.speed > 0
                and self.time >= self.source.timeline.end
            ):
                self._cursor = self.source.timeline.start

    def _set_cursor(self, time: float) -> None:
        self._cursor = None if self.is_live and time >= self.source.timeline.end else time

    def _jump_to_event(self, control: JumpToEvent) -> None:
        """Seek to the adjacent event of `control.kind`. Raise `UserError` if there is none."""
        start, current_time = self.source.timeline.start, self.time
        events = (event for event in self.source.events if event.kind == control.kind and event.time >= start)
        times = [max(event.time - LEAD_IN_S[control.kind], start) for event in events]
        if control.direction > 0:
            target = min((time for time in times if time > current_time), default=None)
        else:
            latest_time = current_time - _BACKWARD_JUMP_MARGIN_S * self.is_playing
            target = max((time for time in times if time < latest_time), default=None)
        if target is None:
            qualifier = "" if not times else "later " if control.direction > 0 else "earlier "
            raise UserError(f"the timeline has no {qualifier}{control.kind}")
        self._set_cursor(target)
