"""A running site."""

import dataclasses
import logging
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from cryptography import x509

from fedpm_client.deployment.folder import SiteFolder
from fedpm_client.link.connection import Connection
from fedpm_client.link.loop import SiteLoop
from fedpm_client.privacy.audit import AuditEntry, Recorder
from fedpm_client.privacy.gate import clear_refusal
from fedpm_client.privacy.never_name import check_never_name
from fedpm_client.runtime.app import client_app
from fedpm_client.runtime.site import Site
from fedpm_shared.deployment.files import sole_use
from fedpm_shared.deployment.routes import address
from fedpm_shared.errors import InputError
from fedpm_shared.results.outcome import Outcome, outcome_from_files
from fedpm_shared.results.record import JobRecord
from fedpm_shared.wire.link_pb2 import Ending
from fedpm_shared.wire.rules import Rule

logger = logging.getLogger("fedpm")

Saver = Callable[[Outcome[JobRecord], Path], object]
"""Writes a result, with its report, into a folder."""

_MAX_FILES = 10_000


def run_site(folder: SiteFolder, save: Saver) -> NoReturn:
    """Serve until an exception, such as KeyboardInterrupt, reaches this thread."""
    site = folder.site()
    site.record = Announcer(site.record, folder.path).record
    with sole_use(folder.path), connect(folder) as connection:
        check_never_name(site.policy(), site.source.load(()))
        endings = Endings(connection, site, folder.results, save)
        SiteLoop(connection, client_app(lambda _: site), endings.collect).run()


def connect(folder: SiteFolder) -> Connection:
    settings = folder.settings()
    try:
        authority = folder.authority_file.read_text()
        # Given no certificate, TLS would fall back on the system's authorities.
        x509.load_pem_x509_certificates(authority.encode())
    except OSError, ValueError:
        fix = "Replace it by the coordinator's ca.pem."
        raise InputError(f"{folder.authority_file} is missing or damaged. {fix}") from None
    return Connection(address(settings.host, settings.port), authority, folder.identity())


@dataclasses.dataclass
class Announcer:
    """Tells whoever runs the site when it joins a job, refuses one, or needs an approval."""

    audit: Recorder
    folder: Path
    latest: str = ""

    def record(self, entry: AuditEntry) -> None:
        self.audit(entry)
        news = self._news(entry)
        if news != self.latest:
            self.latest = news
            logger.info("%s", news)

    def _news(self, entry: AuditEntry) -> str:
        refusals = {clear_refusal(rule).kind: rule for rule in Rule}
        if (rule := refusals.get(entry.kind)) is None:
            return f"Taking part in {entry.job}."
        if rule is not Rule.AWAITING_APPROVAL:
            return f"This site refuses {entry.job}, because {rule.explanation}."
        where = f"{entry.job} --dir {self.folder}"
        return (
            f"{entry.job} waits for approval (approve_jobs, max_samples). Look with "
            f"`fedpm client preview {where}`, then run `fedpm client approve {where}`."
        )


@dataclasses.dataclass
class Endings:
    """Hears which jobs are over, and keeps the site's copy of each result."""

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
        if ending.files:
            self._save(ending)
        else:
            logger.info("%s has ended, with no result for this site.", ending.job)
        self.site.finish(ending.job)

    def _save(self, ending: Ending) -> None:
        models = [name for name in ending.files if name.startswith("models/")]
        if len(models) != len(ending.files) - 1 or len(models) > _MAX_FILES:
            raise InputError("It holds files that are not models, or too many.")
        outcome = self.site.add_own_part(ending.job, outcome_from_files(ending.files))
        self.save(outcome, self.results / ending.job)
        logger.info("The result of %s is in %s.", ending.job, self.results / ending.job)
