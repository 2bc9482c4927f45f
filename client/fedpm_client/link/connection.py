"""Every call that a site makes. It opens no port, and has no call that fetches code."""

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
from flwr.proto.message_pb2 import ObjectTree
from flwr.proto.node_pb2 import Node
from flwr.supercore.primitives.asymmetric import public_key_to_bytes
from google.protobuf.empty_pb2 import Empty

from fedpm_client.link.failures import LinkError, explain
from fedpm_client.link.fleet import Fleet
from fedpm_client.link.proxy import proxy_for
from fedpm_shared import __version__
from fedpm_shared.deployment.routes import (
    CHECK_IN,
    ENDING,
    ENROL,
    GREET,
    PROMISED_HEARTBEAT_SECONDS,
)
from fedpm_shared.flower import Message
from fedpm_shared.masking.identity import Identity
from fedpm_shared.wire.link_pb2 import CheckIn, Ending, EndingQuery, Enrolment, Greeting, Notices
from fedpm_shared.wire.packing import PROTOCOL


class Connection:
    """Each call raises LinkError or ShutOutError, with the cause and the fix."""

    def __init__(self, address: str, authority: str, identity: Identity) -> None:
        """Trusts only the PEM certificates in `authority`, and honours HTTPS_PROXY."""
        self.address = address
        self._public_key = public_key_to_bytes(identity.public_key())
        self._node = Node()
        proxy, self._proxy_advice = proxy_for(address)
        self._fleet = Fleet(address, authority, identity, proxy)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._fleet.close()

    def greet(self) -> Greeting:
        with self._calling():
            return self._fleet.post(GREET, Empty(), Greeting)

    def check_release(self) -> str:
        """Names both ends' versions, or raises LinkError if they cannot work together."""
        greeting = self.greet()
        versions = f"fedpm {__version__} here, {greeting.version} at the coordinator"
        if greeting.protocol != PROTOCOL:
            older = "this site" if greeting.protocol > PROTOCOL else "the coordinator"
            raise LinkError(
                f"The protocols differ: {versions}. Upgrade {older}, so that both run the same "
                "version."
            )
        return versions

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
            public_key=self._public_key, heartbeat_interval=PROMISED_HEARTBEAT_SECONDS
        )
        with self._calling():
            self._node = Node(node_id=self._fleet.ActivateNode(request).node_id)

    def hurry(self) -> None:
        self._fleet.hurry()

    def deactivate(self) -> None:
        with self._calling():
            self._fleet.DeactivateNode(DeactivateNodeRequest(node_id=self._node.node_id))

    def check_in(self, told: CheckIn) -> Notices:
        """The heartbeat. The first makes this process the one that speaks for the site."""
        with self._calling():
            return self._fleet.post(CHECK_IN, told, Notices)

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
            raise explain(error, self.address, self._proxy_advice) from None
        except httpx.InvalidURL as error:
            raise LinkError(f"Cannot use the address {self.address}: {error}.") from None
        except (ValueError, TypeError, KeyError) as error:
            raise LinkError(f"The coordinator's answer cannot be used: {error}.") from None
