"""A coordinator with its three ports open in this process. It runs no jobs."""

from contextlib import ExitStack

from fedpm.web.app import console_app
from fedpm_client.link.connection import Connection
from fedpm_server.deployment.access.revocations import hashed
from fedpm_server.deployment.operations import Operations
from fedpm_server.deployment.serving import serving
from fedpm_server.link.grid import LinkGrid
from fedpm_shared.deployment.routes import address
from fedpm_shared.masking.identity import new_identity
from fedpm_shared.wire.link_pb2 import CheckIn


class InProcess(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.parts = folder, self.enter_context(serving(folder, console_app))
        self.registry, self.history = self.parts.records.registry, self.parts.records.history
        self.links, self.grid = self.parts.links, LinkGrid(self.parts.links)
        self.address = address(self.parts.settings.host, self.parts.settings.port)
        self.operator_address = address(*self.parts.settings.operator_endpoint)
        self.operations = self.as_holder_of(folder.token())

    def as_holder_of(self, token):
        return Operations(self.parts, hashed(token))

    def connect(self, identity=None, authority=None, through=None):
        trusted = authority or self.folder.authority_file.read_text()
        connection = Connection(through or self.address, trusted, identity or new_identity())
        return self.enter_context(connection)

    def site(self, name, identity=None, through=None):
        connection = self.connect(identity, through=through)
        connection.enrol(self.operations.invite(name).secret)
        return activated(connection)


def activated(connection):
    connection.check_in(CheckIn())
    connection.activate()
    return connection
