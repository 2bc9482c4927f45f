"""Jobs run one at a time. Operators submit, watch and cancel them from other threads."""

import logging
import secrets
import threading
from collections.abc import Callable, Iterator
from typing import NoReturn

from fedpm_server.app import run_job
from fedpm_server.deployment.history import History, JobEntry
from fedpm_server.deployment.registry import Registry, SiteEntry
from fedpm_server.federation.attendance import Attendance
from fedpm_server.job import Job
from fedpm_server.link.grid import JobCancelledError, LinkGrid
from fedpm_server.link.state import SiteLinks
from fedpm_shared.errors import FedpmError, InputError, TooFewSitesError
from fedpm_shared.progress import Progress
from fedpm_shared.settings.job import Membership
from fedpm_shared.settings.kinds import AnySettings, settings_from_json
from fedpm_shared.store import Store

logger = logging.getLogger("fedpm")

# Long enough for every running site to find a restarted coordinator.
_RECONNECTION_SECONDS = 30
_FOLLOW_SECONDS = 0.25


def with_fresh_seed(settings: AnySettings) -> AnySettings:
    """A deployed job draws its seed, unless one was given."""
    if "seed" in settings.model_fields_set:
        return settings
    return settings.model_copy(update={"seed": secrets.randbits(32)})


class JobQueue:
    def __init__(
        self, history: History, registry: Registry, journals: Store, links: SiteLinks
    ) -> None:
        self._history = history
        self._registry = registry
        self._journals = journals
        self._links = links
        self._changed = threading.Condition()
        self._running: tuple[str, LinkGrid] | None = None
        self._progress: Progress | None = None

    def submit(self, settings: AnySettings, membership: Membership, out: str) -> str:
        sites = self._sites_to_ask(membership)
        membership = membership.model_copy(update={"sites": tuple(site.name for site in sites)})
        with self._changed:
            job = self._history.add(with_fresh_seed(settings), membership, sites, out)
            self._changed.notify_all()
        return job

    def status(self, job: str) -> tuple[JobEntry, Progress | None]:
        with self._changed:
            entry = self._history.get(job)
            return entry, self._progress if entry.state == "running" else None

    def follow(
        self, job: str, is_wanted: Callable[[], bool]
    ) -> Iterator[tuple[JobEntry, Progress | None]]:
        """The job's status now and at each change, until it ends."""
        last = None
        while is_wanted() and (last is None or last[0].is_open):
            with self._changed:
                if self.status(job) == last:
                    self._changed.wait(_FOLLOW_SECONDS)
                latest = self.status(job)
            if latest != last:
                yield (last := latest)

    def cancel(self, job: str) -> None:
        with self._changed:
            if (entry := self._history.get(job)).is_final:
                raise InputError(f"{job} is already {entry.state}.")
            self._history.move(job, "cancelled")
            if self._running is not None and self._running[0] == job:
                self._running[1].cancel()
            else:
                self._close(job)
            self._changed.notify_all()

    def resume(self, job: str) -> None:
        with self._changed:
            if (state := self._history.get(job).state) != "failed":
                raise InputError(
                    f"Only a failed job can be resumed. The state of {job} is {state}."
                )
            journal = self._journals.within(job)
            if attendance := Attendance.stored(journal):
                attendance.readmit()
                attendance.save(journal)
            self._history.move(job, "queued")
            self._changed.notify_all()

    def run(self) -> NoReturn:
        """Run jobs until the process is stopped. That may happen anywhere: the journal has every
        finished step, and the job goes on at the next start."""
        for past in self._history.jobs():
            self._drop_journal(past)
        while True:
            with self._changed:
                entry = self._changed.wait_for(self._history.next_to_run)
                assert entry is not None
                grid = LinkGrid(self._links)
                self._running, self._progress = (entry.id, grid), None
                self._history.move(entry.id, "running")
                self._changed.notify_all()
            self._run_to_its_end(entry, grid)
            with self._changed:
                self._running = None
                self._close(entry.id)

    def _run_to_its_end(self, entry: JobEntry, grid: LinkGrid) -> None:
        def report(progress: Progress) -> None:
            grid.raise_if_cancelled()
            with self._changed:
                last, self._progress = self._progress, progress
                # The sites' states change dozens of times a round, so followers fetch those.
                if last is None or (last.stage, last.round) != (progress.stage, progress.round):
                    self._changed.notify_all()

        membership, journal = entry.membership, self._journals.within(entry.id)
        logger.info("%s %s.", "Resuming" if entry.state == "running" else "Starting", entry.id)
        try:
            if entry.state == "running":
                report(Progress("Waiting for sites to reconnect"))
                grid.await_sites(membership.sites, min(membership.wait, _RECONNECTION_SECONDS))
            if not journal.items():
                self._history.ask_current_holders(entry.id)
            job = Job(entry.id, settings_from_json(entry.settings), membership, journal, report)
            files = run_job(grid, job).files()
            with self._changed:
                grid.raise_if_cancelled()
                self._history.keep_result(entry.id, files)
        except JobCancelledError:
            pass
        except TooFewSitesError as error:
            fix = (
                "Once the same sites can take part, run `fedpm job resume`; else submit a new job."
            )
            self._fail(entry.id, f"{error} {fix}")
        except FedpmError as error:
            self._fail(entry.id, str(error))
        except Exception as error:
            logger.exception("%s met an unexpected error.", entry.id)
            name = type(error).__name__
            self._fail(entry.id, f"The coordinator met an error ({name}). See its output.")

    def _fail(self, job: str, reason: str) -> None:
        with self._changed:
            if self._history.get(job).is_open:
                self._history.move(job, "failed", reason)

    def _close(self, job: str) -> None:
        entry = self._history.get(job)
        self._drop_journal(entry)
        logger.info("%s", f"{job}: {entry.state}. {entry.error}".strip())
        self._links.announce_ending(entry.membership.sites)
        self._changed.notify_all()

    def _drop_journal(self, entry: JobEntry) -> None:
        if entry.is_final:
            self._journals.within(entry.id).clear()

    def _sites_to_ask(self, membership: Membership) -> list[SiteEntry]:
        known = self._registry.sites()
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
