"""A Flower Grid inside one process. Every message is serialized, as it would be on a network."""

import uuid
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import suppress

from fedpm_shared.cores import available_cores
from fedpm_shared.flower import ClientApp, Context, Grid, Message, RecordDict

# isort: split
# Only now that its telemetry is off:
from flwr.common.serde import message_from_proto, message_to_proto
from flwr.proto.message_pb2 import Message as WireMessage
from flwr.proto.node_pb2 import NodeInfo
from flwr.supercore.run import Run
from flwr.supercore.task_identity import TaskIdentity

_RUN = 1


class LocalGrid(Grid):
    def __init__(self, apps: Mapping[str, ClientApp]) -> None:
        TaskIdentity.task_id = TaskIdentity.run_id = TaskIdentity.node_id = _RUN
        self._run = Run.create_empty(_RUN)
        self._nodes = dict(enumerate(apps.items(), start=_RUN + 1))
        # With a thread for each core, the last of three sites would leave one of two cores idle.
        self._pool = ThreadPoolExecutor(2 * available_cores(), thread_name_prefix="site")
        self._replies: dict[str, Future[Message]] = {}

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def set_run(self, run: Run) -> None:
        self._run = run

    @property
    def run(self) -> Run:
        return self._run

    def create_message(
        self,
        content: RecordDict,
        message_type: str,
        dst_node_id: int,
        group_id: str,
        ttl: float | None = None,
    ) -> Message:
        return Message(content, dst_node_id, message_type, group_id=group_id, ttl=ttl)

    def get_node_ids(self) -> Iterable[int]:
        return list(self._nodes)

    def get_nodes(self) -> Iterable[NodeInfo]:
        return [NodeInfo(node_id=node, name=name) for node, (name, _) in self._nodes.items()]

    def push_messages(self, messages: Iterable[Message]) -> Iterable[str]:
        pushed = {str(uuid.uuid4()): self._pool.submit(self._visit, one) for one in messages}
        self._replies |= pushed
        return list(pushed)

    def pull_messages(
        self, reply_to_message_ids: Iterable[str] | None = None, **_: object
    ) -> Iterable[Message]:
        asked = reply_to_message_ids or ()
        done = [key for key in asked if key in self._replies and self._replies[key].done()]
        return [self._replies.pop(key).result() for key in done]

    def send_and_receive(
        self, messages: Iterable[Message], *, timeout: float | None = None
    ) -> Iterator[Message]:
        """Yields each reply as it comes."""
        futures = [self._replies.pop(key) for key in self.push_messages(messages)]
        with suppress(TimeoutError):
            for future in as_completed(futures, timeout):
                yield future.result()

    def _visit(self, message: Message) -> Message:
        node = message.metadata.dst_node_id
        _, app = self._nodes[node]
        return _through_wire(app(_through_wire(message), Context(_RUN, node, {}, RecordDict(), {})))


def _through_wire(message: Message) -> Message:
    return message_from_proto(WireMessage.FromString(message_to_proto(message).SerializeToString()))
