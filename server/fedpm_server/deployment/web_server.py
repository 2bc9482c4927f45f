"""Serving HTTP on a thread of its own, for the sites and for the console."""

import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from fedpm_server.deployment.certificate import Certificate
from fedpm_shared.deployment.listening import BARE_HTTP


@contextmanager
def serve_http(
    app: ASGIApp,
    listener: socket.socket,
    certificate: Certificate | None,
    release: Callable[[], None] = lambda: None,
) -> Iterator[None]:
    """Over TLS if there is a certificate. `release` ends the requests that `app` holds open."""
    config = uvicorn.Config(
        app,
        ssl_context_factory=None if certificate is None else lambda *_: _renewing(certificate),
        **BARE_HTTP,
        timeout_keep_alive=60,
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        release()
        thread.join()


def _renewing(certificate: Certificate) -> ssl.SSLContext:
    def present_current(connection: ssl.SSLObject | ssl.SSLSocket, *_: object) -> None:
        connection.context = certificate.current().context

    context = certificate.current().context
    context.sni_callback = present_current
    return context
