"""Flower's Strategy, run on a Federation: with deadlines, checks, masked sums and checkpoints."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress

from google.protobuf.any_pb2 import Any
from google.protobuf.message import Message as Proto

from fedpm_server.federation.federation import Federation, Total, VoidSumError
from fedpm_server.federation.summing import SampleLostError
from fedpm_shared.flower import (
    Array,
    ArrayRecord,
    ConfigRecord,
    Grid,
    Message,
    MessageType,
    MetricRecord,
    RecordDict,
    Result,
    Strategy,
)
from fedpm_shared.wire.envelope import unwrap, wrap
from fedpm_shared.wire.federation_pb2 import Part, Request, Sum
from fedpm_shared.wire.packing import pack, unpack


class JobStrategy(Strategy):
    """`configure_*` return `self.pose(question)`. `aggregate_*` read their replies with
    `self.answers` or, where the question was summed, with `self.total`.

    Flower's node ids change when the server restarts, so here a node id is a site's place in
    the list of those that joined.
    """

    def __init__(self, federation: Federation) -> None:
        self.federation = federation
        self._sites = list(federation.introductions)

    def start(
        self,
        grid: Grid,
        initial_arrays: ArrayRecord,
        num_rounds: int = 3,
        timeout: float = 3600,
        train_config: ConfigRecord | None = None,
        evaluate_config: ConfigRecord | None = None,
        evaluate_fn: Callable[[int, ArrayRecord], MetricRecord | None] | None = None,
    ) -> Result:
        """Flower's loop, but it resumes, can stop early and takes its deadlines from the job."""
        first, arrays = self.resume(initial_arrays)
        for number in range(first, num_rounds + 1):
            if self.is_finished():
                break
            try:
                replies = self._train(number, arrays, train_config or ConfigRecord(), grid)
                trained, _ = self.aggregate_train(number, replies)
                arrays = arrays if trained is None else trained
                config = evaluate_config or ConfigRecord()
                asked = self.configure_evaluate(number, arrays, config, grid)
                self.aggregate_evaluate(number, self._exchange(f"{number}/evaluate", asked))
            except VoidSumError as error:
                self.void(number, error)
            self.end_round(number, arrays)
        return Result(arrays=arrays)

    def resume(self, initial: ArrayRecord) -> tuple[int, ArrayRecord]:
        """The first round to run, and the model that it starts from."""
        return 1, initial

    def check(self, site: str, answer: Any) -> None:
        """Raise ValueError for a bad answer to a question that is not summed."""
        raise ValueError("no answer was expected")

    def void(self, number: int, error: VoidSumError) -> None:
        """A sum of this round was corrupt. Return to go on with the next."""
        raise error

    def end_round(self, number: int, arrays: ArrayRecord) -> None:
        """The place for a checkpoint."""

    def is_finished(self) -> bool:
        return False

    def summary(self) -> None:
        """Progress goes to the job's watcher, not to Flower's log."""

    def pose(
        self, question: Proto, *, summed: Sequence[Part] = (), sites: Collection[str] | None = None
    ) -> list[Message]:
        """One question for these sites, or for all. With a layout, the answers are `summed`."""
        request = Request(question=pack(question), sum=Sum(layout=summed) if summed else None)
        content = wrap(request.SerializeToString())
        return [
            Message(content, self._sites.index(site), MessageType.QUERY)
            for site in (self.federation.members if sites is None else sites)
        ]

    def answers[Kind: Proto](self, replies: Iterable[Message], kind: type[Kind]) -> dict[str, Kind]:
        return {
            self._sites[reply.metadata.src_node_id]: unpack(kind, Any.FromString(unwrap(reply)))
            for reply in replies
        }

    def total(self, replies: Iterable[Message]) -> Total:
        """A sum comes as a single reply."""
        (reply,) = replies
        parts = reply.content.array_records["parts"]
        return Total(parts.to_numpy_ndarrays(), list(reply.content.config_records["sites"]))

    def _train(
        self, number: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> list[Message]:
        """A sample prefers connected sites, so drawing it again replaces those that were lost."""
        while True:
            asked = self.configure_train(number, arrays, config, grid)
            with suppress(SampleLostError):
                return self._exchange(f"{number}/train", asked)

    def _exchange(self, step: str, messages: Iterable[Message]) -> list[Message]:
        asked = {self._sites[message.metadata.dst_node_id]: message for message in messages}
        if not asked:
            return []
        first = next(iter(asked.values()))
        request = Request.FromString(unwrap(first))
        if not request.HasField("sum"):
            answers = self.federation.ask(step, request.question, self.check, asked)
            return [
                Message(wrap(answer.SerializeToString()), reply_to=self._to(site))
                for site, answer in answers.items()
            ]
        total = self.federation.sum(step, request.question, request.sum.layout, asked)
        parts = ArrayRecord({str(index): Array(part) for index, part in enumerate(total.parts)})
        sites = ConfigRecord(dict.fromkeys(total.sites, True))
        return [Message(RecordDict({"parts": parts, "sites": sites}), reply_to=first)]

    def _to(self, site: str) -> Message:
        # A journaled answer may come from a site that has left since, and was not asked again.
        return Message(RecordDict(), self._sites.index(site), MessageType.QUERY)
