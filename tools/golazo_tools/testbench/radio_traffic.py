"""Runs a match's radio traffic on virtual boards, and measures its rates and delays."""

import math
import struct
from collections import Counter
from dataclasses import dataclass

from golazo.model.color import Color
from golazo.model.commands import RobotCommand
from golazo.model.geometry import Vec
from golazo.radio.link import SerialLink
from golazo.radio.remote_robot import RemoteRobot
from golazo_protocol import command_codec, packet, request_codec, serial_number
from golazo_tools.testbench.bench import Bench
from golazo_tools.testbench.fakes import ipc_protocol

_ROBOT_SPACING_M = 0.25


@dataclass(frozen=True)
class RadioTraffic:
    command_rate_hz: float  # the lowest rate of accepted commands among the robots
    telemetry_rate_hz: float  # the lowest rate of received telemetry among the robots
    response_delays_us: list[int]  # from the end of each poll packet to the end of its response packet
    response_ratio: float  # the fraction of transmitted polls whose response reached the host
    command_delays_us: list[float]  # from each frame's USB write to the end of its last command on the air


def measure_radio_traffic(
    bench: Bench, robot_count: int, frame_rate_hz: int, duration_s: float
) -> RadioTraffic:
    """Add a base station and `robot_count` robots to an empty `bench`, and command them through a link."""
    robot_ids = range(robot_count)
    for robot_id in robot_ids:
        bench.add_robot(robot_id, Vec((robot_id - robot_count / 2) * _ROBOT_SPACING_M, 0), suspended=True)
    base_station = bench.add_base_station()
    link = SerialLink(base_station.port, bench)
    air_packets: list[bytes] = []
    bench.on_air = air_packets.append
    report_counts, write_times_us = Counter[int](), []
    frame_count = round(duration_s * frame_rate_hz) + 1  # a robot only registers a host's first command
    for frame_index in range(frame_count):
        write_times_us.append(bench.get_time() * 1e6)
        commands = [RobotCommand(robot_id, frame_index / 1000) for robot_id in robot_ids]
        link.send(bench.get_time(), Color.BLUE, commands)
        bench.wait(1 / frame_rate_hz)
        report_counts.update(report.id for report in link.receive(bench.get_time()))
    link.close()
    bench.on_air = None
    connection = bench.connect(base_station)
    accepted_counts = [RemoteRobot(connection, robot_id).telemetry().orders_heard for robot_id in robot_ids]

    poll_count, response_delays_us, command_end_times = _analyse_air_packets(air_packets)
    packets_per_frame = math.ceil(robot_count / command_codec.ROBOTS_PER_PACKET)
    frame_end_times = command_end_times[packets_per_frame - 1 :: packets_per_frame]
    return RadioTraffic(
        min(accepted_counts) / duration_s,
        min(report_counts[robot_id] for robot_id in robot_ids) * frame_rate_hz / frame_count,
        response_delays_us,
        report_counts.total() / poll_count,
        [end - start for start, end in zip(write_times_us, frame_end_times, strict=False)],
    )


def _analyse_air_packets(air_packets: list[bytes]) -> tuple[int, list[int], list[int]]:
    """Return the poll count, the response delays and the end time of each packet of commands, in µs."""
    poll_count, poll_end_times = 0, {}
    response_delays_us, command_end_times = [], []
    for _, end, _, payload in sorted(
        struct.unpack(ipc_protocol.AIR_PACKET_FORMAT, data) for data in air_packets
    ):
        match packet.get_kind(payload):
            case packet.COMMANDS:
                command_end_times.append(end)
            case packet.POLL if not serial_number.is_probe(payload):
                poll_count += 1
                poll_end_times[request_codec.get_robot_id(payload)] = end
            case packet.TELEMETRY:
                response_delays_us.append(end - poll_end_times[packet.get_sender_id(payload)])
    return poll_count, response_delays_us, command_end_times
