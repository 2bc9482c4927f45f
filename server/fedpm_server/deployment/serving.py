"""Running a coordinator: the sites' port, the operator's port, the console and the queue."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

lazy from starlette.types import ASGIApp

from fedpm_server.deployment.folder import ServerFolder
from fedpm_shared.deployment.files import sole_use
from fedpm_shared.deployment.listening import listen
from fedpm_shared.deployment.routes import address
from fedpm_shared.errors import InputError
lazy from fedpm_server.deployment.coordinator import Coordinator
lazy from fedpm_server.deployment.web_server import serve_http
lazy from fedpm_server.link.app import sites_app
lazy from fedpm_server.operator.server import serve_operator

logger = logging.getLogger("fedpm")

type ConsoleOf = Callable[[Coordinator], ASGIApp]
"""The console shows reports, which are rendered in a package above this one."""


def run_coordinator(folder: ServerFolder, console_of: ConsoleOf) -> NoReturn:
    """Serve until an exception, such as KeyboardInterrupt, reaches this thread."""
    folder.check_is_here()
    with sole_use(folder.path), serving(folder, console_of) as coordinator:
        settings = coordinator.settings
        logger.info(
            "Ready: sites at %s, operator at %s, console at %s.",
            address(settings.host, settings.port),
            address(*settings.operator_endpoint),
            coordinator.console_url or "no address",
        )
        coordinator.queue.run()


@contextmanager
def serving(folder: ServerFolder, console_of: ConsoleOf) -> Iterator[Coordinator]:
    """A coordinator with its three ports open. It runs no jobs yet."""
    with listen(*folder.settings().sites_endpoint, "`port` or `listen` in server.toml") as listener:
        # The imports from here on take seconds. Sites that call meanwhile wait at the open port.
        coordinator = Coordinator(folder)
        release = coordinator.links.release_polls
        with (
            coordinator.presence.watching(),
            serve_http(sites_app(coordinator), listener, coordinator.certificate, release),
            _console(coordinator, console_of),
            serve_operator(coordinator),
        ):
            yield coordinator


@contextmanager
def _console(coordinator: Coordinator, console_of: ConsoleOf) -> Iterator[None]:
    settings = coordinator.settings
    try:
        chosen_in = "`console_port` or `console_listen` in server.toml"
        listener = listen(*settings.console_endpoint, chosen_in)
    except InputError as error:
        # A port that nobody chose is no reason to leave the sites without a coordinator.
        if settings.console_port is not None:
            raise
        logger.warning("There is no console. %s", error)
        yield
        return
    certificate = coordinator.certificate if settings.console_has_tls else None
    with listener, serve_http(console_of(coordinator), listener, certificate):
        coordinator.console_url = settings.console_address
        yield
