"""The requests that are out, and the replies that have come.

Flower's own store never forgets a message, and gives no word of a node that is gone.
"""

from collections.abc import Container, Iterable

from flwr.app import Error
from flwr.common.constant import ErrorCode

from fedpm_shared.flower import Message


class Mailbox:
    """Its owner holds a lock around each call."""

    def __init__(self) -> None:
        self.requests: dict[str, Message] = {}
        self.replies: dict[str, Message] = {}
        """Both by the request's id."""

    def post(self, request: Message) -> None:
        self.requests[request.metadata.message_id] = request

    def owed_by(self, node: int) -> list[Message]:
        return [
            request
            for key, request in self.requests.items()
            if request.metadata.dst_node_id == node and key not in self.replies
        ]

    def accept(self, reply: Message) -> bool:
        """Keep a site's first reply to a request that it owes, and nothing else that it sends."""
        key = reply.metadata.reply_to_message_id
        request, sender = self.requests.get(key), reply.metadata.src_node_id
        if request is None or request.metadata.dst_node_id != sender or key in self.replies:
            return False
        # The metadata comes from the request, so nothing rests on the site's clock.
        self.replies[key] = (
            Message(reply.error, reply_to=request)
            if reply.has_error()
            else Message(reply.content, reply_to=request)
        )
        return True

    def collect(self, keys: Iterable[str], online: Container[int]) -> list[Message]:
        """The replies to these requests so far, and an error for each whose site is gone."""
        found = {}
        for key in filter(self.requests.__contains__, keys):
            if key in self.replies:
                found[key] = self.replies[key]
            elif (request := self.requests[key]).metadata.dst_node_id not in online:
                found[key] = Message(Error(ErrorCode.NODE_UNAVAILABLE), reply_to=request)
        self.withdraw(found)
        return list(found.values())

    def withdraw(self, keys: Iterable[str]) -> None:
        for key in list(keys):
            self.requests.pop(key, None)
            self.replies.pop(key, None)
