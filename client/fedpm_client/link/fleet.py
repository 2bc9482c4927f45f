"""Flower's Fleet client, on an HTTP client that suits slow lines and trusts little."""

import secrets
import ssl
from collections.abc import Iterator
from typing import override

import httpx
from flwr.supernode.fleet_http_client import FleetHttpClient
from flwr.supernode.node_auth_http_interceptor import NodeAuthHttpInterceptor
from google.protobuf.message import Message as Proto

from fedpm_shared.deployment.routes import (
    MAX_BODY_BYTES,
    POLL_SECONDS,
    PROCESS_HEADER,
    PROTOCOL_HEADER,
)
from fedpm_shared.masking.identity import Identity
from fedpm_shared.wire.packing import PROTOCOL

STALL_SECONDS = POLL_SECONDS + 25.0

_PIECE_BYTES = 2**16


class Fleet(FleetHttpClient):
    def __init__(
        self, address: str, authority: str, identity: Identity, proxy: httpx.Proxy | None
    ) -> None:
        """Flower's own would make a client from the environment's proxy variables."""
        self._base_url = f"https://{address}"
        self._interceptors = (NodeAuthHttpInterceptor(identity, identity.public_key()),)
        self._retry_invoker = None
        self._client = httpx.Client(
            verify=ssl.create_default_context(cadata=authority),
            proxy=proxy,
            trust_env=False,
            timeout=httpx.Timeout(STALL_SECONDS, connect=20),
            headers={
                "accept-encoding": "identity",
                PROTOCOL_HEADER: str(PROTOCOL),
                PROCESS_HEADER: secrets.token_hex(8),
            },
            event_hooks={"request": [_send_in_pieces], "response": [_refuse_unbounded]},
        )

    def post[Kind: Proto](self, path: str, request: Proto, kind: type[Kind]) -> Kind:
        return self._unary_unary(path=path, rpc_method=path, request=request, response_type=kind)

    def hurry(self) -> None:
        """A process that is stopping cannot wait long."""
        self._client.timeout = httpx.Timeout(2)


class _Pieces(httpx.SyncByteStream):
    def __init__(self, body: bytes) -> None:
        self._body = body

    @override
    def __iter__(self) -> Iterator[bytes]:
        for start in range(0, len(self._body), _PIECE_BYTES):
            yield self._body[start : start + _PIECE_BYTES]


def _send_in_pieces(request: httpx.Request) -> None:
    """The timeout holds for each write, so a body in one piece would have to be sent within it."""
    request.stream = _Pieces(request.content)


def _refuse_unbounded(response: httpx.Response) -> None:
    """Runs before the body is read."""
    headers = response.headers
    if "content-encoding" in headers or "transfer-encoding" in headers:
        raise ValueError("it does not state its size")
    if int(headers.get("content-length", MAX_BODY_BYTES + 1)) > MAX_BODY_BYTES:
        raise ValueError(f"it may be larger than {MAX_BODY_BYTES} bytes")
