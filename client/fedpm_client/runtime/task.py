"""What a kind of job implements at a site, and what it is given to work with."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, ClassVar

from google.protobuf.any_pb2 import Any as Packed
from google.protobuf.message import Message as Proto

from fedpm_client.logs.log import EventLog
from fedpm_client.privacy.outgoing import Disclosure, Summand
from fedpm_client.privacy.policy import Policy
from fedpm_client.privacy.sampling import Sample, Sampler, Support
from fedpm_shared.kinds import kind_named
from fedpm_shared.results.outcome import Outcome
from fedpm_shared.settings.job import JobSettings
from fedpm_shared.store import Store
from fedpm_shared.wire.packing import decode, unpack
from fedpm_shared.wire.rules import RefusalError, Rule


@dataclass(frozen=True)
class SiteJob[Settings: JobSettings]:
    site: str
    settings: Settings
    min_cases: int
    """The stricter of the policy's and the job's."""
    own_log: EventLog
    """Every case, for what stays at the site. What leaves is taken from a `sample`."""
    sampler: Sampler
    policy: Policy
    store: Store
    """This job's own entries. They outlive a restart. Those within "scratch" go when it ends."""

    @property
    def seed(self) -> int:
        """For the site's own randomness."""
        return self.sampler.seed(self.settings.seed)

    def sample(
        self, figures: str, vocabulary: Sequence[str] = (), of: EventLog | None = None
    ) -> Sample:
        """The cases behind one set of `figures`, drawn from all or from those `of` a part."""
        return self.sampler.draw(self.own_log if of is None else of, [figures, vocabulary])

    @cached_property
    def introduced(self) -> Sample:
        return self.sample("introduction")

    @property
    def stated_cases(self) -> int:
        """The number of cases that the coordinator is told."""
        return self.introduced.rounded(self.introduced.log.cases)

    def once[Kind: Proto](self, kind: type[Kind], make: Callable[[], Disclosure]) -> Disclosure:
        """The one message of this kind that the job gets, however often it asks. Two different
        sets of counts could be subtracted."""
        key = f"once/{kind.DESCRIPTOR.name}"
        if (stored := self.store.get(key)) is None:
            made = make()
            header = json.dumps([made.support, made.held_back]).encode()
            stored = header + b"\n" + made.message.SerializeToString(deterministic=True)
            self.store.put(key, stored)
        header, _, data = stored.partition(b"\n")
        support, held_back = json.loads(header)
        return Disclosure(decode(kind, data), support and Support(*support), held_back)

    def keep_own_scores(self, scores: dict[str, float]) -> None:
        """Note exact scores for the site's copy of the result. They never leave."""
        self.store.put("own_scores", json.dumps(scores).encode())


@dataclass(frozen=True)
class Turn:
    """One question to a site."""

    question: Packed
    vocabulary: tuple[str, ...]
    members: int
    """How many sites joined the job."""
    cohort: int
    """How many sites this answer is summed over, at most. 1 if it is not summed."""
    allows_spread: bool
    """Whether the policy finds that enough to hide the site's own score in a spread."""

    def read[Question: Proto](self, kind: type[Question]) -> Question:
        try:
            return unpack(kind, self.question)
        except ValueError:
            raise RefusalError(Rule.PROTOCOL) from None


class Task[Settings: JobSettings = JobSettings](ABC):
    """A site's part in one job. It is built on the first request and again after a restart, and
    any question may come twice."""

    previewed: ClassVar[tuple[Proto, ...]] = ()
    """The questions whose answers `fedpm client preview` shows."""

    def __init__(self, job: SiteJob[Settings]) -> None:
        self._job = job

    def named_cases(self) -> Sample:
        """The cases that the vocabulary may rest on."""
        return self._job.introduced

    @classmethod
    def add_own_part(cls, outcome: Outcome[Any], site: str, store: Store) -> Outcome[Any]:
        """The ended job's outcome, with what this site kept at home in the job's store. That is
        the site's own copy or, in a simulation, the one result that every site adds to."""
        if outcome.result.copy_for is None:
            return outcome
        scores = json.loads(store.get("own_scores") or b"{}")
        return replace(outcome, result=outcome.result.model_copy(update={"own_scores": scores}))

    @abstractmethod
    def answer(self, turn: Turn) -> Disclosure | Summand:
        """Raise RefusalError to refuse. The text of any other exception stays at the site."""


def task_class(settings: JobSettings) -> type[Task]:
    found: type[Task] = resolve_name(kind_named(settings.kind).task)
    return found


def start_task(job: SiteJob[JobSettings]) -> Task:
    return task_class(job.settings)(job)
