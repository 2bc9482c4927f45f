"""Hearing which jobs are over, and keeping the site's copy of each result."""

import dataclasses
import logging
from collections.abc import Callable
from pathlib import Path

from fedpm_client.link.connection import Connection
from fedpm_client.runtime.site import Site
from fedpm_shared.errors import InputError
from fedpm_shared.results.outcome import Outcome, outcome_from_files
from fedpm_shared.results.record import JobRecord
from fedpm_shared.wire.link_pb2 import Ending

logger = logging.getLogger("fedpm")

Saver = Callable[[Outcome[JobRecord], Path], object]
"""Writes a result, with its report, into a folder."""

_MAX_FILES = 10_000


@dataclasses.dataclass
class Endings:
    connection: Connection
    site: Site
    results: Path
    save: Saver
    postponed: set[str] = dataclasses.field(default_factory=set)
    """Results that could not be saved. The coordinator keeps them until the site's next start."""

    def collect(self) -> None:
        received, seen = "", set(self.postponed)
        while job := (ending := self.connection.next_ending(received, self.postponed)).job:
            if job in seen:
                return
            seen.add(job)
            try:
                self._close(ending)
                received = job
            except Exception as error:
                logger.error("Cannot save the result of %s: %s Restart to try again.", job, error)
                self.postponed.add(job)
                received = ""

    def _close(self, ending: Ending) -> None:
        if not self.site.was_asked(ending.job):
            return
        # A coordinator that was restored tells of a job again.
        if not (self.results / ending.job).exists():
            self._save(ending)
        self.site.finish(ending.job)

    def _save(self, ending: Ending) -> None:
        if not ending.files:
            logger.info("%s has ended, with no result for this site.", ending.job)
            return
        models = [name for name in ending.files if name.startswith("models/")]
        if len(models) != len(ending.files) - 1 or len(models) > _MAX_FILES:
            raise InputError("It holds files that are not models, or too many.")
        outcome = self.site.add_own_part(ending.job, outcome_from_files(ending.files))
        self.save(outcome, self.results / ending.job)
        logger.info("The result of %s is in %s.", ending.job, self.results / ending.job)
