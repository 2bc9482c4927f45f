"""A job, as the coordinator runs it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from fedpm_shared.kinds import kind_named
from fedpm_shared.progress import Watcher, unwatched
from fedpm_shared.settings.job import JobSettings, Membership
from fedpm_shared.store import Store


@dataclass(frozen=True)
class Job:
    id: str
    settings: JobSettings
    membership: Membership
    """Its `sites` name every site that is asked."""
    journal: Store = field(default_factory=Store)
    """Where the job stands. Run again with the same journal, it goes on from there."""
    watcher: Watcher = unwatched
    """It may raise, to cancel the job."""
    simulated: bool = False
    submitter: str = ""
    awaiting_approval: Callable[[list[str], float], None] = lambda sites, until: None
    """Told which sites the job waits for, and until when. It may raise, to run the job later."""

    @property
    def min_sites(self) -> int:
        default = min(kind_named(self.settings.kind).min_sites, len(self.membership.sites))
        return self.membership.min_sites or default
