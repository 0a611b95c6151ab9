"""Runs `golazo` in a subprocess, and measures its CPU time and peak memory."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from golazo.model.errors import UserError

GOLAZO = sys.executable, "-m", "golazo_tools"
ONE_FRAME_ARGUMENTS = "match", "--duration", "0.01"
MAXRSS_PER_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10  # ru_maxrss is in bytes or KiB

# A process's peak memory starts from its parent's, so a small intermediate process starts the command.
_WRAPPER_SOURCE = """
import resource, signal, subprocess, sys
command = subprocess.Popen(sys.argv[1:])
signal.signal(signal.SIGTERM, lambda *_: command.terminate())
status = command.wait()
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status)
"""


@dataclass
class CommandRun:
    """A command's output and resource usage. The usage is set at exit, and includes child processes."""

    output: IO[str]
    process_id: int  # of the command's parent
    cpu_s: float = 0.0
    peak_memory_mb: float = 0.0


@contextmanager
def start_command(
    *arguments: str | Path, environment: Mapping[str, str] | None = None, is_server: bool = False
) -> Iterator[CommandRun]:
    """Start `golazo` with `arguments`. On exit, terminate it if `is_server`, and wait for it."""
    command = [sys.executable, "-S", "-c", _WRAPPER_SOURCE, *GOLAZO, *map(str, arguments)]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        assert process.stdout is not None
        try:
            yield (run := CommandRun(process.stdout, process.pid))
        except BaseException:
            process.terminate()
            raise
        if is_server:
            process.terminate()
        output = process.stdout.read()
    if process.returncode:
        raise UserError(f"golazo {arguments[0]} exited with status {process.returncode}: {output}")
    cpu_s, max_rss = map(float, output.split()[-2:])
    run.cpu_s, run.peak_memory_mb = cpu_s, max_rss / MAXRSS_PER_MEGABYTE


@contextmanager
def create_cold_environment(environment: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """Yield `environment` with empty caches for kernels and bytecode, and with bytecode caching enabled."""
    with tempfile.TemporaryDirectory() as cache_directory:
        # Kernels are cached in XDG_CACHE_HOME on Linux and HOME on macOS.
        overrides = dict.fromkeys(("XDG_CACHE_HOME", "HOME", "PYTHONPYCACHEPREFIX"), cache_directory)
        yield {**environment, **overrides, "PYTHONDONTWRITEBYTECODE": ""}


def read_line_with_prefix(output: IO[str] | None, prefix: str) -> str:
    """Return the next line of a command's `output` that starts with `prefix`."""
    line = ""
    for line in output or ():
        if line.startswith(prefix):
            return line
    raise UserError(f"a command ended before printing {prefix!r}: correct its error, {line.strip()!r}")


def run_command(*arguments: str | Path, environment: Mapping[str, str] | None = None) -> CommandRun:
    with start_command(*arguments, environment=environment) as run:
        return run


def measure_cpu_time(*arguments: str | Path, environment: Mapping[str, str] | None = None) -> float:
    return run_command(*arguments, environment=environment).cpu_s
