"""Jobs run one at a time. Other threads hold `changed` while they alter one, and then notify it."""

import logging
import secrets
import threading
from typing import NoReturn

from fedpm_server.app import run_job
from fedpm_server.deployment.history import History, JobEntry
from fedpm_server.job import Job
from fedpm_server.link.grid import JobCancelledError, LinkGrid
from fedpm_server.link.state import SiteLinks
from fedpm_shared.errors import FedpmError, TooFewSitesError
from fedpm_shared.kinds import settings_from_json
from fedpm_shared.progress import Progress
from fedpm_shared.settings.job import JobSettings
from fedpm_shared.store import Store

logger = logging.getLogger("fedpm")

# Long enough for every running site to find a restarted coordinator.
_RECONNECTION_SECONDS = 30

Status = tuple[JobEntry, Progress | None]


def with_fresh_seed(settings: JobSettings) -> JobSettings:
    """A deployed job draws its seed, unless one was given."""
    if "seed" in settings.model_fields_set:
        return settings
    return settings.model_copy(update={"seed": secrets.randbits(32)})


class JobQueue:
    def __init__(self, history: History, journals: Store, links: SiteLinks) -> None:
        self._history = history
        self.journals = journals
        self._links = links
        self.changed = threading.Condition()
        self._running: tuple[str, LinkGrid] | None = None
        self._progress: Progress | None = None

    def status(self, job: str) -> Status:
        with self.changed:
            entry = self._history.get(job)
            return entry, self._progress if entry.state == "running" else None

    def stop(self, job: str) -> None:
        """Let go of a job that was cancelled."""
        if self._running is not None and self._running[0] == job:
            self._running[1].cancel()
        else:
            self._close(job)

    def run(self) -> NoReturn:
        """Run jobs until the process is stopped. That may happen anywhere: the journal has every
        finished step, and the job goes on at the next start."""
        for past in self._history.jobs():
            self._drop_journal(past)
        while True:
            with self.changed:
                entry = self.changed.wait_for(self._history.next_to_run)
                assert entry is not None
                grid = LinkGrid(self._links)
                self._running, self._progress = (entry.id, grid), None
                self._history.move(entry.id, "running")
                self.changed.notify_all()
            self._run_to_its_end(entry, grid)
            with self.changed:
                self._running = None
                self._close(entry.id)

    def _run_to_its_end(self, entry: JobEntry, grid: LinkGrid) -> None:
        def report(progress: Progress) -> None:
            grid.raise_if_cancelled()
            with self.changed:
                last, self._progress = self._progress, progress
                # The sites' states change dozens of times a round, so followers fetch those.
                if last is None or (last.stage, last.round) != (progress.stage, progress.round):
                    self.changed.notify_all()

        membership, journal = entry.membership, self.journals.within(entry.id)
        logger.info("%s %s.", "Resuming" if entry.state == "running" else "Starting", entry.id)
        try:
            if entry.state == "running":
                report(Progress("Waiting for sites to reconnect"))
                grid.await_sites(membership.sites, min(membership.wait, _RECONNECTION_SECONDS))
            if not journal.items():
                self._history.ask_current_holders(entry.id)
            job = Job(entry.id, settings_from_json(entry.settings), membership, journal, report)
            files = run_job(grid, job).files()
            with self.changed:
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
        with self.changed:
            if self._history.get(job).is_open:
                self._history.move(job, "failed", reason)

    def _close(self, job: str) -> None:
        entry = self._history.get(job)
        self._drop_journal(entry)
        logger.info("%s", f"{job}: {entry.state}. {entry.error}".strip())
        self._links.announce_ending(entry.membership.sites)
        self.changed.notify_all()

    def _drop_journal(self, entry: JobEntry) -> None:
        if entry.is_final:
            self.journals.within(entry.id).clear()
