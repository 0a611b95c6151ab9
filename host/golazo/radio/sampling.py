"""Collects a robot's per-tick samples, and requests the retransmission of lost packets."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from golazo_protocol import packet, request_codec, samples

_MAX_PACKETS_PER_REQUEST = 16
_RETRY_INTERVAL_S = 0.03
_MAX_REQUESTED_GAP_COUNT = 3
_MAX_DELAY_TICKS = 4096  # a tick up to this far in the past is a late duplicate, not a wraparound


@dataclass(frozen=True)
class Samples:
    """Wheel samples, with one row per 1 ms tick and one column per wheel."""

    ticks: NDArray[np.int64]  # counted from the start of sampling: a step of more than 1 is a gap
    counts: NDArray[np.int64]  # encoder steps since the previous tick
    duties: NDArray[np.int64]  # of 10,000, applied from this tick to the next
    braking: NDArray[np.bool_]  # the winding was shorted, and the duty is 0


class Sampler:
    """Reassembles sample packets in order. Internal tick indices start at `first_tick` and do not wrap."""

    def __init__(self, robot_id: int, first_tick: int) -> None:
        self._robot_id = robot_id
        self._first_tick = first_tick
        self._rows: list[list[int]] = []
        self._next_tick = 0  # the first tick missing from `_rows`
        self._out_of_order_rows: dict[int, list[int]] = {}  # samples after a gap, by tick
        self._requested_at = -math.inf
        self._requested_tick = 0

    def build_requests(self, timestamp: float) -> list[bytearray]:
        """Return FETCH requests for the first gaps and for new samples; none while a response is pending."""
        if timestamp - self._requested_at < _RETRY_INTERVAL_S:
            return []
        gaps, tick = [], self._next_tick
        for buffered_tick in sorted(self._out_of_order_rows):
            if buffered_tick > tick:
                gaps.append((tick, math.ceil((buffered_tick - tick) / samples.PER_PACKET)))
            tick = buffered_tick + 1
        self._requested_at, self._requested_tick = timestamp, tick
        return [
            request_codec.build_request(
                packet.FETCH,
                self._robot_id,
                (self._first_tick + start_tick) & samples.TICK_MASK,
                packet_count,
            )
            for start_tick, packet_count in (
                *gaps[:_MAX_REQUESTED_GAP_COUNT],
                (tick, _MAX_PACKETS_PER_REQUEST),
            )
        ]

    def process_packet(self, data: bytes) -> None:
        wrapped_tick, sample_count, skipped = samples.read_header(data)
        start_tick = self._unwrap_tick(wrapped_tick)
        for tick in range(max(start_tick, self._next_tick), start_tick + sample_count):
            self._out_of_order_rows[tick] = [tick, *samples.read_sample(data, tick - start_tick)]
        if skipped and start_tick > self._next_tick:
            self._rows += [
                self._out_of_order_rows.pop(tick)
                for tick in sorted(self._out_of_order_rows)
                if tick < start_tick
            ]
            self._next_tick = start_tick
        while self._next_tick in self._out_of_order_rows:
            self._rows.append(self._out_of_order_rows.pop(self._next_tick))
            self._next_tick += 1
        if start_tick >= self._requested_tick and not data[packet.SENDER] & packet.MORE:
            self._requested_at = -math.inf

    def has_samples_before(self, wrapped_tick: int) -> bool:
        """Return True if all samples before the robot's tick counter `wrapped_tick` were received."""
        return self._unwrap_tick(wrapped_tick) <= self._next_tick

    def take_samples(self) -> Samples:
        """Return the reassembled samples, and remove them from the buffer."""
        table = np.array(self._rows, dtype=np.int64).reshape(-1, 1 + samples.FIELD_COUNT)
        self._rows = []
        braking = table[:, 1:5] == samples.BRAKING
        return Samples(table[:, 0], table[:, 5:], np.where(braking, 0, table[:, 1:5]), braking)

    def _unwrap_tick(self, wrapped_tick: int) -> int:
        return (
            self._next_tick
            + ((wrapped_tick - self._first_tick - self._next_tick + _MAX_DELAY_TICKS) & samples.TICK_MASK)
            - _MAX_DELAY_TICKS
        )
