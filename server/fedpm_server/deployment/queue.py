"""Jobs run one at a time. Other threads hold `changed` while they alter one, and then notify it."""

import logging
import secrets
import threading
import time
from collections.abc import Collection
from typing import NoReturn

from fedpm_server.deployment.history import OPEN, UNFINISHED, JobEntry
from fedpm_server.deployment.job_run import RELEASE, AwaitingApprovalError, JobRun
from fedpm_server.deployment.records import Records
from fedpm_server.federation.attendance import Attendance
from fedpm_server.federation.introductions import APPROVAL_SINCE
from fedpm_server.link.presence import Presence
from fedpm_server.link.state import SiteLinks
from fedpm_shared.errors import DamagedError, StorageError
from fedpm_shared.files import check_room
from fedpm_shared.progress import Progress
from fedpm_shared.settings.job import JobSettings

logger = logging.getLogger("fedpm")

# Nothing announces that a wait for approval has run out, or that the disk has room again.
_LOOK_AGAIN_SECONDS = 2
_LONGEST_PAUSE = 60

Status = tuple[JobEntry, Progress | None]


def with_fresh_seed(settings: JobSettings) -> JobSettings:
    """A deployed job draws its seed, unless one was given."""
    if "seed" in settings.model_fields_set:
        return settings
    return settings.model_copy(update={"seed": secrets.randbits(32)})


class JobQueue:
    def __init__(self, records: Records, links: SiteLinks, presence: Presence) -> None:
        self._records, self._history = records, records.history
        self._links, self._presence = links, presence
        self._journals = records.folder.journals()
        self._keep = records.folder.settings().keep_jobs
        self.changed = threading.Condition()
        self.trouble = ""
        """Why no job can go on, if none can."""
        self._pause = _LOOK_AGAIN_SECONDS
        self._run: JobRun | None = None
        self._aside: dict[str, AwaitingApprovalError] = {}
        for entry in self._history.jobs(UNFINISHED):
            if entry.started_by not in ("", RELEASE):
                self._history.abandon(entry, "Another release of fedpm began it.")

    @property
    def awaiting_approval(self) -> int:
        return len(self._aside)

    def status(self, entry: JobEntry) -> Status:
        if self.trouble and entry.is_open:
            return entry, Progress("Waiting for the coordinator's disk", note=self.trouble)
        if entry.state == "queued" and (waiting := self._aside.get(entry.id)):
            return entry, waiting.progress
        run = self._run
        return entry, run.progress if run and entry.state == "running" else None

    def stop(self, job: str) -> None:
        """Let go of a job that was cancelled."""
        if self._run is not None and self._run.entry.id == job:
            self._run.cancel()
            self.changed.notify_all()
        else:
            self._close(self._history.get(job))

    def put_back(self, job: str) -> None:
        """Queue a failed job again, with a fresh chance for each site."""
        journal = self._journals.within(job)
        journal.delete(APPROVAL_SINCE)
        if attendance := Attendance.stored(journal):
            attendance.readmit()
            attendance.save(journal)
        self._history.move(job, "queued")
        self.changed.notify_all()

    def hear_from(self, site: str, undecided: Collection[str]) -> None:
        """Take up each job that waited for this site, and no longer does."""
        with self.changed:
            for job, waiting in list(self._aside.items()):
                if site in waiting.sites and job not in undecided:
                    del self._aside[job]
                    self.changed.notify_all()

    def run(self) -> NoReturn:
        """Run jobs until the process is stopped. That may happen anywhere: the journal has every
        finished step, and the job goes on at the next start."""
        while True:
            try:
                self._tidy()
                while True:
                    self._take_turn()
            except DamagedError:
                raise
            except StorageError as error:
                self._await_room(error)

    def _take_turn(self) -> None:
        with self.changed:
            while (entry := self._next()) is None:
                self.changed.wait(_LOOK_AGAIN_SECONDS)
            self._history.start(entry.id, RELEASE)
            journal = self._journals.within(entry.id)
            self._run = JobRun(
                entry, self._records, journal, self._links, self._presence, self.changed
            )
            self.changed.notify_all()
        waiting = None
        try:
            self._run.finish()
        except AwaitingApprovalError as error:
            waiting = error
        finally:
            with self.changed:
                self._run = None
        with self.changed:
            if (entry := self._history.get(entry.id)).is_open and waiting:
                logger.info("%s waits for the approval of %s.", entry.id, ", ".join(waiting.sites))
                self._aside[entry.id] = waiting
                self._history.move(entry.id, "queued")
                self.changed.notify_all()
            else:
                self._close(entry)

    def _next(self) -> JobEntry | None:
        """The job that a restart interrupted, or else the oldest that need not wait."""
        known = self._records.registry.sites()
        enrolled = {name for name, site in known.items() if site.state == "enrolled"}
        self._aside = {
            job: waiting
            for job, waiting in self._aside.items()
            if time.time() < waiting.until and enrolled.issuperset(waiting.sites)
        }
        ready = [entry for entry in self._history.jobs(OPEN) if entry.id not in self._aside]
        return min(ready, key=lambda entry: entry.state == "queued", default=None)

    def _close(self, entry: JobEntry) -> None:
        self._aside.pop(entry.id, None)
        logger.info("%s", f"{entry.id}: {entry.state}. {entry.error}".strip())
        self._links.announce_ending(entry.membership.sites)
        self.changed.notify_all()
        self._tidy()

    def _tidy(self) -> None:
        """Forget the jobs past the limit, and the journals that no job can use."""
        with self.changed:
            if self._keep and (removed := self._history.keep_latest(self._keep)):
                logger.info("Removed %s, to keep %d jobs.", ", ".join(removed), self._keep)
            unfinished = {entry.id for entry in self._history.jobs(UNFINISHED)}
            for job in self._journals.parts() - unfinished:
                self._journals.within(job).clear()

    def _await_room(self, error: StorageError) -> None:
        logger.error("%s Jobs go on by themselves after that.", error)
        self.trouble = str(error)
        # There may be room for the probe, and not for what the job writes.
        time.sleep(self._pause)
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)
        while self.trouble:
            try:
                check_room(self._records.folder.path)
                self.trouble = ""
            except StorageError:
                time.sleep(_LOOK_AGAIN_SECONDS)
