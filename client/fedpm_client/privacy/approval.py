"""Jobs that wait for someone at the site to say yes."""

from fedpm_shared.deployment.routes import MAX_OPEN_JOBS
from fedpm_shared.errors import InputError
from fedpm_shared.kinds import settings_from_json
from fedpm_shared.settings.job import JobSettings
from fedpm_shared.store import Store
from fedpm_shared.wire.rules import RefusalError, Rule

_APPROVED, _DECLINED = b"approved", b"declined"


class Approvals:
    def __init__(self, site_store: Store) -> None:
        self._waiting = site_store.within("waiting")
        self._submitters = site_store.within("submitters")
        self._decisions = site_store.within("decisions")

    def require(self, job: str, settings: JobSettings, submitter: str) -> None:
        """Raise RefusalError unless the job is approved. A new job starts to wait."""
        decision = self._decisions.get(job)
        if decision is None:
            if self._waiting.get(job) is None:
                if len(self.undecided()) >= MAX_OPEN_JOBS:
                    raise RefusalError(Rule.LIMITS)
                self._submitters.put(job, submitter.encode())
                self._waiting.put(job, settings.model_dump_json().encode())
            raise RefusalError(Rule.AWAITING_APPROVAL)
        if decision != _APPROVED:
            raise RefusalError(Rule.DECLINED)

    def undecided(self) -> set[str]:
        return self._waiting.parts()

    def waiting(self) -> dict[str, JobSettings]:
        """The jobs that wait, oldest first."""
        return {job: settings_from_json(settings) for job, settings in self._waiting.items()}

    def submitter(self, job: str) -> str:
        """Who asked for a waiting job, as the coordinator says."""
        return (self._submitters.get(job) or b"an unnamed operator").decode()

    def only_one(self) -> str | None:
        """The job that waits, if any. Raises InputError for several, which must be told apart."""
        jobs = list(self.waiting())
        if len(jobs) > 1:
            listed = ", ".join(f"{job} (from {self.submitter(job)})" for job in jobs)
            raise InputError(f"Several jobs are waiting, so name one: {listed}.")
        return jobs[0] if jobs else None

    def decide(self, job: str, *, approve: bool) -> None:
        if self._waiting.get(job) is None:
            raise InputError(f"No job {job!r} is waiting here.")
        self._decisions.put(job, _APPROVED if approve else _DECLINED)
        self.withdraw(job)

    def withdraw(self, job: str) -> None:
        self._waiting.delete(job)
        self._submitters.delete(job)
