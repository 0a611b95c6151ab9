"""Benchmarks of the viewer: drawing API and protocol, WebGL draw calls, log loading, seeks and isolation."""

import asyncio
import gc
import gzip
import http.client
import logging
import os
import random
import resource
import signal
import socket
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

lazy from playwright.sync_api import sync_playwright

from golazo import draw
from golazo.league.log import LogReader
from golazo.league.log.recorder import Recorder
from golazo.model.field import FIELD_A
from golazo.model.geometry import Vec
from golazo.model.settings.network import Address
from golazo_tools.arena.match import Match
from golazo_tools.bench import Figure, _chromium
from golazo_tools.bench._shapes import draw_mixed_shapes
from golazo_tools.viewer.controls import Seek
from golazo_tools.viewer.delta_encoder import DeltaEncoder
from golazo_tools.viewer.drawings.receiver import DrawingReceiver
from golazo_tools.viewer.drawings.store import DrawingStore
from golazo_tools.viewer.feed import LiveFeed
from golazo_tools.viewer.log_catalog import LogCatalog
from golazo_tools.viewer.options import ViewerOptions
from golazo_tools.viewer.process import ViewerProcess
from golazo_tools.viewer.session import ViewerSession
from golazo_tools.viewer.sim3d.match import Match3D
from golazo_tools.viewer.small_size.match import SmallSizeMatch
from golazo_tools.viewer.source import LIVE_CAPACITY_BYTES

_LOOPBACK = "127.0.0.1"
_DATA_DIRECTORY = Path("../shared/data")
_HEADLESS_OPTIONS = ViewerOptions(port=0, draw_port=0, browser=False)
_BURST_DATAGRAMS = 100  # fits in a default socket buffer
_SEEK_COUNT = 300
_RECORDS_PER_FRAME = 10

_logger = logging.getLogger(__name__)


def measure() -> Iterator[Figure]:
    yield from measure_drawing_api()
    yield from measure_drawing_protocol()
    yield from measure_webgl_draw_calls()
    yield from measure_external_logs()
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "match.log.gz"
        _logger.info("recording a full match")
        with Recorder(path, lossless=True) as recorder:
            Match(FIELD_A, seed=1, sinks=[recorder]).play()
        yield from measure_replay(path)
        yield from measure_isolation(path)


def measure_drawing_api(count: int = 100_000) -> Iterator[Figure]:
    """Yield the mean CPU time of `count` calls of `draw.line`, without and with an active canvas."""
    a, b = Vec(1.0, 2.0), Vec(3.0, 4.0)
    for name, canvas in (("while nobody watches", None), ("onto a canvas", draw.Canvas())):
        with draw.onto(canvas):
            start_time = time.process_time()
            for _ in range(count):
                draw.line("pass", a, b, draw.RED)
            yield Figure(f"draw.line {name}", (time.process_time() - start_time) / count * 1e6, "µs")


def measure_drawing_protocol() -> Iterator[Figure]:
    """Yield the command throughput for 11 agents that each send mixed shapes and one swap per frame."""
    for name, set_count in (("a set for each agent", 1), ("the set changing with every command", 6)):
        datagrams = [
            packet for agent in range(11) for packet in _encode_mixed_shapes(f"team.{agent}", 600, set_count)
        ] * 100
        yield Figure(
            f"drawing commands from UDP to store, {name}",
            asyncio.run(_measure_command_rate(datagrams)),
            "million/s",
            at_least=1,
        )


def measure_webgl_draw_calls() -> Iterator[Figure]:
    """Yield the page's WebGL draw calls for 200 and 20,000 shapes. The count must not increase."""
    if not _chromium.find_chromium():
        _logger.warning("viewer: chromium is not on PATH, so draw calls are not measured")
        return
    with (
        ViewerProcess(_HEADLESS_OPTIONS) as viewer,
        sync_playwright() as playwright,
        _chromium.launch_chromium(playwright) as browser,
        socket.socket(type=socket.SOCK_DGRAM) as client,
    ):
        page = browser.new_page(viewport={"width": 800, "height": 500})
        page.goto(f"{viewer.addresses.url}?quality=low&camera=top")
        baseline_calls = None
        for count in (200, 20_000):
            for packet in _encode_mixed_shapes("many", count, set_count=6):
                client.sendto(packet, (_LOOPBACK, viewer.addresses.draw_port or 0))
                time.sleep(0.001)
            page.wait_for_function(
                f"() => window.golazo?.viewport.visibleShapeCount === {count}", timeout=300_000
            )
            calls = page.evaluate("golazo.viewport.sceneRenderer.renderer.info.render.calls")
            yield Figure(f"draw calls for the field and {count:,} shapes", calls, "", at_most=baseline_calls)
            baseline_calls = calls


