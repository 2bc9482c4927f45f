"""The operator's API, as operator.proto defines it."""

import dataclasses
import hmac
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import starmap
from typing import override

import grpc
from pydantic import ValidationError

from fedpm_server.deployment.certificate import Certificate
from fedpm_server.deployment.history import JobEntry
from fedpm_server.deployment.operations import Operations
from fedpm_shared.errors import InputError
from fedpm_shared.kinds import settings_from_json
from fedpm_shared.progress import Progress
from fedpm_shared.settings.job import Membership
from fedpm_shared.wire.operator_pb2 import (
    Everything,
    File,
    JobName,
    JobProgress,
    JobStatus,
    SiteNames,
    Submission,
)
from fedpm_shared.wire.operator_pb2_grpc import OperatorServicer, add_OperatorServicer_to_server

_MAX_CALLS = 64
_MAX_REQUEST_BYTES = 2**22


class OperatorService(OperatorServicer):
    def __init__(self, operations: Operations, token: str) -> None:
        self._operations = operations
        self._authorization = f"Bearer {token}".encode()

    @override
    def Submit(self, request: Submission, context: grpc.ServicerContext) -> JobStatus:
        with self._authorized(context):
            try:
                settings = settings_from_json(request.settings)
                membership = Membership.model_validate_json(request.membership or "{}")
            except ValidationError as error:
                fault = error.errors()[0]
                raise InputError(": ".join([*map(str, fault["loc"]), fault["msg"]])) from None
            return _status(*self._operations.submit(settings, membership, request.out))

    @override
    def Watch(self, request: JobName, context: grpc.ServicerContext) -> Iterator[JobStatus]:
        with self._authorized(context):
            yield from starmap(_status, self._operations.follow(request.id, context.is_active))

    @override
    def List(self, request: Everything, context: grpc.ServicerContext) -> Iterator[JobStatus]:
        with self._authorized(context):
            yield from starmap(_status, self._operations.jobs())

    @override
    def Cancel(self, request: JobName, context: grpc.ServicerContext) -> JobStatus:
        with self._authorized(context):
            return _status(*self._operations.cancel(request.id))

    @override
    def Resume(self, request: JobName, context: grpc.ServicerContext) -> JobStatus:
        with self._authorized(context):
            return _status(*self._operations.resume(request.id))

    @override
    def Fetch(self, request: JobName, context: grpc.ServicerContext) -> Iterator[File]:
        with self._authorized(context):
            for name, data in self._operations.result(request.id).items():
                yield File(name=name, data=data)

    @override
    def Connected(self, request: Everything, context: grpc.ServicerContext) -> SiteNames:
        with self._authorized(context):
            return SiteNames(names=self._operations.connected_sites())

    @contextmanager
    def _authorized(self, context: grpc.ServicerContext) -> Iterator[None]:
        """Check the token, and pass an InputError on to the caller."""
        given = str(dict(context.invocation_metadata()).get("authorization")).encode()
        if not hmac.compare_digest(given, self._authorization):
            context.abort(grpc.StatusCode.UNAUTHENTICATED, "The token is missing or wrong.")
        try:
            yield
        except InputError as error:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error)[:2000])


@contextmanager
def serve_operator(
    service: OperatorService, address: str, certificate: Certificate
) -> Iterator[None]:
    def current() -> grpc.ServerCertificateConfiguration:
        credentials = certificate.current()
        return grpc.ssl_server_certificate_configuration([(credentials.key, credentials.chain)])

    server = grpc.server(
        ThreadPoolExecutor(_MAX_CALLS, thread_name_prefix="operator"),
        maximum_concurrent_rpcs=_MAX_CALLS,
        options=[("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", _MAX_REQUEST_BYTES)],
    )
    add_OperatorServicer_to_server(service, server)
    try:
        server.add_secure_port(address, grpc.dynamic_ssl_server_credentials(current(), current))
    except RuntimeError:
        raise InputError(
            f"Cannot listen on {address}. Free that port, or set `operator_port` in server.toml."
        ) from None
    server.start()
    try:
        yield
    finally:
        server.stop(grace=None).wait()


def _status(entry: JobEntry, progress: Progress | None) -> JobStatus:
    return JobStatus(
        id=entry.id,
        kind=json.loads(entry.settings)["kind"],
        state=JobStatus.State.Value(entry.state.upper()),
        submitted=entry.submitted,
        sites=entry.membership.sites,
        out=entry.out,
        error=entry.error,
        progress=None if progress is None else JobProgress(**dataclasses.asdict(progress)),
    )
