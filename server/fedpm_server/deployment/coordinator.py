"""A running coordinator: the sites' port, the operator's port and the queue."""

import logging
import socket
from typing import NoReturn

from fedpm_server.deployment.certificate import Certificate
from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.settings import EVERYWHERE
from fedpm_shared.deployment.files import sole_use
from fedpm_shared.deployment.routes import address
from fedpm_shared.errors import InputError
lazy from fedpm_server.deployment.operations import Operations
lazy from fedpm_server.link.app import sites_app
lazy from fedpm_server.link.server import serve_sites
lazy from fedpm_server.operator.service import OperatorService, serve_operator

logger = logging.getLogger("fedpm")


def run_coordinator(folder: ServerFolder) -> NoReturn:
    """Serve until an exception, such as KeyboardInterrupt, reaches this thread."""
    settings = folder.settings()
    with sole_use(folder.path), listen(*settings.sites_endpoint) as listener:
        # The imports from here on take seconds. Sites that call meanwhile wait at the open port.
        certificate, operations = Certificate(folder), Operations(folder)
        operator = OperatorService(operations, folder.token())
        operator_address = address(*settings.operator_endpoint)
        with (
            serve_operator(operator, operator_address, certificate),
            serve_sites(sites_app(operations), operations.links, listener, certificate),
        ):
            sites_address = address(settings.host, settings.port)
            logger.info("Ready: sites at %s, operator at %s.", sites_address, operator_address)
            operations.queue.run()


def listen(ip: str, port: int) -> socket.socket:
    both = ip == EVERYWHERE and socket.has_dualstack_ipv6()
    if ip == EVERYWHERE and not both:
        ip = ""
    family = socket.AF_INET6 if ":" in ip else socket.AF_INET
    try:
        listener = socket.create_server((ip, port), family=family, dualstack_ipv6=both)
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: {error.strerror}. Free it, or change `port` or "
            "`listen` in server.toml."
        ) from None
    # asyncio sets this only on sockets of its own making. Without it, each answer stalls 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
