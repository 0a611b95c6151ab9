"""The HTTP server: static files, the frame stream, drawings as JSON, log uploads and saved tests."""

import asyncio
import itertools
import logging
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from aiohttp import WSCloseCode, WSMsgType, web
from aiohttp.typedefs import Middleware
from pydantic import ValidationError
from pydantic_core import to_json

from golazo.model.errors import UserError
from golazo_tools.viewer import controls
from golazo_tools.viewer.authorization import UNAUTHORIZED_MESSAGE, is_authorized
from golazo_tools.viewer.delta_encoder import DeltaEncoder
from golazo_tools.viewer.drawings.serialization import serialize_drawings
from golazo_tools.viewer.options import RobotShape, ViewerOptions
from golazo_tools.viewer.session import FRAME_PERIOD_S, ViewerSession
from golazo_tools.viewer.team_controls import PageDisconnected, TeamControl

MAX_CLIENTS = 16
MAX_UPLOAD_BYTES = 4 << 30
_MAX_CONTROL_BYTES = 1 << 14
_STATIC_DIRECTORY = Path(__file__).parent / "static"
_STATIC_FILES = ("index.html", "main.js", "main.css", "matcher.js", "icon.svg")
_ERROR_BACKOFF_S = 1.0
_CLOSE_TIMEOUT_S = 1.0

_logger = logging.getLogger(__name__)


def create_application(
    session: ViewerSession,
    origin_middleware: Middleware,
    token: str | None = None,
    robot: RobotShape | None = None,
) -> web.Application:
    """Return the web application that serves `session`. Raise `UserError` if the page is not built.

    If `token` is set, a page on another machine is read-only unless it presents the token.
    """
    if not (_STATIC_DIRECTORY / "main.js").exists():
        raise UserError("the viewer's static/main.js is missing: run `make install`, or install with pip")
    handlers = _RequestHandlers(session, token)
    app = web.Application(middlewares=[origin_middleware])
    app.add_routes(web.get(f"/{name}", handlers.get_static_file) for name in ("", *_STATIC_FILES))
    app.router.add_get("/api/drawings", handlers.get_drawings)
    robot_shape = (robot or ViewerOptions().robot).model_dump()

    async def get_robot_shape(request: web.Request) -> web.Response:
        return web.json_response(robot_shape)

    app.router.add_get("/api/robot", get_robot_shape)
    app.router.add_get("/api/stream", handlers.stream_frames)
    app.router.add_post("/api/log", handlers.upload_log)
    app.router.add_post("/api/scene-test", handlers.save_scene_test)
    app.on_shutdown.append(handlers.close_sockets)
    return app


