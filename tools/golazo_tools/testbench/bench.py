"""Steps virtual robots, a base station, their radio channel and the simulator at 1 kHz."""

import random
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from golazo.model.color import Color
from golazo.model.errors import UserError
from golazo.model.field import FIELD_B
from golazo.model.geometry import ZERO, Vec
from golazo.model.settings.robot import REFERENCE_DESCRIPTION, RobotDescription
from golazo.radio.connection import Connection
from golazo.radio.remote_robot import RemoteRobot
from golazo_firmware import parameters
from golazo_firmware.robot import description as description_file
from golazo_tools.flash.board_file import load_board
from golazo_tools.flash.boards import NUCLEO, BoardDefinition, BoardRole
from golazo_tools.flash.description import build_description_file
from golazo_tools.flash.image import build_image
from golazo_tools.simulator.simulator import Simulator
from golazo_tools.simulator.spec import RobotSpec
from golazo_tools.testbench import micropython
from golazo_tools.testbench.board import VirtualBoard
from golazo_tools.testbench.emulator.requirements import (
    IMAGE_ARCHITECTURE,
    validate_emulated_board,
    validate_emulation,
)
from golazo_tools.testbench.fakes.costs import DEFAULT_CYCLES_PER_INSTRUCTION, PHASE_STEP_US
from golazo_tools.testbench.robot import VirtualRobot

_STEP_S = 0.001
_USB_FLUSH_INTERVAL_STEPS = 20  # frequent enough that a board's stdout pipe never fills
_REAL_TIME_STEP_S = 0.002
_MAX_LAG_S = 0.05  # the largest lag behind the wall clock that is recovered
_MIN_CYCLES_PER_INSTRUCTION = 0.5  # the Cortex-M7 issues at most two instructions a cycle
_MAX_CYCLES_PER_INSTRUCTION = 3.5  # the tick then takes 80 % of the processor


