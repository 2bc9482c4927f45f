"""Flower's link state: which sites are connected, and the requests that are out.

It departs from the stock state in three ways. Content travels inside its message, which makes
an exchange two HTTP requests and leaves no object for another site to fetch. A request is on
offer until it is answered. And whoever waits for a change is woken, where Flower polls.
"""

import asyncio
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import override

from flwr.common.constant import NOOP_ACCOUNT_NAME, NOOP_FLWR_AID
from flwr.proto.message_pb2 import ObjectTree
from flwr.server.superlink.linkstate import LinkStateFactory
from flwr.server.superlink.linkstate.in_memory_linkstate import InMemoryLinkState
from flwr.supercore.constant import FLWR_IN_MEMORY_DB_NAME, NOOP_FEDERATION_ID, TaskType
from flwr.supercore.object_store import ObjectStoreFactory
from flwr.supercore.object_store.in_memory_object_store import InMemoryObjectStore
from flwr.superlink.federation import NoOpFederationManager

from fedpm_server.deployment.access.registry import Registry, SiteEntry
from fedpm_server.link.mailbox import Mailbox
from fedpm_shared.deployment.routes import PROMISED_HEARTBEAT_SECONDS
from fedpm_shared.flower import Message


class _NoObjects(InMemoryObjectStore):
    @override
    def preregister(self, run_id: int, object_tree: ObjectTree) -> list[str]:
        return []

    @override
    def put(self, object_id: str, object_content: bytes) -> None:
        pass

    @override
    def get_object_tree(self, object_id: str) -> ObjectTree:
        return ObjectTree(object_id=object_id)


class SiteLinks(InMemoryLinkState):
    def __init__(self, registry: Registry) -> None:
        manager = NoOpFederationManager()
        super().__init__(manager, _NoObjects())
        self.factory = LinkStateFactory(FLWR_IN_MEMORY_DB_NAME, manager, ObjectStoreFactory())
        self.factory.state_instance = self
        self.changed = threading.Event()
        """Set when a reply arrives, and when a site comes or goes."""
        self.mailbox = Mailbox()
        self._identities: dict[int, bytes] = {}
        self._registry = registry
        self._polls: dict[asyncio.Event, tuple[int, asyncio.AbstractEventLoop]] = {}
        self._with_news: set[int] = set()
        self._is_closing = False
        self.run_id = self._start_run()

    def admit(self, site: SiteEntry, public_key: bytes) -> None:
        """Make an enrolled site known to Flower, by its key as Flower spells it."""
        with self.lock:
            if site.identity not in self._identities.values():
                node = self.create_node(
                    NOOP_FLWR_AID, NOOP_ACCOUNT_NAME, public_key, 0, name=site.name
                )
                self.nodes[node].online_until = 0
                self._identities[node] = site.identity

    def drop_revoked(self) -> None:
        """Another process revokes sites, so the registry has to be asked."""
        with self.lock:
            known = dict(self._identities)
        sites = self._registry.sites().values()
        enrolled = {site.identity for site in sites if site.state == "enrolled"}
        with self.lock:
            for node, identity in known.items():
                if identity not in enrolled and node in self._identities:
                    del self._identities[node]
                    self.delete_node(NOOP_FLWR_AID, node)
                    self._wake(node)

    def connected(self) -> dict[int, str]:
        self.drop_revoked()
        return {node: self.nodes[node].name for node in self.get_nodes(self.run_id)}

    def node_of(self, site: SiteEntry) -> int | None:
        with self.lock:
            return next((n for n, key in self._identities.items() if key == site.identity), None)

    def is_connected(self, site: SiteEntry) -> bool:
        return self.node_of(site) in self.get_nodes(self.run_id)

    def hear(self, site: SiteEntry, *, is_able: bool) -> None:
        """A heartbeat. A site that is not able to answer counts as gone."""
        if (node := self.node_of(site)) is None:
            return
        if is_able:
            self.acknowledge_node_heartbeat(node, PROMISED_HEARTBEAT_SECONDS)
        else:
            self.deactivate_node(node)

    def announce_ending(self, names: Iterable[str]) -> None:
        """End these sites' polls, upon which they ask which jobs are over."""
        with self.lock:
            for node in self._identities:
                if self.nodes[node].name in names:
                    self._with_news.add(node)
                    self._wake(node)

    def release_polls(self) -> None:
        with self.lock:
            self._is_closing = True
            for node in self.nodes:
                self._wake(node)

    async def hold_poll(self, node: int, seconds: float) -> None:
        """Return once there is something for this node."""
        woken = asyncio.Event()
        with self.lock:
            if self.mailbox.owed_by(node) or node in self._with_news or self._is_closing:
                return
            self._polls[woken] = node, asyncio.get_running_loop()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), seconds)
        finally:
            with self.lock:
                del self._polls[woken]

    @override
    def activate_node(self, node_id: int, heartbeat_interval: float) -> bool:
        """A restarted site is let in at once, although it still seems to be online."""
        activated = self.acknowledge_node_heartbeat(node_id, heartbeat_interval)
        self.changed.set()
        return activated

    @override
    def deactivate_node(self, node_id: int) -> bool:
        super().deactivate_node(node_id)
        self.changed.set()
        return True

    @override
    def store_messages(self, messages: Sequence[Message]) -> list[bool]:
        with self.lock:
            for request in messages:
                self.mailbox.post(request)
                self._wake(request.metadata.dst_node_id)
        return [True] * len(messages)

    @override
    def get_messages(
        self, *, dst_node_id: int, limit: int | None = None, **_: object
    ) -> list[Message]:
        """A site polls only when it is idle, so it has lost any request that it still owes."""
        with self.lock:
            if not (owed := self.mailbox.owed_by(dst_node_id)):
                self._with_news.discard(dst_node_id)
            return owed[:limit]

    def collect_replies(self, requests: Iterable[str]) -> list[Message]:
        with self.lock:
            return self.mailbox.collect(requests, self.get_nodes(self.run_id))

    def withdraw(self, requests: Iterable[str] | None = None) -> None:
        """These, or all."""
        with self.lock:
            self.mailbox.withdraw(self.mailbox.requests if requests is None else requests)

    @override
    def start_session(self, run_id: int) -> str:
        """No objects follow a message."""
        return ""

    @override
    def store_message_and_object_tree(
        self, message: Message, object_tree: ObjectTree, session_id: str
    ) -> tuple[bool, list[str]]:
        with self.lock:
            is_kept = self.mailbox.accept(message)
        self.changed.set()
        return is_kept, []

    def _wake(self, node: int) -> None:
        for woken, (polling, loop) in self._polls.items():
            if polling == node:
                loop.call_soon_threadsafe(woken.set)

    def _start_run(self) -> int:
        """One run serves all jobs, since Flower never forgets a run."""
        run = self.create_run(
            None, None, None, {}, NOOP_FEDERATION_ID, None, NOOP_FLWR_AID, TaskType.SERVER_APP
        )
        task = self.run_ids[run].run.primary_task_id or 0
        self.claim_task(task)
        self.activate_task(task)
        # The lease guards against a ServerApp in another process that dies. Ours runs here.
        del self.task_token_store[task]
        return run
