"""Serving the sites' port over TLS, on a thread of its own."""

import logging
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI

from fedpm_server.deployment.certificate import Certificate
from fedpm_server.link.state import SiteLinks


@contextmanager
def serve_sites(
    app: FastAPI, links: SiteLinks, listener: socket.socket, certificate: Certificate
) -> Iterator[None]:
    def present_current(connection: ssl.SSLObject | ssl.SSLSocket, *_: object) -> None:
        connection.context = certificate.current().context

    context = certificate.current().context
    context.sni_callback = present_current
    # Flower has a line for every message.
    logging.getLogger("flwr").setLevel(logging.ERROR)
    config = uvicorn.Config(
        app,
        ssl_context_factory=lambda *_: context,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        log_config=None,
        log_level="error",
        timeout_keep_alive=60,
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="link", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        links.release_polls()
        thread.join()
