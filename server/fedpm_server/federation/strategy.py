"""Flower's Strategy, run on a Federation: with deadlines, checks, masked sums and checkpoints."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from typing import Any, override

from google.protobuf.message import Message as Proto

from fedpm_server.federation.federation import Federation, VoidSumError
from fedpm_server.federation.site_requests import Reader
from fedpm_server.federation.summing import SampleLostError
from fedpm_shared.flower import (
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
from fedpm_shared.masking.totals import Totals


class Question(Message):
    """A strategy's one message to the sites. It comes back with its answer: their sum if
    `expected` is the zero of one, and otherwise what that reader makes of each site's."""

    answer: Any

    def __init__(
        self, body: Proto, expected: Totals | Reader[object], sites: Collection[str] | None = None
    ) -> None:
        super().__init__(RecordDict(), 0, MessageType.QUERY)
        self._body, self._expected, self._sites = body, expected, sites

    def put(self, federation: Federation, step: str) -> None:
        if isinstance(self._expected, Totals):
            self.answer = federation.sum(step, self._body, self._expected, self._sites)
        else:
            self.answer = federation.ask(step, self._body, self._expected, self._sites)


def answer_in(replies: Iterable[Message]) -> Any:
    (answer,) = (reply.answer for reply in replies if isinstance(reply, Question))
    return answer


class JobStrategy(Strategy):
    """`configure_*` return a Question, or none. `aggregate_*` find its answer with `answer_in`."""

    first_round = 1

    def __init__(self, federation: Federation) -> None:
        self.federation = federation

    @override
    def start(
        self,
        grid: Grid,
        initial_arrays: ArrayRecord,
        num_rounds: int = 3,
        timeout: float = 3600,
        train_config: ConfigRecord | None = None,
        evaluate_config: ConfigRecord | None = None,
        evaluate_fn: Callable[[int, ArrayRecord], MetricRecord | None] | None = None,
        should_stop: Callable[[int, Result], bool] | None = None,
    ) -> Result:
        """Flower's loop, but it resumes, can stop early and takes its deadlines from the job."""
        for number in range(self.first_round, num_rounds + 1):
            if self.is_finished():
                break
            given = number, initial_arrays, ConfigRecord(), grid
            try:
                self.aggregate_train(number, self._put("train", self.configure_train, *given))
                replies = self._put("evaluate", self.configure_evaluate, *given)
                self.aggregate_evaluate(number, replies)
            except VoidSumError as error:
                self.void(number, error)
            self.end_round(number)
        return Result()

    def void(self, number: int, error: VoidSumError) -> None:
        """A sum of this round was corrupt. Return to go on with the next."""
        raise error

    def end_round(self, number: int) -> None:
        """The place for a checkpoint."""

    def is_finished(self) -> bool:
        return False

    @override
    def summary(self) -> None:
        """Progress goes to the job's watcher, not to Flower's log."""

    def _put(
        self, phase: str, configure: Callable[..., Iterable[Message]], number: int, *given: object
    ) -> list[Question]:
        """A sample prefers connected sites, so drawing it again replaces those that were lost."""
        while True:
            questions = [one for one in configure(number, *given) if isinstance(one, Question)]
            with suppress(SampleLostError):
                for question in questions:
                    question.put(self.federation, f"{number}/{phase}")
                return questions