class _RequestHandlers:
    def __init__(self, session: ViewerSession, token: str | None) -> None:
        self._session, self._token = session, token
        self._page_ids = itertools.count(1)
        self._sockets: set[web.WebSocketResponse] = set()

    async def get_static_file(self, request: web.Request) -> web.StreamResponse:
        return web.FileResponse(_STATIC_DIRECTORY / (request.path.removeprefix("/") or "index.html"))

    async def get_drawings(self, request: web.Request) -> web.Response:
        body = to_json(serialize_drawings(self._session.get_drawings()), inf_nan_mode="null")
        return web.Response(body=body, content_type="application/json")

    async def upload_log(self, request: web.Request) -> web.Response:
        """Open the log in the body of `request`, and add it to the log catalog."""
        if not is_authorized(request, self._token):
            raise web.HTTPForbidden(text=UNAUTHORIZED_MESSAGE)
        name, catalog = request.query.get("name", "log")[-200:], self._session.log_catalog
        size = request.content_length or 0
        if not 0 < size <= MAX_UPLOAD_BYTES or "Content-Encoding" in request.headers:
            raise web.HTTPBadRequest(
                text=f"{name} has {size:,} bytes: expected 1 byte to {MAX_UPLOAD_BYTES >> 30} GiB without "
                "Content-Encoding. Pass a larger log to `golazo view`"
            )
        try:
            with ExitStack() as on_failure:
                path = catalog.create_upload_file(name)
                on_failure.callback(path.unlink)
                with path.open("wb") as file:
                    async for chunk in request.content.iter_any():
                        file.write(chunk)
                unique_name = catalog.get_unused_name(name)
                self._session.open_log(path, unique_name)
                on_failure.pop_all()
            catalog.add_upload(unique_name, path)
        except UserError as error:
            raise web.HTTPBadRequest(text=str(error).replace(str(path), name)) from error
        except OSError as error:
            raise web.HTTPBadRequest(
                text=f"cannot write {name} to a temporary file: {error.strerror}. Check TMPDIR"
            ) from error
        return web.Response(status=204)

    async def save_scene_test(self, request: web.Request) -> web.Response:
        """Save the scenario test that the JSON body of `request` describes, and return a `SavedTest`."""
        if not is_authorized(request, self._token):
            raise web.HTTPForbidden(text=UNAUTHORIZED_MESSAGE)
        try:
            test_request = controls.SceneTestRequest.model_validate_json(await request.read())
            return web.json_response(self._session.save_scene_test(test_request)._asdict())
        except ValidationError as error:
            detail = error.errors()[0]
            raise web.HTTPBadRequest(text=" ".join([*map(str, detail["loc"]), detail["msg"]])) from error
        except UserError as error:
            raise web.HTTPBadRequest(text=str(error).encode(errors="replace").decode()) from error

    async def stream_frames(self, request: web.Request) -> web.WebSocketResponse:
        """Serve one page's WebSocket: send it frames, and apply its control messages."""
        if self._session.client_count >= MAX_CLIENTS:
            raise web.HTTPServiceUnavailable(text=f"The limit of {MAX_CLIENTS} connected pages is reached.")
        socket = web.WebSocketResponse(max_msg_size=_MAX_CONTROL_BYTES, compress=False, heartbeat=60)
        await socket.prepare(request)
        encoder = DeltaEncoder(self._session, is_authorized(request, self._token))
        page_id, frame_acknowledged = next(self._page_ids), asyncio.Event()
        frame_acknowledged.set()
        sender = asyncio.create_task(_send_frames(socket, encoder, frame_acknowledged))
        self._sockets.add(socket)
        self._session.client_count = len(self._sockets)
        try:
            async for message in socket:
                if message.type is WSMsgType.TEXT:
                    self._handle_message(message.data, page_id, encoder, frame_acknowledged)
                await asyncio.sleep(0)
        finally:
            sender.cancel()
            if encoder.is_authorized:
                with suppress(UserError):
                    self._forward_team_control(PageDisconnected(), page_id)
            self._sockets.discard(socket)
            self._session.client_count = len(self._sockets)
        return socket

    async def close_sockets(self, app: web.Application) -> None:
        close_calls = [socket.close(code=WSCloseCode.GOING_AWAY, drain=False) for socket in self._sockets]
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*close_calls), _CLOSE_TIMEOUT_S)

    def _forward_team_control(self, control: TeamControl, page_id: int) -> None:
        if not self._session.feed.controls_team:
            raise UserError("this viewer controls no team: start `golazo play` with --view")
        control.page_id, control.received_at = page_id, time.monotonic()
        self._session.feed.send_team_control(control)

    def _handle_message(
        self, text: str, page_id: int, encoder: DeltaEncoder, frame_acknowledged: asyncio.Event
    ) -> None:
        try:
            control = controls.PAGE_MESSAGE_ADAPTER.validate_json(text)
            if isinstance(control, controls.FrameAck):
                frame_acknowledged.set()
            elif isinstance(control, controls.SelectPanel):
                encoder.select_panel(control)
            elif not encoder.is_authorized:
                raise UserError(UNAUTHORIZED_MESSAGE)
            elif isinstance(control, TeamControl):
                self._forward_team_control(control, page_id)
            else:
                self._session.apply_control(control)
        except ValidationError:
            self._session.problems["malformed control messages"] += 1
        except UserError as error:
            encoder.report_error(str(error))


async def _send_frames(
    socket: web.WebSocketResponse, encoder: DeltaEncoder, frame_acknowledged: asyncio.Event
) -> None:
    """Send a frame whenever `frame_acknowledged` is set, so a slow page gets fewer and none are queued."""
    loop = asyncio.get_running_loop()
    with suppress(ConnectionError):
        while await frame_acknowledged.wait():
            deadline = loop.time() + FRAME_PERIOD_S
            try:
                message = encoder.encode_next_message()
            except Exception:  # one frame of a malformed log must not end the stream
                _logger.exception("cannot encode the frame at the current playback time")
                message, deadline = None, deadline + _ERROR_BACKOFF_S
            if message:
                frame_acknowledged.clear()
                await socket.send_bytes(message)
            await asyncio.sleep(deadline - loop.time())
