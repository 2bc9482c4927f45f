"""A running site."""

import dataclasses
import logging
from pathlib import Path
from typing import NoReturn

from cryptography import x509

from fedpm_client.deployment.clerk import SiteClerk
from fedpm_client.deployment.endings import Endings, Saver
from fedpm_client.deployment.folder import SiteFolder
from fedpm_client.link.connection import Connection
from fedpm_client.link.loop import SiteLoop
from fedpm_client.privacy.audit import AuditEntry, Recorder
from fedpm_client.privacy.gate import clear_refusal
from fedpm_client.privacy.never_name import check_never_name
from fedpm_client.runtime.app import client_app
from fedpm_shared.cores import limit_cores
from fedpm_shared.deployment.files import sole_use
from fedpm_shared.deployment.routes import address
from fedpm_shared.errors import InputError
from fedpm_shared.wire.rules import Rule

logger = logging.getLogger("fedpm")


def run_site(folder: SiteFolder, save: Saver) -> NoReturn:
    """Serve until an exception, such as KeyboardInterrupt, reaches this thread."""
    limit_cores(folder.settings().cores)
    site = folder.site()
    site.record = Announcer(site.record, folder.path).record
    with sole_use(folder.path), connect(folder) as connection:
        for held in filter(None, map(folder.log, folder.settings().logs)):
            check_never_name(held.policy(), held.source.load(()))
        endings = Endings(connection, site, folder.results, save)
        SiteLoop(connection, client_app(lambda _: site), SiteClerk(folder, endings)).run()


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
        job = f"{entry.job} from {entry.submitter}" if entry.submitter else entry.job
        refusals = {clear_refusal(rule).kind: rule for rule in Rule}
        if (rule := refusals.get(entry.kind)) is None:
            return f"Taking part in {job}."
        if rule is not Rule.AWAITING_APPROVAL:
            return f"This site refuses {job}, because {rule.explanation}."
        where = f"{entry.job} --dir {self.folder}"
        return (
            f"{job} waits for approval (approve_jobs, max_samples). Look with "
            f"`fedpm client preview {where}`, then run `fedpm client approve {where}`."
        )
