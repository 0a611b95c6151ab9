"""Live Small Size feeds: from the league's network, or through a pipe from `golazo play` or a simulation."""

import asyncio
import json
import os
from contextlib import suppress

from golazo.league import clock
from golazo.league.log import NS_PER_S, Record, RecordParser, RecordType
from golazo.league.log.recorder import Recorder
from golazo.league.network.receivers import STREAM_TIMEOUT_S, LeagueReceivers
from golazo.model.color import Color
from golazo.model.command_phase import get_command_phase
from golazo.model.errors import UserError
from golazo.model.game import Phase
from golazo.model.referee import Command
from golazo_tools.viewer.controls import (
    RESUME_COMMAND,
    REVOKE_GOAL_COMMANDS,
    SetSpeed,
    SimulationCommand,
    StepFrame,
)
from golazo_tools.viewer.drawings.store import DrawingStore
from golazo_tools.viewer.feed import AvailableCommand, LiveFeed
from golazo_tools.viewer.process import CONTROL_ERROR_RECORD_TYPE, TEAM_STATUS_RECORD_TYPE
from golazo_tools.viewer.small_size.match import DATAGRAM_VERSION, SmallSizeMatch
from golazo_tools.viewer.small_size.scoreboard import format_command
from golazo_tools.viewer.source import LIVE_CAPACITY_BYTES
from golazo_tools.viewer.team_controls import TeamControl

# A real match cannot be rewound, so its timeline needs to hold only the plot window.
_REAL_MATCH_CAPACITY_BYTES = 64 << 20
_POLL_PERIOD_S = 0.005
_READ_SIZE_BYTES = 1 << 20
_PIPE_RECORD_TYPES = (CONTROL_ERROR_RECORD_TYPE, TEAM_STATUS_RECORD_TYPE)


class RecordFeed(LiveFeed):
    def __init__(self, name: str, store: DrawingStore, recorder: Recorder | None) -> None:
        self._match = SmallSizeMatch(
            name, LIVE_CAPACITY_BYTES if self.is_simulation else _REAL_MATCH_CAPACITY_BYTES, store
        )
        super().__init__(self._match)
        self._recorder = recorder
        self._time_ns = 0

    def record_datagrams(self, datagrams: list[bytes]) -> None:
        if self._recorder:
            time_ns = self._time_ns or round(clock.get_time() * NS_PER_S)
            for datagram in datagrams:
                self._recorder.write(Record(time_ns, RecordType.ROBOVIZ, DATAGRAM_VERSION + datagram))

    def close(self) -> None:
        super().close()
        if self._recorder:
            self._recorder.close()
            self._recorder.require_complete_file()

    def _write_records(self, records: list[Record]) -> None:
        if self._recorder:
            for record in records:
                self._recorder.write(record)
        if records:
            self._match.write_records(records)
            self._time_ns = records[-1].time_ns
            if self.is_simulation:  # a real match needs no drawing history
                self._match.history.commit_changes(self._match.timeline.end)


class LeagueFeed(RecordFeed):
    def __init__(self, feeds: LeagueReceivers, store: DrawingStore, recorder: Recorder | None) -> None:
        super().__init__("League match", store, recorder)
        self._feeds = feeds

    async def run(self) -> None:
        vision = self._feeds.vision
        while True:
            self._write_records([arrival.record for arrival in self._feeds.receive_packets(0.0)])
            is_silent = vision.is_silent(clock.get_time())
            self._match.status = f"Waiting for vision on {vision.listener.address}" if is_silent else ""
            if malformed_count := sum(stream.malformed_count for stream in self._feeds.streams):
                self._match.problems["malformed league packets"] = malformed_count
            await asyncio.sleep(_POLL_PERIOD_S)

    def close(self) -> None:
        super().close()
        self._feeds.close()


class PipeFeed(RecordFeed):
    """Reads records from `pipes[0]`, and writes the controls of a simulation or a team to `pipes[1]`."""

    def __init__(
        self, pipes: tuple[int, int], is_simulation: bool, store: DrawingStore, recorder: Recorder | None
    ) -> None:
        self.is_simulation = self.has_speed_control = is_simulation
        self.controls_team = not is_simulation
        super().__init__("Simulation" if is_simulation else "Live match", store, recorder)
        self._record_pipe, self._control_pipe = pipes
        for pipe in pipes:
            os.set_blocking(pipe, False)
        self.has_ended = False  # the writer has closed the record pipe
        self._parser, self._last_vision_time = RecordParser(), clock.get_time()

    async def run(self) -> None:
        while not self.has_ended:
            is_vision_missing = (
                clock.get_time() - self._last_vision_time > STREAM_TIMEOUT_S and not self.is_simulation
            )
            self._match.status = "Waiting for vision" if is_vision_missing else ""
            # Poll, because waking this process for every record would slow the writer.
            await asyncio.sleep(0 if self.read_records() else _POLL_PERIOD_S)

    def read_records(self) -> bool:
        """Store the records of one read from the pipe. Return False if no data was available."""
        try:
            chunk = os.read(self._record_pipe, _READ_SIZE_BYTES)
        except BlockingIOError:
            return False
        self.has_ended = not chunk
        records = self._parser.parse_chunk(chunk)
        if any(record.type == RecordType.VISION for record in records):
            self._last_vision_time = clock.get_time()
        for error_record in (record for record in records if record.type == CONTROL_ERROR_RECORD_TYPE):
            self.last_error = self.last_error[0] + 1, error_record.payload.decode(errors="replace")
        for status_record in (record for record in records if record.type == TEAM_STATUS_RECORD_TYPE):
            self.team_status = json.loads(status_record.payload)
        self._write_records([record for record in records if record.type not in _PIPE_RECORD_TYPES])
        return bool(chunk)

    def get_available_commands(self) -> list[AvailableCommand]:
        commands = [
            AvailableCommand(
                command.name,
                format_command(command),
                command.color,
                get_command_phase(command) is Phase.PLACEMENT,
            )
            for command in Command
        ]
        commands += [
            AvailableCommand(REVOKE_GOAL_COMMANDS[color], f"Revoke {color.label} goal", color)
            for color in Color
        ]
        return (
            [AvailableCommand(RESUME_COMMAND, "Play on by itself"), *commands] if self.is_simulation else []
        )

    def send_team_control(self, control: TeamControl) -> None:
        try:
            os.write(self._control_pipe, control.model_dump_json().encode() + b"\n")
        except (BlockingIOError, BrokenPipeError) as error:
            raise UserError("`golazo play` is not reading controls: check its terminal") from error

    def send_control(self, control: SimulationCommand | StepFrame | SetSpeed) -> None:
        if self.is_simulation:
            with suppress(BlockingIOError, BrokenPipeError):  # a short write to a pipe is atomic
                os.write(self._control_pipe, control.model_dump_json().encode() + b"\n")
