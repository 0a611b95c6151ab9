"""A sender of league packets that injects network, clock and restart faults."""

import heapq
import random
from dataclasses import replace

from golazo.league import records
from golazo.league.network.sockets import Datagram
from golazo.model.frames import CameraFrame, Geometry
from golazo.model.referee import RefereeMessage

_LOSS_PROBABILITY = _DUPLICATION_PROBABILITY = _DELAY_PROBABILITY = 0.05  # per packet
_TRUNCATION_PROBABILITY = 0.002
_MAX_DELAY_S = 0.15
_MEAN_FAULT_INTERVAL_S = 60.0  # between clock jumps or restarts
_CLOCK_JUMPS_S = (0.05, 1.0, 3600.0, 86_400.0 * 365)  # forward or backward
_DOWNTIMES_S = (0.1, 0.4, 1.0, 4.0)


class FaultySender:
    """Drops, duplicates, reorders and truncates packets. At random times its clock jumps or it restarts."""

    def __init__(self, seed: int) -> None:
        self.clock_jump_count = self.restart_count = 0
        self.fault_end_time = 0.0
        self._rng = random.Random(seed)
        self._next_fault_time = self._rng.expovariate(1 / _MEAN_FAULT_INTERVAL_S)
        self._epoch = records.SIMULATED_EPOCH
        self._in_transit: list[tuple[float, bytes]] = []

    def send_item(self, timestamp: float, item: CameraFrame | Geometry | RefereeMessage) -> None:
        rng = self._rng
        if timestamp > self._next_fault_time:
            self._inject_fault(timestamp)
        if timestamp < self.fault_end_time or rng.random() < _LOSS_PROBABILITY:
            return
        if isinstance(item, RefereeMessage):
            item = replace(item, source=f"controller {self.restart_count}")
        payload = records.encode_item(item, timestamp, self._epoch).payload
        if rng.random() < _TRUNCATION_PROBABILITY:
            payload = payload[: rng.randrange(len(payload))]
        for _ in range(1 + (rng.random() < _DUPLICATION_PROBABILITY)):
            delay_s = rng.uniform(0, _MAX_DELAY_S) if rng.random() < _DELAY_PROBABILITY else 0.0
            heapq.heappush(self._in_transit, (timestamp + delay_s, payload))

    def receive_datagrams(self, timestamp: float) -> list[Datagram]:
        datagrams = []
        while self._in_transit and self._in_transit[0][0] <= timestamp:
            datagrams.append(Datagram(heapq.heappop(self._in_transit)[1], ("127.0.0.1", 0)))
        return datagrams

    def _inject_fault(self, timestamp: float) -> None:
        rng = self._rng
        if rng.random() < 0.5:
            self.clock_jump_count += 1
            self._epoch, self.fault_end_time = (
                self._epoch + rng.choice(_CLOCK_JUMPS_S) * rng.choice((-1, 1)),
                timestamp,
            )
            self._epoch = max(self._epoch, -timestamp)
        else:
            self.restart_count += 1
            self.fault_end_time = timestamp + rng.choice(_DOWNTIMES_S)
            self._epoch = rng.choice((records.SIMULATED_EPOCH, -timestamp))  # some clocks start at 0
        self._next_fault_time = self.fault_end_time + rng.expovariate(1 / _MEAN_FAULT_INTERVAL_S)
