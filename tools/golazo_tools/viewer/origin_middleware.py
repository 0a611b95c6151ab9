"""Rejects cross-origin requests, which any page in the user's browser can send to loopback."""

import ipaddress
import socket
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

_SECURITY_HEADERS = frozendict(
    {
        "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'",
        "X-Content-Type-Options": "nosniff",
        "Cross-Origin-Resource-Policy": "same-origin",
        "Cache-Control": "no-cache",
    }
)


def create_origin_middleware(bound_host: str, bound_address: str) -> Middleware:
    """Return a middleware that checks Host and Origin for a server on `bound_host` (`bound_address`).

    The Host check rejects foreign names that resolve to this machine, and the Origin check foreign pages.
    """
    is_network_exposed = not ipaddress.ip_address(bound_address).is_loopback
    allowed_hosts = {"localhost", "127.0.0.1", "::1", bound_host.lower()}
    if is_network_exposed:
        local_hostname = socket.gethostname().lower()
        allowed_hosts |= {local_hostname, f"{local_hostname}.local"}

    @web.middleware
    async def check_request(request: web.Request, handler: Handler) -> web.StreamResponse:
        host_header = request.headers.get("Host", "").lower()
        if (hostname := _parse_hostname(host_header)) not in allowed_hosts and not (
            is_network_exposed and _is_ip_address(hostname)
        ):
            raise web.HTTPForbidden(
                text="The Host header is not an allowed host name. Use the viewer's IP address."
            )
        if request.headers.get("Origin", f"http://{host_header}").lower() != f"http://{host_header}":
            raise web.HTTPForbidden(
                text="The Origin header differs from Host: cross-origin requests are rejected."
            )
        response = await handler(request)
        if not response.prepared:
            response.headers.update(_SECURITY_HEADERS)
        return response

    return check_request


def _parse_hostname(host_header: str) -> str:
    """Return the host name in `host_header`, or an empty string if the header is malformed."""
    try:
        return "" if "@" in host_header else urlsplit(f"//{host_header}").hostname or ""
    except ValueError:
        return ""


def _is_ip_address(hostname: str) -> bool:
    try:
        ipaddress.ip_address(hostname)
    except ValueError:
        return False
    return True
