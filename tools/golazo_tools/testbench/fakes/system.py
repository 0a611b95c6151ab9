"""A fake `sys` that reports the board's name, and otherwise is the interpreter's own."""

import sys


class _Implementation:
    def __init__(self, machine: str) -> None:
        self._machine = machine

    def __getattr__(self, name: str) -> object:
        return getattr(sys.implementation, name)


class SystemModule:
    def __init__(self, machine: str, stdin: object = sys.stdin, stdout: object = sys.stdout) -> None:
        self.implementation = _Implementation(machine)
        self.stdin, self.stdout = stdin, stdout

    def __getattr__(self, name: str) -> object:
        return getattr(sys, name)
