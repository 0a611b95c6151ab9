"""Decides which pages may control real robots: those on this machine, and those that present the token."""

import ipaddress
import secrets

from aiohttp import web

UNAUTHORIZED_MESSAGE = (
    "control from another machine needs the token: open the control address that `golazo play` printed"
)
_TOKEN_BYTES = 16
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For")  # a local proxy gives a remote page a loopback address


def create_token() -> str:
    return secrets.token_urlsafe(_TOKEN_BYTES)


def is_authorized(request: web.Request, token: str | None) -> bool:
    """Return whether `request` is from loopback or has `token` in its query. None authorizes any request."""
    if token is None or secrets.compare_digest(
        request.query.get("token", "").encode(errors="replace"), token.encode()
    ):
        return True
    is_proxied = any(header in request.headers for header in _PROXY_HEADERS)
    return not is_proxied and request.remote is not None and ipaddress.ip_address(request.remote).is_loopback
