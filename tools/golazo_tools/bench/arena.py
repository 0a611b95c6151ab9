"""The wall-clock speed-up of `golazo arena` from one core to two. Requires an idle machine."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from golazo_tools.bench import Figure
from golazo_tools.bench._command import run_command

_BASE_ARGUMENTS = "arena", "golazo", "golazo", "--division=A"
_MATCH_COUNT, _MATCH_DURATION_S = 4, 300


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as directory:
        run_command(
            *_BASE_ARGUMENTS, "--matches=1", "--duration=1", f"--results={Path(directory, 'warm-up')}"
        )
        wall_times_s = []
        for jobs in (1, 2):
            results, start_time = Path(directory, str(jobs)), time.monotonic()
            size_arguments = f"--matches={_MATCH_COUNT}", f"--duration={_MATCH_DURATION_S}"
            run_command(*_BASE_ARGUMENTS, *size_arguments, f"--jobs={jobs}", f"--results={results}")
            wall_times_s.append(time.monotonic() - start_time)
            yield Figure(
                f"{_MATCH_COUNT} matches of {_MATCH_DURATION_S} s with --jobs {jobs}", wall_times_s[-1], "s"
            )
    yield Figure("speed-up on two cores", wall_times_s[0] / wall_times_s[1], "times faster", at_least=1.8)
