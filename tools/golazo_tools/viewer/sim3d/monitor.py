"""A TCP client for a 3D-league server's monitor port. It reconnects whenever the connection ends."""

import asyncio
from contextlib import closing, suppress

from golazo.model.settings.network import Address
from golazo_tools.viewer.controls import SetSpeed, SimulationCommand, StepFrame
from golazo_tools.viewer.drawings.store import DrawingStore
from golazo_tools.viewer.feed import AvailableCommand, LiveFeed
from golazo_tools.viewer.sim3d import trainer
from golazo_tools.viewer.sim3d.decoder import MAX_MESSAGE_BYTES
from golazo_tools.viewer.sim3d.logs import MonitorLogWriter
from golazo_tools.viewer.sim3d.match import Match3D
from golazo_tools.viewer.source import LIVE_CAPACITY_BYTES

DEFAULT_PORT = 60001  # rcssservermj; SimSpark uses 3200
_LENGTH_PREFIX_BYTES = 4
_RECONNECT_DELAY_S = 1.0
_SERVER_TIMEOUT_S = 30.0  # without data, after which the connection is closed and retried
_MAX_UNSENT_BYTES = 1 << 16


class MonitorFeed(LiveFeed):
    is_simulation = True

    def __init__(self, address: Address, store: DrawingStore, log_writer: MonitorLogWriter | None) -> None:
        self._match = Match3D(f"3D league at {address}", LIVE_CAPACITY_BYTES, store)
        super().__init__(self._match)
        self._address, self._log_writer = address, log_writer
        self._writer: asyncio.StreamWriter | None = None

    async def run(self) -> None:
        waiting_status = self._match.status = f"Waiting for a server at {self._address}"
        while True:
            with suppress(OSError, asyncio.IncompleteReadError):
                reader, writer = await asyncio.wait_for(
                    asyncio.open_connection(*self._address), _SERVER_TIMEOUT_S
                )
                with closing(writer):
                    self._writer = writer
                    await self._receive_messages(reader)
            self._writer, self._match.status = None, waiting_status
            await asyncio.sleep(_RECONNECT_DELAY_S)

    def get_available_commands(self) -> list[AvailableCommand]:
        return trainer.get_available_commands(self._match.decoder.game_state)

    def send_control(self, control: SimulationCommand | StepFrame | SetSpeed) -> None:
        match, writer = self._match, self._writer
        if isinstance(control, SimulationCommand) and writer:
            command = trainer.format_command(
                control, match.decoder.game_state, match.get_scene(match.timeline.end)
            )
            if command and writer.transport.get_write_buffer_size() < _MAX_UNSENT_BYTES:
                writer.write(len(body := command.encode()).to_bytes(_LENGTH_PREFIX_BYTES) + body)

    def record_datagrams(self, datagrams: list[bytes]) -> None:
        if self._log_writer and not self._log_writer.record_datagrams(datagrams):
            self._match.problems["drawing datagrams omitted from the recording"] += len(datagrams)

    def close(self) -> None:
        super().close()
        if self._log_writer:
            with suppress(OSError):
                self._log_writer.close()

    async def _receive_messages(self, reader: asyncio.StreamReader) -> None:
        while True:
            async with asyncio.timeout(_SERVER_TIMEOUT_S):
                length = int.from_bytes(await reader.readexactly(_LENGTH_PREFIX_BYTES), signed=True)
                if not 0 < length <= MAX_MESSAGE_BYTES:
                    self._match.problems["monitor connections closed for an invalid message length"] += 1
                    return
                message = await reader.readexactly(length)
            self._match.status = ""
            self._match.receive_message(message)
            self._record_message(message)
            await asyncio.sleep(0)  # `readexactly` does not yield while the buffer has data

    def _record_message(self, message: bytes) -> None:
        try:
            if self._log_writer:
                self._log_writer.write_message(message)
        except OSError as error:
            self._match.problems[f"messages not recorded: {error.strerror}"] += 1
