"""The FIFO transmit queue, in preallocated buffers."""

from golazo_protocol.hints import const
from golazo_protocol.packet import SIZE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from golazo_firmware.boards.interface import Board

MAX_AGE_US = const(20_000)  # just over a frame at 60 Hz; an older packet is stale and is dropped
_CAPACITY = const(64)  # the radio sends at most 68 packets in MAX_AGE_US


class PacketQueue:
    def __init__(self, board: "Board") -> None:
        self._board = board
        self._packets = [bytearray(SIZE) for _ in range(_CAPACITY)]
        self._arrival_times = [0] * _CAPACITY
        self._head = self._length = 0

    def push_packet(self, data: bytearray) -> None:
        """Copy `data` into the queue. A full queue drops its oldest packet."""
        index = (self._head + self._length) % _CAPACITY
        self._packets[index][:] = data
        self._arrival_times[index] = self._board.microseconds()
        if self._length < _CAPACITY:
            self._length += 1
        else:
            self._head = (index + 1) % _CAPACITY

    def pop_packet(self) -> "bytearray | None":
        """Return the oldest packet that is not stale, valid until the next `push_packet`."""
        while self._length:
            index = self._head
            self._head = (index + 1) % _CAPACITY
            self._length -= 1
            if self._board.since(self._arrival_times[index]) <= MAX_AGE_US:
                return self._packets[index]
        return None