class Bench:
    """A set of virtual boards with a simulated clock.

    In lockstep, time advances only inside `wait`, and the result is deterministic for a given seed.
    """

    def __init__(
        self,
        simulator: Simulator | None = None,
        *,
        board: str | Path | BoardDefinition = NUCLEO.name,
        image: str | Path | None = None,
        seed: int = 0,
        loss: float = 0.0,
        cycles_per_instruction: float = DEFAULT_CYCLES_PER_INSTRUCTION,
    ) -> None:
        """Create a bench with no boards.

        Args:
            simulator: The physics simulator. Defaults to a new one on a Division B field.
            board: A supported board's name, such as "teensy41", or the path of a board file.
            image: MicroPython's NUCLEO_F767ZI image, a .hex or .dfu file. Each board then emulates it.
            seed: The seed of the packet loss, the session and serial numbers, and the default simulator.
            loss: The probability that a receiver drops a radio packet, from 0 to 1.
            cycles_per_instruction: Scales the execution time of all work on each board's processor.
        """
        if not _MIN_CYCLES_PER_INSTRUCTION <= cycles_per_instruction <= _MAX_CYCLES_PER_INSTRUCTION:
            raise UserError(
                f"cycles per instruction {cycles_per_instruction} is out of range: expected"
                f" {_MIN_CYCLES_PER_INSTRUCTION} to {_MAX_CYCLES_PER_INSTRUCTION}"
            )
        self._cycles_per_instruction = cycles_per_instruction
        self.board = _load_modelled_board(board)
        self.image = Path(image).absolute() if image else None
        self.architecture = None
        if self.image:
            validate_emulation(self.image, self.board)
            self.architecture = IMAGE_ARCHITECTURE
        if simulator is None:
            simulator = Simulator(FIELD_B, seed=seed)
            simulator.place_ball(Vec(0.0, FIELD_B.half_width))  # on the touch line, clear of the robots
        self.simulator = simulator
        self.loss = loss  # the probability that a receiver drops a packet
        self.robots: dict[int, VirtualRobot] = {}
        self.base_station: VirtualBoard | None = None
        self.on_air: Callable[[bytes], None] | None = None  # called with each ipc_protocol.AIR_PACKET_FORMAT
        self.session_rng = random.Random(f"session {seed}")  # for each `Connection` on this clock
        self._seed = seed
        self._rng = random.Random(seed)
        self._temporary_directory = tempfile.TemporaryDirectory(prefix="golazo-bench-")
        self._boards: list[VirtualBoard] = []
        self._connections: list[Connection] = []
        self._robot_packets: list[bytes] = []
        self._step_count = 0
        self._requested_time_s = 0.0

    def add_robot(
        self,
        id: int = 0,
        position: Vec = ZERO,
        heading: float = 0.0,
        *,
        color: Color = Color.BLUE,
        spec: RobotSpec | None = None,
        board: str | Path | BoardDefinition | None = None,
        suspended: bool = False,
        flashed: bool = True,
        link: Path | None = None,
    ) -> VirtualRobot:
        """Add a simulated robot with a virtual board that stores the description and gains of `spec`.

        Args:
            id: The robot id.
            position: The initial position, in metres.
            heading: The initial heading, in radians.
            color: The team colour.
            spec: The physical parameters. Defaults to the simulator's robot.
            board: The robot's board, if it differs from the bench's.
            suspended: Whether the robot is on a stand, with its wheels off the ground.
            flashed: Whether to install the firmware.
            link: The path of the serial port's symlink. Defaults to a temporary path.

        Returns:
            The robot's board.
        """
        definition = self._select_board(board)
        self.simulator.place_robot(color, id, position, heading, spec=spec)
        spec = (spec or self.simulator.get_team_spec(color)).select_robot(id)
        robot = self.robots[id] = VirtualRobot(
            self._get_next_board_directory(), self.simulator.pins(color, id), link, spec.description
        )
        self._add_board(robot, definition, link)
        robot.pins.suspended = suspended
        if flashed:
            robot.install(
                build_flashed_files(
                    BoardRole.ROBOT,
                    id,
                    spec.drive_parameters,
                    spec.description,
                    board=definition,
                    architecture=self.architecture,
                )
            )
        return robot

    def add_base_station(
        self,
        *,
        board: str | Path | BoardDefinition | None = None,
        flashed: bool = True,
        link: Path | None = None,
    ) -> VirtualBoard:
        """Add a virtual base station.

        Args:
            board: The base station's board, if it differs from the robots'.
            flashed: Whether to install the firmware.
            link: The path of the serial port's symlink. Defaults to a temporary path.

        Returns:
            The base station's board.
        """
        definition = self._select_board(board)
        station = self.base_station = VirtualBoard(self._get_next_board_directory(), link)
        self._add_board(station, definition, link)
        if flashed:
            station.install(
                build_flashed_files(BoardRole.BASE_STATION, board=definition, architecture=self.architecture)
            )
        return station

    def connect(self, board: VirtualBoard) -> Connection:
        """Open a pyserial connection to `board` that uses the bench's clock."""
        self._connections.append(Connection(board.port, self))
        return self._connections[-1]

    def remote(self, id: int = 0) -> RemoteRobot:
        """Connect to a robot through the base station, or through its USB port if there is none.

        Args:
            id: The robot id.

        Returns:
            A client for that robot, which uses the bench's clock.
        """
        return RemoteRobot(self.connect(self.base_station or self.robots[id]), id)

    def get_time(self) -> float:
        return self._step_count * _STEP_S

    def wait(self, seconds: float) -> None:
        """Advance the simulated time.

        Args:
            seconds: The duration. It is rounded to 1 ms, and the remainder carries over to the next call.
        """
        self._requested_time_s += seconds
        for board in self._boards:
            board.schedule_usb_read()
        for remaining_steps in reversed(range(round(self._requested_time_s / _STEP_S) - self._step_count)):
            self._step()
            if remaining_steps % _USB_FLUSH_INTERVAL_STEPS == 0:
                for board in self._boards:
                    board.flush_usb_output()

    def run_in_real_time(
        self, should_stop: Callable[[], bool], on_step: Callable[[], None] = lambda: None
    ) -> None:
        """Step at wall-clock rate until `should_stop()` is true, calling `on_step` after each step.

        If the host is too slow, the simulated time lags the wall clock.
        """
        deadline = time.monotonic()
        while not should_stop():
            self.wait(_REAL_TIME_STEP_S)
            on_step()
            deadline = max(deadline + _REAL_TIME_STEP_S, time.monotonic() - _MAX_LAG_S)
            time.sleep(max(deadline - time.monotonic(), 0.0))

    @contextmanager
    def in_real_time(self) -> Iterator[None]:
        """Run the bench in a background thread, for programs that use the wall clock, such as mpremote."""
        if self.image:
            self.wait(_STEP_S)  # an image takes seconds to boot, which would exceed those programs' timeouts
        stop_event = threading.Event()
        thread = threading.Thread(target=self.run_in_real_time, args=(stop_event.is_set,))
        thread.start()
        try:
            yield
        finally:
            stop_event.set()
            thread.join()

    def close(self) -> None:
        for connection in self._connections:
            connection.close()
        while self._boards:
            self._boards.pop().close()
        self._temporary_directory.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _select_board(self, board: str | Path | BoardDefinition | None) -> BoardDefinition:
        definition = _load_modelled_board(board or self.board)
        if self.image:
            validate_emulated_board(definition)
        return definition

    def _add_board(self, board: VirtualBoard, definition: BoardDefinition, link: Path | None) -> None:
        board.definition, board.image = definition, self.image
        if link is None:  # a linked board keeps a random id, or `flash` would restore another run's backup
            board.unique_id = f"{self._seed}/{len(self._boards)}"
        board.cycles_per_instruction = self._cycles_per_instruction
        board.tick_phase_us = len(self._boards) * PHASE_STEP_US % 1000  # real boards are not synchronised
        self._boards.append(board)

    def _step(self) -> None:
        """Advance 1 ms. The base station runs first, so only packets sent to it are up to a step late."""
        now_us, robots = self._step_count * 1000, self.robots.values()
        base_station_packets: Sequence[bytes] = ()
        if self.base_station:
            self.base_station.begin_step(
                now_us,
                self._apply_packet_loss(sorted(self._robot_packets, key=_get_start_time_us), self.loss),
            )
            base_station_packets = self.base_station.end_step()
        for robot in robots:
            robot.update_inputs()
            packets = self._apply_packet_loss(base_station_packets, self.loss)
            robot.begin_step(now_us, self._apply_packet_loss(packets, robot.radio_loss))
        self._robot_packets = []
        for robot in robots:
            self._robot_packets += self._apply_packet_loss(robot.end_step(), robot.radio_loss)
            robot.apply_outputs(now_us / 1e6)
        if self.on_air:
            for packet in (*base_station_packets, *self._robot_packets):
                self.on_air(packet)
        Simulator.advance(self.simulator, _STEP_S)  # WiredSimulator.advance would call `wait` again
        self._step_count += 1

    def _apply_packet_loss(self, packets: Sequence[bytes], loss: float) -> Sequence[bytes]:
        if not (packets and loss):
            return packets
        return [packet for packet in packets if self._rng.random() >= loss]

    def _get_next_board_directory(self) -> Path:
        return Path(self._temporary_directory.name, str(len(self._boards)))


def build_flashed_files(
    role: BoardRole,
    id: int = 0,
    drive_parameters: Sequence[int] = (),
    description: RobotDescription = REFERENCE_DESCRIPTION,
    *,
    board: BoardDefinition = NUCLEO,
    architecture: str | None = None,
) -> dict[str, bytes]:
    """Return the contents, by path, of the files that `golazo flash` installs on a virtual board.

    `architecture` is that of the machine code, by default the host's.
    """
    values = parameters.create_defaults()
    values[parameters.ID] = id
    for index, value in enumerate(drive_parameters):
        values[index] = value
    files = build_image(role, architecture or micropython.get_architecture(), board)
    files[parameters.FILE] = parameters.encode_values(values)
    if role is BoardRole.ROBOT:
        files[description_file.FILE] = build_description_file(description)
    return files


def _load_modelled_board(board: str | Path | BoardDefinition) -> BoardDefinition:
    definition = load_board(board)
    if definition.base is None:
        raise UserError(
            f"{definition.name} has no BASE, and no virtual board models the chip {definition.machine!r}:"
            " test it on hardware with `pytest hil_tests --port PORT`"
        )
    return definition


def _get_start_time_us(packet: bytes) -> int:
    return int.from_bytes(packet[:8], "little")
