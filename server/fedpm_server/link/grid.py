"""The Grid on which a deployed job runs."""

import threading
import time
from collections.abc import Collection, Iterable, Iterator

from flwr.proto.node_pb2 import NodeInfo
from flwr.supercore.task_identity import TaskIdentity
from flwr.superlink.grid.inmemory_grid import InMemoryGrid

from fedpm_server.link.state import SiteLinks
from fedpm_shared.flower import Message
from fedpm_shared.stopping import StoppedError

# Nothing announces that a site has fallen silent or was revoked.
_LOOK_AGAIN_SECONDS = 0.5


class LinkGrid(InMemoryGrid):
    def __init__(self, links: SiteLinks) -> None:
        super().__init__(links.factory)
        self.set_run(links.get_run(run_ids=[links.run_id])[0])
        # Each new Message takes its sender from these.
        TaskIdentity.run_id, TaskIdentity.node_id = self.run.run_id, self.node.node_id
        TaskIdentity.task_id = self.run.primary_task_id or 0
        self._links = links
        self.cancelled = threading.Event()

    def cancel(self) -> None:
        self.cancelled.set()
        self._links.changed.set()

    def withdraw_requests(self) -> None:
        """A job can end while some are still out. Only one job runs at a time."""
        self._links.withdraw()

    def raise_if_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise StoppedError

    def get_nodes(self) -> Iterable[NodeInfo]:
        return [NodeInfo(node_id=node, name=name) for node, name in self._links.connected().items()]

    def await_sites(self, names: Collection[str], timeout: float) -> None:
        for _ in self._changes(timeout):
            if set(names) <= {node.name for node in self.get_nodes()}:
                return

    def pull_messages(
        self, reply_to_message_ids: Iterable[str] | None = None, **_: object
    ) -> list[Message]:
        return self._links.collect_replies(reply_to_message_ids or ())

    def send_and_receive(
        self, messages: Iterable[Message], *, timeout: float | None = None
    ) -> Iterator[Message]:
        """Yields each reply as it comes, and the link's error for a site that is gone."""
        pending = set(self.push_messages(messages))
        try:
            for _ in self._changes(timeout):
                self._links.drop_revoked()
                for reply in self.pull_messages(pending):
                    pending.discard(reply.metadata.reply_to_message_id)
                    yield reply
                if not pending:
                    return
        finally:
            self._links.withdraw(pending)

    def _changes(self, timeout: float | None) -> Iterator[None]:
        """Yields at once, whenever something may have changed, and a last time at the end."""
        end = time.monotonic() + (float("inf") if timeout is None else timeout)
        while True:
            left = end - time.monotonic()
            self._links.changed.clear()
            self.raise_if_cancelled()
            yield
            if left <= 0:
                return
            self._links.changed.wait(min(left, _LOOK_AGAIN_SECONDS))
