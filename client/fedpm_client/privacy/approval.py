"""Jobs that wait for someone at the site to say yes."""

from fedpm_shared.errors import InputError
from fedpm_shared.kinds import settings_from_json
from fedpm_shared.settings.job import JobSettings
from fedpm_shared.store import Store
from fedpm_shared.wire.rules import RefusalError, Rule

_APPROVED, _DECLINED = b"approved", b"declined"


class Approvals:
    def __init__(self, site_store: Store) -> None:
        self._waiting = site_store.within("waiting")
        self._decisions = site_store.within("decisions")

    def require(self, job: str, settings: JobSettings) -> None:
        """Raise RefusalError unless the job is approved. A new job starts to wait."""
        decision = self._decisions.get(job)
        if decision is None:
            if self._waiting.get(job) is None:
                # A coordinator runs one job at a time, so any earlier one has been given up.
                self._waiting.clear()
                self._waiting.put(job, settings.model_dump_json().encode())
            raise RefusalError(Rule.AWAITING_APPROVAL)
        if decision != _APPROVED:
            raise RefusalError(Rule.DECLINED)

    def waiting(self) -> dict[str, JobSettings]:
        """The job that waits, if there is one."""
        return {job: settings_from_json(settings) for job, settings in self._waiting.items()}

    def decide(self, job: str, *, approve: bool) -> None:
        if self._waiting.get(job) is None:
            raise InputError(f"No job {job!r} is waiting here.")
        self._decisions.put(job, _APPROVED if approve else _DECLINED)
        self.withdraw(job)

    def withdraw(self, job: str) -> None:
        self._waiting.delete(job)
