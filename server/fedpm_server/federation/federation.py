"""The sites of one job, as its strategy sees them: ask each one, or ask for a sum."""

import random
from collections.abc import Callable, Collection
from dataclasses import dataclass

from google.protobuf.any_pb2 import Any
from google.protobuf.message import Message as Proto

from fedpm_server.federation.attendance import Traffic
from fedpm_server.federation.errands import Errands
from fedpm_server.federation.introductions import JOIN_STEP, gather_introductions
from fedpm_server.federation.quorum import gather
from fedpm_server.federation.site_requests import NOT_CONNECTED, Reader, SiteRequests
from fedpm_server.federation.summing import Summation
from fedpm_server.federation.vocabulary import shared_vocabulary
from fedpm_server.job import Job
from fedpm_shared.errors import JobError
from fedpm_shared.flower import Grid
from fedpm_shared.masking.ring import RingVector
from fedpm_shared.masking.totals import Totals
from fedpm_shared.progress import Progress
from fedpm_shared.store import Store
from fedpm_shared.wire.federation_pb2 import Agreement, Collected, Introduction, Member, Request
from fedpm_shared.wire.packing import pack, unpack


class VoidSumError(JobError):
    """A masked reply was corrupt. Nobody can tell whose, and the step cannot be asked again."""

    def __init__(self, reason: str = "its check word is wrong") -> None:
        super().__init__(f"A site sent a corrupt part of a sum: {reason}. Run the job again.")


@dataclass(frozen=True)
class Total[Figures: Totals]:
    figures: Figures
    sites: list[str]
    """The sites whose answers it adds up."""


class Federation:
    """Each step has a name, and its outcome is journaled. After a restart a finished step gives
    the same outcome again, and no site is asked twice."""

    def __init__(self, grid: Grid, job: Job) -> None:
        """Returns once the sites have joined and the vocabulary is agreed."""
        self.grid = grid
        self.job = job
        self._requests = SiteRequests(grid, job)
        self.attendance = self._requests.attendance
        joined = self._journaled(job.journal, JOIN_STEP, self._join)
        self.introductions = {
            site: unpack(Introduction, joined.answers[site]) for site in sorted(joined.answers)
        }
        self.vocabulary = job.settings.public_vocabulary() or shared_vocabulary(self.introductions)
        self._min_sites = {site: terms.min_sites for site, terms in self.introductions.items()}
        self._errands = Errands(self._requests, self._min_sites)
        self._requests.agreement = Agreement(
            vocabulary=self.vocabulary,
            members=[Member(name=s, identity=i.identity) for s, i in self.introductions.items()],
        )

    @property
    def members(self) -> list[str]:
        """The sites that are still in the job, by name."""
        return self.attendance.members

    def sample(self, share: float, round_number: int) -> list[str]:
        """This share of the members, and no fewer than the job and they need. It depends only on
        the seed, the round and their names, and prefers those that are connected."""
        connected = self._requests.connected()

        def priority(site: str) -> tuple[bool, float]:
            draw = random.Random(f"{self.job.settings.seed}/{round_number}/{site}").random()
            return site not in connected, draw

        minimums = (self._min_sites[site] for site in self.members)
        size = max(round(share * len(self.members)), self.job.min_sites, *minimums)
        return sorted(sorted(self.members, key=priority)[:size])

    def ask[Answer](
        self,
        step: str,
        question: Proto,
        read: Reader[Answer],
        sites: Collection[str] | None = None,
        *,
        optional: bool = False,
    ) -> dict[str, Answer]:
        """Each site's answer, in order of name. An answer for which `read` raises ValueError
        costs its site the step. An `optional` step goes on however few answer."""
        asked = self.members if sites is None else sites
        fresh: dict[str, Answer] = {}

        def check(site: str, answer: Any) -> Any:
            fresh[site] = read(site, answer)
            return answer

        def collect() -> Collected:
            request = Request(step=step, question=pack(question))
            needed = 0 if optional else self.job.min_sites
            answers = gather(self._requests, asked, request, check, needed)
            self._close(step, asked, answers)
            return Collected(answers=answers)

        answers = sorted(self._journaled(self._steps, step, collect).answers.items())
        return {site: fresh[site] if site in fresh else read(site, sent) for site, sent in answers}

    def first_done(
        self, step: str, question: Proto, sites: Collection[str], enough: int
    ) -> list[str]:
        """Leave a question with those of `sites` that are free, and wait for `enough` answers to it
        or to earlier ones. The other sites go on working."""
        request = Request(step=step, question=pack(question))
        return self._errands.first_done(request, sites, enough)

    def sum[Figures: Totals](
        self, step: str, question: Proto, zero: Figures, sites: Collection[str] | None = None
    ) -> Total[Figures]:
        """The sum of the sites' answers. Raises VoidSumError if it is corrupt."""
        asked, layout = self.members if sites is None else sites, zero.layout()
        summation = Summation(
            self._requests, step, pack(question), layout, asked, self.job.min_sites, self._min_sites
        )

        def collect() -> Collected:
            collected = summation.run(self._steps.within(step))
            self._close(step, asked, collected.survivors)
            return collected

        collected = self._journaled(self._steps, step, collect)
        total = RingVector(layout, collected.total)
        if not total.is_intact:
            raise VoidSumError
        if not (figures := zero.filled(total.parts)).is_possible():
            raise VoidSumError("its figures are out of range")
        return Total(figures, list(collected.survivors))

    def traffic(self, step: str) -> dict[str, Traffic]:
        """The bytes that each site sent and received in a step, key exchange included."""
        return self.attendance.traffic(step)

    def report(self, progress: Progress) -> None:
        self._requests.report(progress)

    def last_checkpoint(self) -> bytes | None:
        return self.job.journal.get("checkpoint")

    def checkpoint(self, state: bytes) -> None:
        """Keep all that the strategy needs of the steps so far, which are then forgotten."""
        self.job.journal.put("checkpoint", state)
        self._steps.clear()

    @property
    def _steps(self) -> Store:
        return self.job.journal.within("steps")

    def _join(self) -> Collected:
        introductions = gather_introductions(self._requests)
        return Collected(answers={site: pack(answer) for site, answer in introductions.items()})

    def _close(self, step: str, asked: Collection[str], present: Collection[str]) -> None:
        why = {site: self._requests.why.get(site, NOT_CONNECTED) for site in asked}
        self.attendance.close_step(step, asked, present, why)

    def _journaled(self, journal: Store, step: str, collect: Callable[[], Collected]) -> Collected:
        if (stored := journal.get(step)) is not None:
            return Collected.FromString(stored)
        collected = collect()
        self.attendance.save(self.job.journal)
        journal.put(step, collected.SerializeToString())
        return collected
