"""CPU time from process start to the help text or the first frame. The first start has an empty cache."""

import os
from collections.abc import Iterator
from functools import partial
from statistics import median

from golazo_tools.bench import Figure
from golazo_tools.bench._command import ONE_FRAME_ARGUMENTS, create_cold_environment, measure_cpu_time

_REPEAT_COUNT = 5


def measure() -> Iterator[Figure]:
    with create_cold_environment(os.environ) as environment:
        measure_start = partial(measure_cpu_time, environment=environment)
        yield Figure(
            "the first start to a first frame, with compilation",
            measure_start(*ONE_FRAME_ARGUMENTS),
            "s",
            at_most=60,
        )
        warm_start_s = median(measure_start(*ONE_FRAME_ARGUMENTS) for _ in range(_REPEAT_COUNT))
        yield Figure("a warm start to a first frame", warm_start_s, "s", at_most=2)
        yield Figure(
            "`--help`", median(measure_start("--help") for _ in range(_REPEAT_COUNT)), "s", at_most=0.2
        )
