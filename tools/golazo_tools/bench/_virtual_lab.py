"""Three robots on half a field, one camera, a game on the other half, and a person who returns the ball."""

import logging
import math
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from golazo.league import records
from golazo.league.network.sockets import UdpPublisher, find_free_addresses
from golazo.model.color import Color
from golazo.model.field import FIELD_B
from golazo.model.geometry import Vec
from golazo.model.rules import ROBOT_RADIUS_M
from golazo.model.settings import Settings
from golazo.model.settings.file import format_toml
from golazo.model.settings.practice import PracticeSettings
from golazo.model.snapshot import X
from golazo_tools.arena.lab import LAB_ROBOT_COUNT, LabConfig, LabSimulator, get_lab_area
from golazo_tools.bench._bench_clock import run_on_bench_clock
from golazo_tools.practice.referee import BALL_PROMPT
from golazo_tools.testbench.bench import Bench

_AREA = get_lab_area(FIELD_B)
_START_POSITIONS = frozendict({robot_id: Vec(1.3, robot_id - 1.0) for robot_id in range(LAB_ROBOT_COUNT)})
LAB_SETTINGS = Settings(practice=PracticeSettings(area=tuple(_AREA), robot_ids=tuple(_START_POSITIONS)))
_PACKET_LOSS = 0.05
_PERSON_DELAY_S = 2.0  # from the prompt until the ball is back
_STATUS_LOGGER = "golazo_tools.cli.live"  # logs each prompt when it begins


class BallSample(NamedTuple):
    time: float
    position: Vec


class VirtualLab:
    """`samples` holds the other game's ball. `min_clearance_m` is from our hulls to the other half."""

    def __init__(self, has_second_game: bool = True) -> None:
        self.simulator = LabSimulator(FIELD_B, LabConfig(has_second_game=has_second_game), seed=1)
        self.simulator.place_ball(_AREA.center)
        self.samples: list[BallSample] = []
        self.min_clearance_m, self.prompt_count = math.inf, 0
        self._prompt, self._return_time = "", math.inf

    def place_robots(self) -> None:
        """Add the simulator's own robots, for a run without virtual boards."""
        for robot_id, position in _START_POSITIONS.items():
            self.simulator.place_robot(Color.BLUE, robot_id, position)

    def process_frame(self, prompt: str = "") -> None:
        """Sample the true state, and return the ball after a delay if `prompt` asks for it."""
        simulator = self.simulator
        clearance_m = float(simulator.truth().robots[:, X].min()) - _AREA.x_min - ROBOT_RADIUS_M
        self.min_clearance_m = min(self.min_clearance_m, clearance_m)
        if simulator.second_game:
            self.samples.append(BallSample(simulator.time, simulator.get_second_ball()))
        if prompt == BALL_PROMPT != self._prompt:
            self.prompt_count, self._return_time = self.prompt_count + 1, simulator.time + _PERSON_DELAY_S
        self._prompt = prompt
        if simulator.time >= self._return_time:
            self._return_time = math.inf
            simulator.place_ball(_AREA.center)

    def run_command(self, arguments: Sequence[str], directory: Path, typed_input: bytes = b"") -> str:
        """Run `golazo ARGUMENTS` on virtual boards, and return its standard output."""
        simulator, (vision, referee) = self.simulator, find_free_addresses(2)
        settings_path = directory / "lab.toml"
        settings_path.write_text(format_toml(LAB_SETTINGS))

        def read_prompt(record: logging.LogRecord) -> bool:
            if record.getMessage() == BALL_PROMPT:
                self.process_frame(BALL_PROMPT)
            return True

        def publish_frames() -> None:
            for message in simulator.vision():
                publisher.send_packet(records.encode_item(message, simulator.time).payload)
                self.process_frame()

        with ExitStack() as stack:
            bench = stack.enter_context(Bench(simulator, seed=1, loss=_PACKET_LOSS))
            publisher = stack.enter_context(closing(UdpPublisher(vision, "")))
            for robot_id, position in _START_POSITIONS.items():
                bench.add_robot(robot_id, position)
            logging.getLogger(_STATUS_LOGGER).addFilter(read_prompt)
            stack.callback(logging.getLogger(_STATUS_LOGGER).removeFilter, read_prompt)
            options = ["--team", "blue", "--robots", bench.add_base_station().port, "--vision", str(vision)]
            options += ["--referee", str(referee), "--settings", str(settings_path)]
            return run_on_bench_clock(bench, [*arguments, *options], publish_frames, typed_input)
