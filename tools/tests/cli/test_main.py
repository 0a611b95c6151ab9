import os
import sys
from importlib.metadata import version

import pytest

INTERRUPT_ON_TYPER_IMPORT = """
import sys
def raise_interrupt(event, arguments):
    if event == "import" and arguments[0] == "typer":
        raise KeyboardInterrupt
sys.addaudithook(raise_interrupt)
"""


def test_help_and_version_do_not_import_numpy_numba_or_aiohttp(run_golazo_process):
    block_imports = "import sys; sys.modules.update(numpy=None, numba=None, aiohttp=None); "
    assert "Commands:" in run_golazo_process("-h", setup=block_imports).stdout
    assert run_golazo_process("--version", setup=block_imports).stdout == f"golazo {version('golazo')}\n"


def test_command_line_loads_without_sighup(run_golazo_process):
    assert run_golazo_process("flash", "--help", setup="import signal; del signal.SIGHUP; ").returncode == 0


def test_unknown_command_prints_one_error_line(run_golazo_process):
    result = run_golazo_process("mtach")
    assert result.returncode == 2
    assert result.stderr == "golazo: No such command 'mtach'. Did you mean 'match'? See --help.\n"


def test_interrupt_during_imports_prints_no_traceback(run_golazo_process):
    result = run_golazo_process("match", setup=INTERRUPT_ON_TYPER_IMPORT)
    assert (result.returncode, result.stderr) == (130, "")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["--version"], ["settings", "--out", "/dev/full", "--overwrite"]])
def test_full_disk_prints_one_error_line(arguments, run_golazo_process):
    full_descriptor = os.open("/dev/full", os.O_WRONLY)
    result = run_golazo_process(*arguments, stdout=full_descriptor)
    os.close(full_descriptor)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "No space left" in result.stderr


def test_closed_pipe_exits_without_error_output(run_golazo_process):
    reader, writer = os.pipe()
    os.close(reader)
    result = run_golazo_process("--version", stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, "")
