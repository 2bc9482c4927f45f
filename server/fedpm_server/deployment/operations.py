"""All that people do with a running coordinator, whichever way they reach it."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import override

from fedpm_server.deployment.access.registry import SiteEntry
from fedpm_server.deployment.access.roles import ForbiddenError, Role
from fedpm_server.deployment.administration import Administration, SiteStatus
from fedpm_server.deployment.coordinator import Coordinator
from fedpm_server.deployment.history import OPEN, STATES, JobEntry, State
from fedpm_server.deployment.queue import Status, with_fresh_seed
from fedpm_shared.deployment.routes import MAX_OPEN_JOBS
from fedpm_shared.errors import InputError
from fedpm_shared.settings.job import JobSettings, Membership

_FOLLOW_SECONDS = 0.25


class Operations(Administration):
    def __init__(self, coordinator: Coordinator, token_hash: bytes) -> None:
        """Raises UnknownCallerError unless the token is valid. Any role may look."""
        super().__init__(coordinator.records, coordinator.records.tokens.holder(token_hash))
        self._coordinator = coordinator
        self._history, self._queue = coordinator.records.history, coordinator.queue

    def connected_sites(self) -> list[str]:
        return sorted(self._coordinator.links.connected().values())

    def sign_in_link(self) -> str:
        if not (console := self._coordinator.console_url):
            raise InputError("The console is not running. The coordinator's output says why.")
        return f"{console}/sign-in?code={self._coordinator.sign_ins.issue(self.caller.token_hash)}"

    def jobs(
        self, states: Collection[State] = STATES, *, latest: int = -1, skip: int = 0
    ) -> list[Status]:
        """Oldest first: all, or the `latest` that come before the last `skip`."""
        return [self._queue.status(entry) for entry in self._history.jobs(states, latest, skip)]

    def job(self, job: str) -> Status:
        with self._queue.changed:
            return self._queue.status(self._history.get(job))

    def job_counts(self) -> dict[State, int]:
        return self._history.counts()

    def follow(self, job: str, is_wanted: Callable[[], bool]) -> Iterator[Status]:
        """The job's status now and at each change, until it ends or the token is revoked."""
        last = None
        while is_wanted() and (last is None or last[0].is_open):
            self._records.tokens.holder(self.caller.token_hash)
            with self._queue.changed:
                if self.job(job) == last:
                    self._queue.changed.wait(_FOLLOW_SECONDS)
                latest = self.job(job)
            if latest != last:
                yield (last := latest)

    def result(self, job: str) -> dict[str, bytes]:
        if (state := self._history.get(job).state) != "finished":
            raise InputError(
                f"{job} has no result. Its state is {state}. `fedpm job watch` follows a job to "
                "its end."
            )
        return self._history.files(job)

    def submit(self, settings: JobSettings, membership: Membership, out: str = "") -> Status:
        self.caller.require(Role.ANALYST)
        sites = self._sites_to_ask(membership)
        membership = membership.model_copy(update={"sites": tuple(site.name for site in sites)})
        with self._queue.changed:
            if sum(self.job_counts()[state] for state in OPEN) >= MAX_OPEN_JOBS:
                raise InputError(f"The queue holds {MAX_OPEN_JOBS} jobs. Wait, or cancel some.")
            settings = with_fresh_seed(settings)
            job = self._history.add(settings, membership, sites, out, self.caller.name)
            self._note(f"submitted {job}")
            self._queue.changed.notify_all()
            return self.job(job)

    def cancel(self, job: str) -> Status:
        with self._queue.changed:
            if (entry := self._own(job)).is_final:
                raise InputError(f"{job} is already {entry.state}.")
            self._history.move(job, "cancelled")
            self._note(f"cancelled {job}")
            status = self.job(job)
            self._queue.stop(job)
            return status

    def resume(self, job: str) -> Status:
        with self._queue.changed:
            if (entry := self._own(job)).state != "failed":
                fault = f"Only a failed job can be resumed. The state of {job} is {entry.state}."
                raise InputError(f"{fault} {entry.error}".strip())
            self._queue.put_back(job)
            self._note(f"resumed {job}")
            return self.job(job)

    @override
    def _site_status(self, site: SiteEntry) -> SiteStatus:
        status, presence = super()._site_status(site), self._coordinator.presence
        if site.state != "enrolled":
            return status
        return replace(
            status,
            state="connected" if presence.is_connected(site) else site.state,
            last_seen=presence.last_seen(site),
            trouble=presence.trouble(site),
        )

    def _own(self, job: str) -> JobEntry:
        self.caller.require(Role.ANALYST)
        entry = self._history.get(job)
        if not self.caller.may_steer(entry.submitter):
            raise ForbiddenError(f"Only {entry.submitter} or an administrator may change {job}.")
        return entry

    def _sites_to_ask(self, membership: Membership) -> list[SiteEntry]:
        known = self._records.registry.sites()
        enrolled = [name for name, site in known.items() if site.state == "enrolled"]
        names = sorted(set(membership.sites or enrolled))
        if not names:
            raise InputError("No site is enrolled yet. Start with `fedpm server invite`.")
        for name in names:
            if name not in known or known[name].state not in ("enrolled", "invited"):
                others = ", ".join(enrolled) or "none"
                raise InputError(f"--sites: {name!r} is not enrolled. These are: {others}.")
        if (membership.min_sites or 0) > len(names):
            raise InputError(f"--min-sites is more than the {len(names)} that the job asks.")
        return [known[name] for name in names]
