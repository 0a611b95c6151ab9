"""Scaling with input size, through the user interfaces: no cost may grow faster than linearly."""

import asyncio
import gzip
import json
import math
import os
import re
import tempfile
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from pathlib import Path
from typing import Any

import aiohttp

from golazo.draw.drawing import SHAPE_COLUMNS
from golazo.draw.remote import RemoteViewer
from golazo.league.log import HEADER, LogReader
from golazo.league.log.recorder import Recorder
from golazo.model.color import Color
from golazo.model.field import FIELD_A
from golazo_tools.arena.match import Match
from golazo_tools.bench import Figure
from golazo_tools.bench._command import run_command, start_command
from golazo_tools.bench._shapes import draw_mixed_shapes
from golazo_tools.simulator.spec import random_robot
from golazo_tools.sysid.capture import Experiment, capture_log
from golazo_tools.sysid.log import Mount, write_log
from golazo_tools.sysid.rig import SimulatedRig
from golazo_tools.viewer.options import ViewerOptions
from golazo_tools.viewer.process import ViewerProcess

SEED = 8
_MATCH_S = 60
_SHORT_LOG_S, _LONG_LOG_S = 10, 7200  # the long log equals ten matches with stoppages
_PWM_LEVEL_DURATION_S = 0.6  # mean duration of each PWM level in a capture
_RECEIVE_TIMEOUT_S = 60.0


def measure() -> Iterator[Figure]:
    yield from measure_robot_counts()
    yield from measure_shape_counts()
    with tempfile.TemporaryDirectory() as directory:
        yield from measure_motor_logs(Path(directory))
        yield from measure_match_logs(Path(directory))


def measure_robot_counts() -> Iterator[Figure]:
    for count in (1, 6, 11):
        match = Match(FIELD_A, seed=SEED)
        for color in Color:
            for robot_id in range(count, FIELD_A.division.robots):
                match.simulator.remove_robot(color, robot_id)
        started_at = time.process_time()
        match.play(_MATCH_S)
        speed = match.time / (time.process_time() - started_at)
        frame_ms = match.result()["blue"]["frame_ms"]["mean"]
        yield Figure(f"{count} a side: a match", speed, "× real time", at_least=8)
        yield Figure(f"{count} a side: Team.step, mean", frame_ms, "ms", at_most=1)


def measure_shape_counts() -> Iterator[Figure]:
    with ViewerProcess(ViewerOptions(port=0, draw_port=0, browser=False)) as viewer:
        for count in (10, 100_000):
            yield from asyncio.run(_measure_shape_delivery(viewer, count))


def measure_motor_logs(directory: Path) -> Iterator[Figure]:
    for duration_s in (10, 600):
        experiment = Experiment(Mount.SUSPENDED, round(duration_s / _PWM_LEVEL_DURATION_S), SEED)
        rig = SimulatedRig(random_robot(SEED), suspended=True)
        with (path := directory / f"{duration_s}.csv").open("wb") as file:
            write_log(capture_log(rig, experiment, lambda *_: None, lambda _: None), file)
        if duration_s == 10:
            run_command("sysid", "fit", path)  # warm-up: compiles uncached kernels
        run = run_command("sysid", "fit", path)
        yield Figure(f"`sysid fit`, {duration_s} s of four motors at 1 kHz", run.cpu_s, "s")
        yield Figure("peak memory", run.peak_memory_mb, "MB", at_most=500)


def measure_match_logs(directory: Path) -> Iterator[Figure]:
    short_path, long_path = directory / "short.log.gz", directory / "long.log.gz"
    match = Match(FIELD_A, seed=SEED)
    match.play(_SHORT_LOG_S)  # skips the kick-off, which is not representative
    with Recorder(short_path, lossless=True) as recorder:
        match.sinks.append(recorder)
        match.play(_SHORT_LOG_S)
    repeated_chunk = gzip.compress(
        b"".join(record.to_bytes() for record in LogReader(short_path)), compresslevel=1
    )
    with long_path.open("wb") as file:
        file.writelines([gzip.compress(HEADER), *[repeated_chunk] * (_LONG_LOG_S // _SHORT_LOG_S)])

    for name, options in (("info", ()), ("tracks", (f"--out={os.devnull}", "--overwrite"))):
        run_command("log", name, short_path, *options)  # warm-up: compiles uncached kernels
        short_run, long_run = (run_command("log", name, path, *options) for path in (short_path, long_path))
        min_speed = 200 if name == "info" else None
        yield Figure(f"`log {name}`, {_SHORT_LOG_S} s", short_run.cpu_s, "s")
        yield Figure("peak memory", short_run.peak_memory_mb, "MB")
        yield Figure(
            f"`log {name}`, {_LONG_LOG_S} s", _LONG_LOG_S / long_run.cpu_s, "× real time", at_least=min_speed
        )
        yield Figure(
            "peak memory", long_run.peak_memory_mb, "MB", at_most=math.ceil(1.1 * short_run.peak_memory_mb)
        )
    for path, duration_s in ((short_path, _SHORT_LOG_S), (long_path, _LONG_LOG_S)):
        with start_command("view", path, "--no-browser", "--port=0", "--draw-port=0", is_server=True) as run:
            url = next(url_match[0] for line in run.output if (url_match := re.search(r"http://\S+", line)))
            asyncio.run(_wait_until_loaded(url))
        yield Figure(f"`view`, time to load a log of {duration_s} s", run.cpu_s, "s")
        yield Figure("peak memory", run.peak_memory_mb, "MB", at_most=500)


async def _measure_shape_delivery(viewer: ViewerProcess, count: int) -> list[Figure]:
    async with aclosing(_receive_messages(viewer.addresses.url)) as messages:
        await anext(messages)
        with RemoteViewer("bench", port=viewer.addresses.draw_port or 0) as remote:
            started_at = time.process_time()
            with remote.frame():
                draw_mixed_shapes(count, set_count=6, seed=str(SEED))
            drawing_time_s, sent_at = time.process_time() - started_at, time.monotonic()
        while not (float_count := dict((await anext(messages))["arrays"]).get("shapes")):
            pass
        latency_s = time.monotonic() - sent_at
    return [
        Figure(f"{count:,} shapes: drawn and sent by RemoteViewer", 1000 * drawing_time_s, "ms"),
        Figure(f"{count:,} shapes: latency to the page's message, wall clock", 1000 * latency_s, "ms"),
        Figure(f"{count:,} shapes: received", float_count / SHAPE_COLUMNS, "", at_least=count),
    ]


async def _wait_until_loaded(url: str) -> None:
    async with aclosing(_receive_messages(url)) as messages:
        while (await anext(messages)).get("playback", {}).get("isLoading", True):
            pass


async def _receive_messages(url: str) -> AsyncGenerator[dict[str, Any]]:
    """Yield the JSON part of each message that the viewer at `url` sends to a page."""
    async with (
        aiohttp.ClientSession() as client,
        client.ws_connect(f"{url}api/stream", max_msg_size=0) as stream,
    ):
        while True:
            message = await stream.receive_bytes(timeout=_RECEIVE_TIMEOUT_S)
            await stream.send_json({"type": "frame_ack"})
            yield json.loads(message[4 : 4 + int.from_bytes(message[:4], "little")])