def measure_replay(path: Path, name: str = "a full match's log") -> Iterator[Figure]:
    """Yield the CPU times to open, seek in and analyse the log at `path`. `name` prefixes each figure."""
    store, rng = DrawingStore(Counter()), random.Random(0)
    feed = LiveFeed(SmallSizeMatch("", LIVE_CAPACITY_BYTES, store))
    with closing(ViewerSession(feed, LogCatalog([]), store, Counter())) as session:
        gc.freeze()  # as the viewer does after start-up
        encoder, start_time = DeltaEncoder(session), time.process_time()
        session.open_log(path)
        encoder.encode_next_message()
        yield Figure(f"{name}: first picture", (time.process_time() - start_time) * 1e3, "ms")
        while session.log and session.log.load_batch():
            pass
        load_time_s, duration_s = time.process_time() - start_time, session.playback.source.timeline.end
        size = f"{duration_s:.0f} s, {path.stat().st_size / 1e6:.0f} MB"
        yield Figure(f"{name}: all of it open ({size})", load_time_s, "s", at_most=3)
        seek_times_ms = []
        for _ in range(_SEEK_COUNT):
            start_time = time.process_time()
            session.apply_control(Seek(type="seek", time=rng.uniform(0, duration_s)))
            encoder.encode_next_message()
            seek_times_ms.append((time.process_time() - start_time) * 1e3)
        yield Figure(
            f"{name}: slowest of {_SEEK_COUNT} seeks, to the page's message",
            max(seek_times_ms),
            "ms",
            at_most=50,
        )
        start_time = time.process_time()
        while session.playback.source.run_background_step():
            pass
        gc.unfreeze()
        yield Figure(f"{name}: statistics, counted in the background", time.process_time() - start_time, "s")


def measure_external_logs(count: int = 200) -> Iterator[Figure]:
    """Yield the replay figures of a league log, and the mean time to decode `count` full 3D-league frames."""
    if not _DATA_DIRECTORY.is_dir():
        _logger.warning("viewer: %s does not exist, so external logs are not measured", _DATA_DIRECTORY)
        return
    yield from measure_replay(
        _DATA_DIRECTORY / "league/twente-selfplay.log.gz", "a league log, through our tracker"
    )
    full_frame = gzip.decompress(
        (_DATA_DIRECTORY / "roboviz/simspark-11v11.log.gz").read_bytes()
    ).splitlines()[0]
    match = Match3D("", LIVE_CAPACITY_BYTES)
    with closing(match.timeline):
        start_time = time.process_time()
        for _ in range(count):
            match.receive_message(full_frame)
        yield Figure(
            "3D league: a full frame of 22 robots", (time.process_time() - start_time) / count * 1e3, "ms"
        )


def measure_isolation(path: Path, frame_count: int = 6_000) -> Iterator[Figure]:
    """Yield the cost of writing `frame_count` frames of the log at `path` to a blocked viewer.

    Blocking is counted as voluntary context switches, which unlike wall time do not depend on other load.
    """
    records = list(islice(LogReader(path), frame_count * _RECORDS_PER_FRAME))
    with (
        ViewerProcess(_HEADLESS_OPTIONS) as viewer,
        closing(http.client.HTTPConnection(viewer.addresses.url.split("/")[2])) as page,
    ):
        upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
        page.request("GET", "/api/stream", headers=upgrade | {"Sec-WebSocket-Key": "A" * 22 + "=="})
        for name, is_suspended in (("a page that never reads", False), ("the viewer's process frozen", True)):
            os.kill(viewer.process.pid, signal.SIGSTOP if is_suspended else signal.SIGCONT)
            context_switches = resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw
            start_time = time.thread_time()
            for record in records:
                viewer.write(record)
            cpu_time_s = time.thread_time() - start_time
            context_switches = resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw - context_switches
            os.kill(viewer.process.pid, signal.SIGCONT)
            yield Figure(f"handing a frame to the viewer, {name}", cpu_time_s / frame_count * 1e6, "µs")
            yield Figure(f"waits in {frame_count:,} frames, {name}", context_switches, "", at_most=0)


async def _measure_command_rate(datagrams: list[bytes]) -> float:
    """Return the rate at which `datagrams` are received, in million commands per receiver CPU second."""
    store, cpu_time_s = DrawingStore(problems := Counter[str]()), 0.0
    receiver = DrawingReceiver(Address(_LOOPBACK, 0), store.receive_datagrams, problems)
    with closing(receiver), socket.socket(type=socket.SOCK_DGRAM) as client:
        for start in range(0, len(datagrams), _BURST_DATAGRAMS):
            for datagram in datagrams[start : start + _BURST_DATAGRAMS]:
                client.sendto(datagram, (_LOOPBACK, receiver.port))
            start_time = time.process_time()
            receiver.receive_batch()
            cpu_time_s += time.process_time() - start_time
    assert not problems, problems
    return store.command_count / cpu_time_s / 1e6


def _encode_mixed_shapes(owner: str, count: int, set_count: int) -> list[bytes]:
    canvas = draw.Canvas(owner=owner)
    with draw.onto(canvas):
        draw_mixed_shapes(count, set_count, seed=owner)
    return canvas.encode_packets()
