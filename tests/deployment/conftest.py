import os
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from fedpm_client.link.connection import Connection
from fedpm_server.deployment.certificate import Certificate
from fedpm_server.deployment.coordinator import listen
from fedpm_server.deployment.operations import Operations
from fedpm_server.link.app import sites_app
from fedpm_server.link.grid import LinkGrid
from fedpm_server.link.server import serve_sites
from fedpm_server.operator.service import OperatorService, serve_operator
from fedpm_shared.deployment.routes import address
from fedpm_shared.masking.identity import new_identity
from tests.deployment.processes import new_coordinator, new_invite, write_log


@pytest.fixture(scope="module", autouse=True)
def no_proxy():
    """Traffic stays on loopback, whatever proxy this machine has."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            patch.delenv(name)
        yield


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "log.csv", seed=0)


@pytest.fixture
def serve():
    """Opens both ports of a coordinator in this process. It runs no jobs."""
    with ExitStack() as stack:

        def start(folder):
            settings, certificate, operations = (
                folder.settings(),
                Certificate(folder),
                Operations(folder),
            )
            registry, history, links = operations.registry, operations.history, operations.links
            service = OperatorService(operations, folder.token())
            listener = stack.enter_context(listen(*settings.sites_endpoint))
            app = sites_app(operations)
            stack.enter_context(serve_sites(app, links, listener, certificate))
            operator_address = address(*settings.operator_endpoint)
            stack.enter_context(serve_operator(service, operator_address, certificate))
            sites_address = address(settings.host, settings.port)

            def connect(identity=None, authority=None):
                trusted = authority or folder.authority_file.read_text()
                connection = Connection(sites_address, trusted, identity or new_identity())
                return stack.enter_context(connection)

            def site(name, identity=None):
                connection = connect(identity)
                connection.enrol(new_invite(folder, name).secret)
                connection.activate()
                return connection

            return SimpleNamespace(
                folder=folder,
                registry=registry,
                history=history,
                links=links,
                grid=LinkGrid(links),
                address=sites_address,
                operator_address=operator_address,
                connect=connect,
                site=site,
            )

        yield start


@pytest.fixture
def coordinator(serve, tmp_path):
    return serve(new_coordinator(tmp_path / "coordinator"))
