"""Opening a port."""

import socket
from typing import Any

from fedpm_shared.errors import InputError

LOOPBACK = "127.0.0.1"
EVERYWHERE = "::"
BARE_HTTP: dict[str, Any] = {
    "lifespan": "off",
    "ws": "none",
    "proxy_headers": False,
    "server_header": False,
    "log_config": None,
    "log_level": "error",
}
"""uvicorn's options for a server that logs no request and trusts no proxy's header."""


def listen(ip: str, port: int, settings: str) -> socket.socket:
    """`settings` says where the user chose them."""
    both = ip == EVERYWHERE and socket.has_dualstack_ipv6()
    if ip == EVERYWHERE and not both:
        ip = ""
    family = socket.AF_INET6 if ":" in ip else socket.AF_INET
    try:
        listener = socket.create_server((ip, port), family=family, dualstack_ipv6=both)
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: {error.strerror}. Free it, or change {settings}."
        ) from None
    # asyncio sets this only on sockets of its own making. Without it, each answer stalls 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
