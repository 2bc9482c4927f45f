"""The parts of a running coordinator."""

from fedpm_server.deployment.access.passes import Passes
from fedpm_server.deployment.certificate import Certificate
from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.queue import JobQueue
from fedpm_server.deployment.records import Records
from fedpm_server.link.presence import Presence
from fedpm_server.link.state import SiteLinks
from fedpm_shared.deployment.edits import check_edit
from fedpm_shared.store import Store

SIGN_IN_SECONDS = 15 * 60


class Coordinator:
    def __init__(self, folder: ServerFolder) -> None:
        """Checks each file of the folder, and raises InputError with the fix."""
        self.folder, self.settings = folder, folder.settings()
        self.records = Records(folder)
        check_edit(folder.settings_file, Store(self.records.database), "server")
        self.records.accept_operator_token()
        self.certificate = Certificate(folder)
        self.links = SiteLinks(self.records.registry)
        self.presence = Presence(self.records.registry, self.links)
        self.queue = JobQueue(self.records, self.links, self.presence)
        self.sign_ins = Passes(SIGN_IN_SECONDS)
        self.console_url = ""
        """Empty unless the console is being served."""
