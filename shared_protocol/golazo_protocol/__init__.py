"""The protocol shared by the host and the boards, in the subset of Python that MicroPython runs."""
