"""Jobs that wait for someone at the site to say yes."""

from dataclasses import dataclass

from fedpm_shared.deployment.routes import MAX_OPEN_JOBS
from fedpm_shared.errors import InputError
from fedpm_shared.kinds import settings_from_json
from fedpm_shared.settings.job import DEFAULT_LOG, JobSettings
from fedpm_shared.store import Store
from fedpm_shared.wire.federation_pb2 import Request
from fedpm_shared.wire.rules import RefusalError, Rule

_APPROVED, _DECLINED = b"approved", b"declined"


@dataclass(frozen=True)
class Waiting:
    settings: JobSettings
    log: str
    submitter: str
    """Who asked for it, as the coordinator says."""


class Approvals:
    def __init__(self, site_store: Store) -> None:
        self._waiting = site_store.within("waiting")
        self._origins = site_store.within("origins")
        self._decisions = site_store.within("decisions")

    def require(self, request: Request) -> None:
        """Raise RefusalError unless the job is approved. A new job starts to wait."""
        decision = self._decisions.get(job := request.job)
        if decision is None:
            if self._waiting.get(job) is None:
                if len(self.undecided()) >= MAX_OPEN_JOBS:
                    raise RefusalError(Rule.LIMITS)
                origin = Request(log=request.log, submitter=request.submitter)
                self._origins.put(job, origin.SerializeToString())
                self._waiting.put(job, request.settings.encode())
            raise RefusalError(Rule.AWAITING_APPROVAL)
        if decision != _APPROVED:
            raise RefusalError(Rule.DECLINED)

    def undecided(self) -> set[str]:
        return self._waiting.parts()

    def waiting(self) -> dict[str, Waiting]:
        """The jobs that wait, oldest first."""
        jobs = {}
        for job, settings in self._waiting.items():
            origin = Request.FromString(self._origins.get(job) or b"")
            named = origin.log or DEFAULT_LOG, origin.submitter or "an unnamed operator"
            jobs[job] = Waiting(settings_from_json(settings), *named)
        return jobs

    def only_one(self) -> str | None:
        """The job that waits, if any. Raises InputError for several, which must be told apart."""
        jobs = self.waiting()
        if len(jobs) > 1:
            listed = ", ".join(f"{job} (from {one.submitter})" for job, one in jobs.items())
            raise InputError(f"Several jobs are waiting, so name one: {listed}.")
        return next(iter(jobs), None)

    def decide(self, job: str, *, approve: bool) -> Waiting:
        if (decided := self.waiting().get(job)) is None:
            raise InputError(f"No job {job!r} is waiting here.")
        self._decisions.put(job, _APPROVED if approve else _DECLINED)
        self.withdraw(job)
        return decided

    def withdraw(self, job: str) -> None:
        self._waiting.delete(job)
        self._origins.delete(job)
