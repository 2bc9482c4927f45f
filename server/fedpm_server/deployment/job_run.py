"""One turn of a deployed job: from where its journal stands to its end, or to a wait."""

import logging
import threading
from dataclasses import dataclass
from typing import NoReturn

from fedpm_server.app import run_job
from fedpm_server.deployment.history import JobEntry
from fedpm_server.deployment.records import Records
from fedpm_server.federation.attendance import Attendance
from fedpm_server.job import Job
from fedpm_server.link.grid import LinkGrid
from fedpm_server.link.presence import Presence
from fedpm_server.link.state import SiteLinks
from fedpm_shared import __version__
from fedpm_shared.errors import FedpmError, StorageError, TooFewSitesError
from fedpm_shared.kinds import settings_from_json
from fedpm_shared.progress import Progress
from fedpm_shared.stopping import StoppedError, stoppable
from fedpm_shared.store import Store
from fedpm_shared.wire.packing import PROTOCOL

logger = logging.getLogger("fedpm")

RELEASE = f"{__version__}/{PROTOCOL}"

# Long enough for every running site to find a restarted coordinator.
_RECONNECTION_SECONDS = 30


@dataclass
class AwaitingApprovalError(Exception):
    """Unwinds a job that waits for these sites' approval, so that others can pass it."""

    sites: list[str]
    until: float

    @property
    def progress(self) -> Progress:
        return Progress(
            "Waiting for approval", sites=dict.fromkeys(self.sites, "awaiting approval")
        )


class JobRun:
    def __init__(
        self,
        entry: JobEntry,
        records: Records,
        journal: Store,
        links: SiteLinks,
        presence: Presence,
        changed: threading.Condition,
    ) -> None:
        self.entry = entry
        self.progress: Progress | None = None
        self._history, self._registry = records.history, records.registry
        self._journal, self._presence, self._changed = journal, presence, changed
        self._grid = LinkGrid(links)

    def cancel(self) -> None:
        self._grid.cancel()

    def finish(self) -> None:
        """Leaves the job's end in the history, or raises AwaitingApprovalError or StorageError."""
        try:
            with stoppable(self._grid.cancelled):
                files = self._result()
            with self._changed:
                self._grid.raise_if_cancelled()
                self._history.keep_result(self.entry.id, files)
        except StoppedError:
            pass
        except AwaitingApprovalError, StorageError:
            raise
        except TooFewSitesError as error:
            self._fail_for_sites(error)
        except FedpmError as error:
            self._fail(str(error))
        except Exception as error:
            logger.exception("%s met an unexpected error.", self.entry.id)
            self._fail(f"The coordinator met an error ({type(error).__name__}). See its output.")

    def _result(self) -> dict[str, bytes]:
        entry, membership = self.entry, self.entry.membership
        logger.info("%s %s.", "Resuming" if entry.started_by else "Starting", entry.id)
        if entry.state == "running":
            self._report(Progress("Waiting for sites to reconnect"))
            self._grid.await_sites(membership.sites, min(membership.wait, _RECONNECTION_SECONDS))
        if Attendance.stored(self._journal) is None:
            self._history.ask_current_holders(entry.id)
        job = Job(
            entry.id,
            settings_from_json(entry.settings),
            membership,
            self._journal,
            self._report,
            submitter=entry.submitter,
            awaiting_approval=_step_aside,
        )
        try:
            return run_job(self._grid, job).files()
        finally:
            self._grid.withdraw_requests()

    def _report(self, progress: Progress) -> None:
        self._grid.raise_if_cancelled()
        with self._changed:
            last, self.progress = self.progress, progress
            # The sites' states change dozens of times a round, so followers fetch those.
            if last is None or (last.stage, last.round) != (progress.stage, progress.round):
                self._changed.notify_all()

    def _fail_for_sites(self, error: TooFewSitesError) -> None:
        if error.is_final:
            reason = f"{error} Its records at the coordinator and at the sites do not match."
            with self._changed:
                self._history.abandon(self.entry, reason)
            return
        missing = [site for name, site in self._registry.sites().items() if name in error.missing]
        troubles = [f"{s.name}: {why}" for s in missing if (why := self._presence.trouble(s))]
        fix = "Once the same sites can take part, run `fedpm job resume`; else submit a new job."
        self._fail(" ".join([str(error), *troubles, fix]))

    def _fail(self, reason: str) -> None:
        with self._changed:
            if self._history.get(self.entry.id).is_open:
                self._history.move(self.entry.id, "failed", reason)


def _step_aside(sites: list[str], until: float) -> NoReturn:
    raise AwaitingApprovalError(sites, until)
