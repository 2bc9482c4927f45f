"""The way to a coordinator's operator port, and why a call on it failed."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import grpc

from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.settings import as_ip
from fedpm_server.operator.keepalive import keepalive_options
from fedpm_shared.deployment.listening import LOOPBACK
from fedpm_shared.deployment.routes import address
from fedpm_shared.errors import FedpmError, InputError
from fedpm_shared.wire.operator_pb2 import Everything
from fedpm_shared.wire.operator_pb2_grpc import OperatorStub


class UnreachableError(InputError):
    """No coordinator answers."""


class Channel:
    def __init__(self, folder: ServerFolder, patience: float) -> None:
        self._folder, self._patience = folder, patience
        settings, is_remote = folder.settings(), folder.is_remote
        host, port = settings.operator_endpoint
        if (ip := as_ip(host)) is not None and ip.is_unspecified:
            host = settings.host if is_remote else LOOPBACK
        self.address = address(host, port)
        credentials = grpc.composite_channel_credentials(
            grpc.ssl_channel_credentials(folder.authority()),
            grpc.access_token_call_credentials(folder.token()),
        )
        options = {
            "grpc.ssl_target_name_override": settings.host,
            "grpc.enable_http_proxy": int(is_remote and host != LOOPBACK),
            "grpc.max_receive_message_length": -1,
            "grpc.initial_reconnect_backoff_ms": 200,
            "grpc.max_reconnect_backoff_ms": 1000,
            **keepalive_options(),
        }
        self._channel = grpc.secure_channel(self.address, credentials, list(options.items()))
        self._stub = OperatorStub(self._channel)

    def close(self) -> None:
        self._channel.close()

    @contextmanager
    def calling(self, patience: float | None = None) -> Iterator[OperatorStub]:
        try:
            self._reach(self._patience if patience is None else patience)
            yield self._stub
        except grpc.RpcError as error:
            raise self._explain(error) from None

    def _reach(self, patience: float) -> None:
        """Only this harmless call is ever repeated, so no job is submitted twice."""
        end = time.monotonic() + patience
        while True:
            try:
                self._stub.Connected(Everything(), timeout=60)
                return
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNAVAILABLE or time.monotonic() >= end:
                    raise
            time.sleep(0.1)

    def _explain(self, error: grpc.RpcError) -> FedpmError:
        details, folder = error.details() or "", self._folder
        match error.code():
            case grpc.StatusCode.INVALID_ARGUMENT | grpc.StatusCode.PERMISSION_DENIED:
                return InputError(details)
            case grpc.StatusCode.FAILED_PRECONDITION:
                return InputError(f"At the coordinator: {details}")
            case grpc.StatusCode.UNAUTHENTICATED:
                return InputError(f"{details} {folder.token_fix}")
            case grpc.StatusCode.UNIMPLEMENTED:
                return InputError("The coordinator runs an earlier release of fedpm. Upgrade it.")
            case grpc.StatusCode.UNAVAILABLE | grpc.StatusCode.DEADLINE_EXCEEDED:
                return UnreachableError(self._why_unreachable(details))
        return FedpmError(f"The coordinator could not answer: {details}")

    def _why_unreachable(self, details: str) -> str:
        if "handshake" in details.lower():
            return (
                f"What answers at {self.address} is not the coordinator of "
                f"{self._folder.authority_file}. Check --dir, and who uses that port."
            )
        fix = f"Start it with `fedpm server start --dir {self._folder.path}`."
        if self._folder.is_remote:
            fix = "Check that it runs, and that `operator_listen` is 0.0.0.0 there and here."
        return f"No coordinator answers at {self.address}. {fix}"
