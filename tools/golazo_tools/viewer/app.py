"""Assembles the viewer, and runs it until its feed ends or it receives SIGINT or SIGTERM."""

import asyncio
import errno
import gc
import ipaddress
import logging
import os
import signal
import socket
import sys
import threading
import webbrowser
from collections import Counter
from collections.abc import Callable
from contextlib import AsyncExitStack, closing

from aiohttp import web

from golazo.draw import roboviz
from golazo.league.log.recorder import Recorder
from golazo.league.network.receivers import LeagueReceivers
from golazo.league.network.sockets import parse_address
from golazo.model.errors import UserError
from golazo.model.settings.network import Address, NetworkSettings
from golazo_tools.viewer.authorization import create_token
from golazo_tools.viewer.drawings.receiver import DrawingReceiver
from golazo_tools.viewer.drawings.store import DrawingStore
from golazo_tools.viewer.feed import LiveFeed
from golazo_tools.viewer.log_catalog import LogCatalog
from golazo_tools.viewer.options import DEFAULT_PORT, ViewerAddresses, ViewerOptions
from golazo_tools.viewer.origin_middleware import create_origin_middleware
from golazo_tools.viewer.server import create_application
from golazo_tools.viewer.session import ViewerSession
from golazo_tools.viewer.sim3d import monitor
from golazo_tools.viewer.sim3d.logs import MonitorLogWriter
from golazo_tools.viewer.small_size.feeds import LeagueFeed, RecordFeed

type FeedFactory = Callable[[DrawingStore], LiveFeed]

_SHUTDOWN_TIMEOUT_S = 0.5

_logger = logging.getLogger(__name__)


def create_recorder(options: ViewerOptions) -> Recorder | None:
    return Recorder(options.record, options.overwrite) if options.record else None


def create_league_feed(network: NetworkSettings, options: ViewerOptions, store: DrawingStore) -> LiveFeed:
    """Return a feed of the vision and referee packets received at the addresses in `network`."""
    return LeagueFeed(LeagueReceivers(network), store, create_recorder(options))


def create_monitor_feed(server: str, options: ViewerOptions, store: DrawingStore) -> LiveFeed:
    """Return a feed from the 3D-league server at `server`: HOST:PORT, or a port on loopback."""
    if server.removeprefix(":").isdecimal():
        server = f"127.0.0.1:{server.removeprefix(':')}"
    address = parse_address(server, "--monitor", monitor.DEFAULT_PORT)
    log_writer = MonitorLogWriter(options.record, options.overwrite) if options.record else None
    return monitor.MonitorFeed(address, store, log_writer)


def run_viewer(
    options: ViewerOptions, create_feed: FeedFactory | None, on_ready: Callable[[ViewerAddresses], None]
) -> None:
    """Run the viewer until it stops, and call `on_ready` with its addresses once it listens.

    If `create_feed` is None, it shows the first log, or an empty field for drawing clients.
    """
    # The default event loop on Windows lacks `add_reader`, which the drawing socket needs.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(_run_server(options, create_feed, on_ready))


async def _run_server(
    options: ViewerOptions, create_feed: FeedFactory | None, on_ready: Callable[[ViewerAddresses], None]
) -> None:
    problems: Counter[str] = Counter()
    store, log_catalog = DrawingStore(problems), LogCatalog(options.logs)
    address = parse_address(options.host, "--host", DEFAULT_PORT).host

    def handle_datagrams(datagrams: list[bytes]) -> None:
        store.receive_datagrams(datagrams)
        session.feed.record_datagrams(datagrams)

    async with AsyncExitStack() as stack:
        # Bind the ports first, so that a failed start leaves no empty recording.
        http_socket = stack.enter_context(_bind_http_socket(address, options.port))
        if receiver := _create_drawing_receiver(address, options.draw_port, handle_datagrams, problems):
            stack.callback(receiver.close)
        feed = (
            create_feed(store)
            if create_feed
            else RecordFeed("Drawings only", store, create_recorder(options))
        )
        session = stack.enter_context(
            closing(ViewerSession(feed, log_catalog, store, problems, options.scenes))
        )
        if create_feed is None:
            session.open_first_valid_log()
        token = create_token() if feed.controls_team else None
        runner = web.AppRunner(
            create_application(
                session, create_origin_middleware(options.host, address), token, options.robot
            ),
            access_log=None,
            shutdown_timeout=_SHUTDOWN_TIMEOUT_S,
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.SockSite(runner, http_socket).start()
        gc.freeze()  # otherwise every full collection would traverse Numba's objects during a frame
        stop_event = _create_stop_event()
        url = f"http://{'127.0.0.1' if address == '0.0.0.0' else address}:{http_socket.getsockname()[1]}/"
        control_url = None
        if token and not ipaddress.ip_address(address).is_loopback:
            hostname = socket.gethostname() if address == "0.0.0.0" else address
            control_url = f"http://{hostname}:{http_socket.getsockname()[1]}/#token={token}"
        on_ready(
            ViewerAddresses(url=url, draw_port=receiver.port if receiver else None, control_url=control_url)
        )
        if options.browser and _has_display():
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        tasks = [
            asyncio.ensure_future(coroutine) for coroutine in (feed.run(), session.run(), stop_event.wait())
        ]
        done, pending = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in pending:
            task.cancel()
        try:
            done.pop().result()
        except OSError as error:
            raise UserError(
                f"cannot write the viewer's temporary files: {error.strerror}. Check TMPDIR"
            ) from error


def _create_stop_event() -> asyncio.Event:
    """Return an event that is set on SIGINT or SIGTERM."""
    stop_event, loop = asyncio.Event(), asyncio.get_running_loop()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop_event.set))
    return stop_event


def _bind_http_socket(address: str, port: int | None) -> socket.socket:
    """Return a listening TCP socket. A `port` of None selects `DEFAULT_PORT`, or else a free port."""
    try:
        return socket.create_server((address, DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _bind_http_socket(address, 0)
        cause = os.strerror(error.errno or 0)
        raise UserError(
            f"cannot listen on {address}:{port or DEFAULT_PORT}: {cause}. Choose another --port or --host"
        ) from error


def _create_drawing_receiver(
    address: str, port: int | None, handle_datagrams: Callable[[list[bytes]], None], problems: Counter[str]
) -> DrawingReceiver | None:
    """Return a receiver on UDP `port`. If `port` is None, use RoboViz's, or return None if it is in use."""
    try:
        return DrawingReceiver(
            Address(address, roboviz.PORT if port is None else port), handle_datagrams, problems
        )
    except UserError:
        if port is not None:
            raise
        warning = f"UDP {roboviz.PORT} is in use, so no drawings are received: pass another --draw-port"
        _logger.warning(warning)
        problems[warning] += 1
        return None


def _has_display() -> bool:
    """Return True if a graphical display exists. Without one, `webbrowser` starts a text browser."""
    return sys.platform != "linux" or any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))
