"""The firmware's heap use, separated from that of the peripheral models in the same interpreter."""

import micropython  # type: ignore[import-not-found]


class Heap:
    """Model code that allocates runs between `enter_model` and `leave_model`, which do not nest."""

    def __init__(self) -> None:
        self.locked = False  # for the firmware only; change it between `enter_model` and `leave_model`
        self._allocated_bytes = 0
        self._baseline_bytes: int = micropython.mem_current()

    def enter_model(self) -> None:
        if self.locked:  # `mem_current` also counts the refused attempts to put a call frame on the heap
            micropython.heap_unlock()
        else:
            self._allocated_bytes += micropython.mem_current() - self._baseline_bytes

    def leave_model(self) -> None:
        if self.locked:
            micropython.heap_lock()
        self._baseline_bytes = micropython.mem_current()

    def unlock(self) -> None:
        self.enter_model()
        self.locked = False
        self.leave_model()

    def get_allocated_bytes(self) -> int:
        """Return the bytes that the firmware has allocated and not freed explicitly."""
        self.enter_model()
        self.leave_model()
        return self._allocated_bytes


heap = Heap()
