"""What a kind of job implements at a site, and what it is given to work with."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import ClassVar

from google.protobuf.any_pb2 import Any
from google.protobuf.message import Message as Proto

from fedpm_client.logs.log import EventLog
from fedpm_client.privacy.outgoing import Disclosure, Summand
from fedpm_shared.kinds import kind_named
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
    log: EventLog
    store: Store
    """This job's own entries. They outlive a restart. Those within "scratch" go when it ends."""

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
        return Disclosure(decode(kind, data), *json.loads(header))

    def keep_own_scores(self, scores: dict[str, float]) -> None:
        """Note exact scores for the site's copy of the result. They never leave."""
        self.store.put("own_scores", json.dumps(scores).encode())


@dataclass(frozen=True)
class Turn:
    """One question to a site."""

    question: Any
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

    previewed: ClassVar[Proto | None] = None
    """The question whose answer `fedpm client preview` shows."""

    def __init__(self, job: SiteJob[Settings]) -> None:
        self._job = job

    def named_cases(self) -> EventLog:
        """The cases that the vocabulary may rest on."""
        return self._job.log

    @abstractmethod
    def answer(self, turn: Turn) -> Disclosure | Summand:
        """Raise RefusalError to refuse. The text of any other exception stays at the site."""


def task_class(settings: JobSettings) -> type[Task]:
    found: type[Task] = resolve_name(kind_named(settings.kind).task)
    return found


def start_task(job: SiteJob[JobSettings]) -> Task:
    return task_class(job.settings)(job)
