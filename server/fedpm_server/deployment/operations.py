"""All that people do with a running coordinator, whichever way they reach it."""

from collections.abc import Callable, Iterator

from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.history import History
from fedpm_server.deployment.queue import JobQueue, Status, with_fresh_seed
from fedpm_server.deployment.registry import Registry, SiteEntry
from fedpm_server.federation.attendance import Attendance
from fedpm_server.link.state import SiteLinks
from fedpm_shared.errors import InputError
from fedpm_shared.settings.job import JobSettings, Membership

_FOLLOW_SECONDS = 0.25


class Operations:
    def __init__(self, folder: ServerFolder) -> None:
        database = folder.database()
        self.registry, self.history = Registry(database), History(database)
        self.links = SiteLinks(self.registry)
        self.queue = JobQueue(self.history, folder.journals(), self.links)

    def connected_sites(self) -> list[str]:
        return sorted(self.links.connected().values())

    def jobs(self) -> list[Status]:
        return [self.queue.status(entry.id) for entry in self.history.jobs()]

    def submit(self, settings: JobSettings, membership: Membership, out: str) -> Status:
        sites = self._sites_to_ask(membership)
        membership = membership.model_copy(update={"sites": tuple(site.name for site in sites)})
        with self.queue.changed:
            job = self.history.add(with_fresh_seed(settings), membership, sites, out)
            self.queue.changed.notify_all()
            return self.queue.status(job)

    def follow(self, job: str, is_wanted: Callable[[], bool]) -> Iterator[Status]:
        """The job's status now and at each change, until it ends."""
        last = None
        while is_wanted() and (last is None or last[0].is_open):
            with self.queue.changed:
                if self.queue.status(job) == last:
                    self.queue.changed.wait(_FOLLOW_SECONDS)
                latest = self.queue.status(job)
            if latest != last:
                yield (last := latest)

    def cancel(self, job: str) -> Status:
        with self.queue.changed:
            if (entry := self.history.get(job)).is_final:
                raise InputError(f"{job} is already {entry.state}.")
            self.history.move(job, "cancelled")
            self.queue.stop(job)
            self.queue.changed.notify_all()
            return self.queue.status(job)

    def resume(self, job: str) -> Status:
        with self.queue.changed:
            if (state := self.history.get(job).state) != "failed":
                raise InputError(
                    f"Only a failed job can be resumed. The state of {job} is {state}."
                )
            journal = self.queue.journals.within(job)
            if attendance := Attendance.stored(journal):
                attendance.readmit()
                attendance.save(journal)
            self.history.move(job, "queued")
            self.queue.changed.notify_all()
            return self.queue.status(job)

    def result(self, job: str) -> dict[str, bytes]:
        if (state := self.history.get(job).state) != "finished":
            raise InputError(
                f"{job} has no result. Its state is {state}. `fedpm job watch` follows a job to "
                "its end."
            )
        return self.history.files(job)

    def _sites_to_ask(self, membership: Membership) -> list[SiteEntry]:
        known = self.registry.sites()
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
