"""The operator's port."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc

from fedpm_server.deployment.coordinator import Coordinator
from fedpm_server.operator.keepalive import keepalive_options
from fedpm_server.operator.service import OperatorService
from fedpm_shared.deployment.routes import MAX_SUBMISSION_BYTES, address
from fedpm_shared.errors import InputError
from fedpm_shared.wire.operator_pb2_grpc import add_OperatorServicer_to_server

_MAX_CALLS = 64


@contextmanager
def serve_operator(coordinator: Coordinator) -> Iterator[None]:
    def current() -> grpc.ServerCertificateConfiguration:
        credentials = coordinator.certificate.current()
        return grpc.ssl_server_certificate_configuration([(credentials.key, credentials.chain)])

    options = {"grpc.so_reuseport": 0, "grpc.max_receive_message_length": MAX_SUBMISSION_BYTES}
    server = grpc.server(
        ThreadPoolExecutor(_MAX_CALLS, thread_name_prefix="operator"),
        maximum_concurrent_rpcs=_MAX_CALLS,
        options=list((options | keepalive_options()).items()),
    )
    add_OperatorServicer_to_server(OperatorService(coordinator), server)
    where = address(*coordinator.settings.operator_endpoint)
    try:
        server.add_secure_port(where, grpc.dynamic_ssl_server_credentials(current(), current))
    except RuntimeError:
        raise InputError(
            f"Cannot listen on {where}. Free that port, or set `operator_port` in server.toml."
        ) from None
    server.start()
    try:
        yield
    finally:
        server.stop(grace=None).wait()
