"""Every call that a site makes. It opens no port, and has no call that fetches code."""

import ssl
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Self

import httpx
from flwr.common.constant import SYSTEM_TIME_TOLERANCE, TIMESTAMP_TOLERANCE
from flwr.common.serde import message_from_proto, message_to_proto
from flwr.proto.fleet_pb2 import (
    ActivateNodeRequest,
    DeactivateNodeRequest,
    PullMessagesRequest,
    PushMessagesRequest,
)
from flwr.proto.heartbeat_pb2 import SendNodeHeartbeatRequest
from flwr.proto.message_pb2 import ObjectTree
from flwr.proto.node_pb2 import Node
from flwr.supercore.primitives.asymmetric import public_key_to_bytes
from flwr.supernode.fleet_http_client import FleetHttpClient
from flwr.supernode.node_auth_http_interceptor import NodeAuthHttpInterceptor
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message as Proto

from fedpm_client.link.failures import LinkError, explain
from fedpm_shared.deployment.routes import ENDING, ENROL, GREET, MAX_BODY_BYTES, POLL_SECONDS
from fedpm_shared.flower import Message
from fedpm_shared.masking.identity import Identity
from fedpm_shared.wire.link_pb2 import Ending, EndingQuery, Enrolment, Greeting

# httpx closes a connection that has been idle for five seconds.
HEARTBEAT_SECONDS = 4

# Flower counts a site as gone after twice this, which leaves time for a restart.
_PROMISED_HEARTBEAT_SECONDS = 15


class _Fleet(FleetHttpClient):
    def __init__(self, address: str, authority: str, identity: Identity) -> None:
        super().__init__(
            f"https://{address}",
            interceptors=[NodeAuthHttpInterceptor(identity, identity.public_key())],
            verify=ssl.create_default_context(cadata=authority),
        )
        self._client.timeout = httpx.Timeout(POLL_SECONDS + 25, connect=20)
        self._client.follow_redirects = False
        self._client.headers["accept-encoding"] = "identity"
        self._client.event_hooks = {"response": [_refuse_unbounded]}

    def post[Kind: Proto](self, path: str, request: Proto, kind: type[Kind]) -> Kind:
        return self._unary_unary(path=path, rpc_method=path, request=request, response_type=kind)

    def hurry(self) -> None:
        """A process that is stopping cannot wait long."""
        self._client.timeout = httpx.Timeout(2)


class Connection:
    """Each call raises LinkError or ShutOutError, with the cause and the fix."""

    def __init__(self, address: str, authority: str, identity: Identity) -> None:
        """Trusts only the PEM certificates in `authority`, and honours HTTPS_PROXY."""
        self.address = address
        self._public_key = public_key_to_bytes(identity.public_key())
        self._node = Node()
        try:
            self._fleet = _Fleet(address, authority, identity)
        except (ValueError, ImportError, httpx.InvalidURL) as error:
            raise LinkError(f"Cannot use the address or HTTPS_PROXY: {error}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._fleet.close()

    def greet(self) -> Greeting:
        with self._calling():
            return self._fleet.post(GREET, Empty(), Greeting)

    def check_clock(self) -> None:
        """Raises LinkError if the coordinator would refuse our signatures for their time."""
        before = time.time()
        theirs = self.greet().time
        ahead, behind = before - theirs, theirs - time.time()
        if ahead >= SYSTEM_TIME_TOLERANCE - 1 or behind >= TIMESTAMP_TOLERANCE:
            gap = f"{ahead:.0f} s ahead of" if ahead > 0 else f"{behind:.0f} s behind"
            raise LinkError(
                f"This machine's clock is {gap} the coordinator's. Set both clocks by NTP."
            )

    def enrol(self, secret: str) -> None:
        with self._calling():
            self._fleet.post(ENROL, Enrolment(secret=secret), Empty)

    def activate(self) -> None:
        request = ActivateNodeRequest(
            public_key=self._public_key, heartbeat_interval=_PROMISED_HEARTBEAT_SECONDS
        )
        with self._calling():
            self._node = Node(node_id=self._fleet.ActivateNode(request).node_id)

    def deactivate(self) -> None:
        self._fleet.hurry()
        with self._calling():
            self._fleet.DeactivateNode(DeactivateNodeRequest(node_id=self._node.node_id))

    def beat(self) -> None:
        request = SendNodeHeartbeatRequest(
            node=self._node, heartbeat_interval=_PROMISED_HEARTBEAT_SECONDS
        )
        with self._calling():
            self._fleet.SendNodeHeartbeat(request)

    def pull(self) -> Message | None:
        """Waits for a request. None means that the poll ran out, or that a job has ended."""
        with self._calling():
            messages = self._fleet.PullMessages(PullMessagesRequest(node=self._node)).messages_list
            return message_from_proto(messages[0]) if messages else None

    def push(self, reply: Message) -> None:
        request = PushMessagesRequest(
            node=self._node,
            messages_list=[message_to_proto(reply)],
            message_object_trees=[ObjectTree()],
        )
        with self._calling():
            self._fleet.PushMessages(request)

    def next_ending(self, received: str = "", postponed: Collection[str] = ()) -> Ending:
        with self._calling():
            query = EndingQuery(received=received, postponed=postponed)
            return self._fleet.post(ENDING, query, Ending)

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            yield
        except httpx.HTTPError as error:
            raise explain(error, self.address) from None
        except (ValueError, TypeError, KeyError) as error:
            raise LinkError(f"The coordinator's answer cannot be used: {error}.") from None


def _refuse_unbounded(response: httpx.Response) -> None:
    """Runs before the body is read."""
    headers = response.headers
    if "content-encoding" in headers or "transfer-encoding" in headers:
        raise ValueError("it does not state its size")
    if int(headers.get("content-length", MAX_BODY_BYTES + 1)) > MAX_BODY_BYTES:
        raise ValueError(f"it may be larger than {MAX_BODY_BYTES} bytes")
