"""Benchmarks of the firmware's tick, the radio's capacity and the speed of virtual boards."""

import json
import os
import statistics
import struct
from collections.abc import Iterator
from pathlib import Path

from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.radio.link import SerialLink
from golazo_protocol import packet
from golazo_tools.bench import Figure
from golazo_tools.flash import image
from golazo_tools.flash.image import BoardRole
from golazo_tools.testbench import micropython
from golazo_tools.testbench.bench import Bench, build_flashed_files
from golazo_tools.testbench.emulator.tick_measurement import count_tick_instructions
from golazo_tools.testbench.fakes import costs, ipc_protocol
from golazo_tools.testbench.radio_traffic import RadioTraffic, measure_radio_traffic

_TICK_TIMING_SCRIPT = """
from golazo_tools.testbench.fakes import tick_cost
print([tick_cost.measure_ticks_us(4000), tick_cost.measure_reference_us(4000)])
"""
# docs/robot.md gives the reasons for these two.
_REFERENCE_INSTRUCTIONS = 143_000
_INSTRUCTIONS_PER_MS = 150_000
_SLOW_CYCLES_PER_INSTRUCTION = 2.0  # the slowest board that the radio protocol is designed for
_SETTLING_US = 130  # the radio's settling time before each packet
_RADIO_DURATION_S = 3
_EMULATED_RADIO_DURATION_S = 1
_MAX_TICK_INSTRUCTIONS = 60_000


def measure() -> Iterator[Figure]:
    yield from _measure_tick()
    image_bytes = sum(map(len, image.build_image(BoardRole.ROBOT, "armv7emdp").values()))
    yield Figure("a robot's files, of the board's 80 kB", image_bytes / 1000, "kB")
    yield from _measure_air_time()
    for cycles_per_instruction in (costs.DEFAULT_CYCLES_PER_INSTRUCTION, _SLOW_CYCLES_PER_INSTRUCTION):
        yield from _measure_eleven_robots(cycles_per_instruction)
    yield from _measure_sixteen_robots(costs.DEFAULT_CYCLES_PER_INSTRUCTION)
    yield _measure_lockstep_speed()


def measure_image(image_path: Path) -> Iterator[Figure]:
    """Yield the tick's cost and the radio's timing on MicroPython's own image. All are deterministic."""
    with Bench(image=image_path) as bench:
        counts = count_tick_instructions(bench)
    yield Figure("emulated tick, mean", statistics.mean(counts) / 1000, "thousand instructions")
    yield Figure(
        "emulated tick, maximum",
        max(counts) / 1000,
        "thousand instructions",
        at_most=_MAX_TICK_INSTRUCTIONS / 1000,
    )
    for cycles_per_instruction in (costs.DEFAULT_CYCLES_PER_INSTRUCTION, _SLOW_CYCLES_PER_INSTRUCTION):
        with Bench(image=image_path, cycles_per_instruction=cycles_per_instruction) as bench:
            traffic = measure_radio_traffic(bench, 11, 60, _EMULATED_RADIO_DURATION_S)
        yield from _build_match_figures(
            f"11 emulated robots at {cycles_per_instruction:g} cycles an instruction", traffic
        )


def _measure_tick() -> Iterator[Figure]:
    tick_durations_us, reference_us = json.loads(
        micropython.run_script(_TICK_TIMING_SCRIPT, build_flashed_files(BoardRole.ROBOT))
    )
    for name, duration_us in (
        ("mean", sum(tick_durations_us) / len(tick_durations_us)),
        ("longest", max(tick_durations_us)),
    ):
        yield Figure(f"{name} tick in MicroPython on this computer", duration_us, "µs")
        estimate_ms = duration_us / reference_us * _REFERENCE_INSTRUCTIONS / _INSTRUCTIONS_PER_MS
        yield Figure(f"{name} tick at 216 MHz, estimated", estimate_ms, "ms", at_most=0.5)


def _measure_air_time() -> Iterator[Figure]:
    with Bench() as bench:
        link = SerialLink(bench.add_base_station().port, bench)
        air_packets: list[bytes] = []
        bench.on_air = air_packets.append
        sent_us = bench.get_time() * 1e6
        link.send(0.0, Color.BLUE, [RobotCommand(robot_id) for robot_id in range(11)])
        bench.wait(0.01)
        link.close()
    packets = [struct.unpack(ipc_protocol.AIR_PACKET_FORMAT, data) for data in air_packets]
    intervals_us = [
        (start, end) for start, end, _, payload in packets if packet.get_kind(payload) == packet.COMMANDS
    ]
    air_us = sum(end - start + _SETTLING_US for start, end in intervals_us)
    yield Figure("air time of commands for 11 robots, with settling", air_us / 1000, "ms", at_most=1.5)
    yield Figure(
        "latency from the USB write to the end of the last command packet",
        (intervals_us[-1][1] - sent_us) / 1000,
        "ms",
    )


def _measure_eleven_robots(cycles_per_instruction: float) -> Iterator[Figure]:
    with Bench(cycles_per_instruction=cycles_per_instruction) as bench:
        traffic = measure_radio_traffic(bench, robot_count=11, frame_rate_hz=60, duration_s=_RADIO_DURATION_S)
        assert bench.base_station is not None
        allocated_bytes = bench.base_station.allocated_bytes
    prefix = f"11 robots at {cycles_per_instruction:g} cycles an instruction"
    yield from _build_match_figures(prefix, traffic)
    yield Figure(f"{prefix}: allocated by the base station", allocated_bytes, "bytes", at_most=0)


def _build_match_figures(prefix: str, traffic: RadioTraffic) -> Iterator[Figure]:
    yield from _build_rate_figures(prefix, traffic, frame_rate_hz=60)
    for name, delays_us in (
        ("poll to response", traffic.response_delays_us),
        ("USB to the last command", traffic.command_delays_us),
    ):
        yield Figure(f"{prefix}: {name}, median", statistics.median(delays_us) / 1000, "ms")
        yield Figure(f"{prefix}: {name}, maximum", max(delays_us) / 1000, "ms")
    yield Figure(f"{prefix}: polls answered", 100 * traffic.response_ratio, "%", at_least=99)


def _measure_sixteen_robots(cycles_per_instruction: float) -> Iterator[Figure]:
    with Bench(cycles_per_instruction=cycles_per_instruction) as bench:
        traffic = measure_radio_traffic(
            bench, robot_count=16, frame_rate_hz=200, duration_s=_RADIO_DURATION_S
        )
    prefix = f"16 robots at {cycles_per_instruction:g} cycles an instruction"
    yield from _build_rate_figures(prefix, traffic, frame_rate_hz=200)


def _build_rate_figures(prefix: str, traffic: RadioTraffic, frame_rate_hz: int) -> Iterator[Figure]:
    yield Figure(
        f"{prefix}: commands, minimum over robots", traffic.command_rate_hz, "Hz", at_least=frame_rate_hz
    )
    yield Figure(f"{prefix}: telemetry, minimum over robots", traffic.telemetry_rate_hz, "Hz", at_least=10)


def _measure_lockstep_speed() -> Figure:
    duration_s, start_cpu_s = 20.0, get_cpu_time_s()
    with Bench() as bench:
        bench.add_robot(suspended=True)
        robot = bench.remote()
        robot.set_velocity(1.0)
        robot.wait(duration_s)
    return Figure(
        "one virtual robot in lockstep", duration_s / (get_cpu_time_s() - start_cpu_s), "× real time"
    )


def get_cpu_time_s() -> float:
    """Return the CPU time of this process and its terminated children, in seconds."""
    return sum(os.times()[:4])
