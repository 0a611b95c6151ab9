"""The raw and friendly REPL on the USB port. The Unix port's REPL would stop the clock while it blocks."""

import sys

from golazo_tools.testbench.fakes import ipc_protocol, machine
from golazo_tools.testbench.fakes.chip import chip, print_exception
from golazo_tools.testbench.fakes.heap import heap

_CTRL_A, _CTRL_B, _CTRL_C, _CTRL_D = 1, 2, 3, 4
_ENTER, _BACKSPACE = 13, (8, 127)
_PASTE_WINDOW_BYTES = 256  # the flow control window of raw-paste mode

_globals: "dict[str, object]" = {"__name__": "__main__"}
_write_output = sys.stdout.write


def run_source(source: bytes, name: str, mode: str = "exec", separator: str = "") -> bool:
    """Execute `source` and return whether it succeeded. Print `separator` between output and traceback."""
    chip.interruptible = True
    try:
        exec(compile(source, name, mode), _globals)
    except SystemExit:
        machine.soft_reset()
    except BaseException as error:
        heap.unlock()
        _write_output(separator)
        print_exception(error)
        return False
    finally:
        heap.unlock()
        chip.interruptible = chip.masked = False
    _write_output(separator)
    return True


def run_repl(is_raw: bool) -> None:
    while True:
        chip.outputs[ipc_protocol.RAW_REPL] = is_raw
        if is_raw:
            _run_raw_repl()
        else:
            _run_friendly_repl()
        is_raw = not is_raw


def _read_byte() -> int:
    while not chip.usb_buffer:
        chip.wait_for_interrupt()
    byte, chip.usb_buffer = chip.usb_buffer[0], chip.usb_buffer[1:]
    return byte


def _run_raw_repl() -> None:
    _write_output("raw REPL; CTRL-B to exit\r\n>")
    line = bytearray()
    while (byte := _read_byte()) != _CTRL_B:
        if byte == _CTRL_A and line == b"\x05A":
            _execute_raw_source(_read_raw_paste())
        elif byte == _CTRL_A:
            _write_output("raw REPL; CTRL-B to exit\r\n>")
        elif byte == _CTRL_D:
            _write_output("OK")
            if not line:
                _write_output("\r\n")
                machine.soft_reset()
            _execute_raw_source(line)
        elif byte != _CTRL_C:
            line.append(byte)
            continue
        line = bytearray()


def _read_raw_paste() -> bytearray:
    _write_output("R\x01" + chr(_PASTE_WINDOW_BYTES & 0xFF) + chr(_PASTE_WINDOW_BYTES >> 8) + "\x01")
    source = bytearray()
    while (byte := _read_byte()) not in (_CTRL_D, _CTRL_C):
        source.append(byte)
        if len(source) % _PASTE_WINDOW_BYTES == 0:
            _write_output("\x01")
    _write_output("\x04")
    return source if byte == _CTRL_D else bytearray(b"raise KeyboardInterrupt")


def _execute_raw_source(source: bytearray) -> None:
    run_source(bytes(source), "<stdin>", separator="\x04")
    _write_output("\x04>")


def _run_friendly_repl() -> None:
    _write_output("\r\n" + sys.version.partition("; ")[2] + "; Golazo's virtual board\r\n>>> ")
    line = bytearray()
    while (byte := _read_byte()) != _CTRL_A:
        if byte == _CTRL_D and not line:
            _write_output("\r\n")
            machine.soft_reset()
        elif byte in (_ENTER, _CTRL_C, _CTRL_B):
            _write_output("\r\n")
            if byte == _ENTER and line.strip():
                run_source(bytes(line), "<stdin>", "single")
            line = bytearray()
            _write_output(">>> ")
        elif byte in _BACKSPACE and line:
            line = line[:-1]
            _write_output("\b \b")
        elif 32 <= byte < 127:
            line.append(byte)
            _write_output(chr(byte))
    _write_output("\r\n")
