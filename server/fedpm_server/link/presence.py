"""Which process speaks for each site, when it was last heard, and what keeps it away."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from fedpm_server.deployment.access.registry import Registry, SiteEntry
from fedpm_server.link.state import SiteLinks
from fedpm_shared.deployment.routes import HEARTBEAT_SECONDS
from fedpm_shared.errors import StorageError

logger = logging.getLogger("fedpm")

SILENCE_SECONDS = 1.5 * HEARTBEAT_SECONDS
"""After this, a site's key passes to another process, such as the site after a crash."""

_WATCH_SECONDS, _SAVE_SECONDS = 1, 60


@dataclass
class _Seen:
    process: str | None = None
    heard: float = 0
    """When that process last called, on the monotonic clock."""
    at: float = 0
    trouble: str = ""


class Presence:
    def __init__(self, registry: Registry, links: SiteLinks) -> None:
        self._registry, self._links = registry, links
        self._seen: defaultdict[int, _Seen] = defaultdict(_Seen)
        self._connected: set[str] = set()
        self._lock = threading.Lock()

    def speaks_for(self, site: SiteEntry, process: str) -> bool:
        return self._seen[site.id].process == process

    def last_heard(self, site: SiteEntry) -> float:
        return self._seen[site.id].heard

    def claim(self, site: SiteEntry, process: str) -> bool:
        """Note a heartbeat, unless another process that may be alive speaks for the site."""
        seen, now = self._seen[site.id], time.monotonic()
        if seen.process not in (None, process) and now < seen.heard + SILENCE_SECONDS:
            return False
        seen.process, seen.heard, seen.at = process, now, time.time()
        return True

    def release(self, site: SiteEntry) -> None:
        self._seen[site.id].process = None

    def note(self, site: SiteEntry, trouble: str) -> None:
        seen = self._seen[site.id]
        if trouble and trouble != seen.trouble:
            logger.warning("%s cannot take part. %s", site.name, trouble)
        seen.trouble = trouble

    def trouble(self, site: SiteEntry) -> str:
        return "It is on hold." if site.state == "on hold" else self._seen[site.id].trouble

    def last_seen(self, site: SiteEntry) -> float:
        return self._seen[site.id].at or site.last_seen

    def is_connected(self, site: SiteEntry) -> bool:
        return self._links.is_connected(site)

    def announce(self) -> None:
        """Log each site that has come or gone."""
        with self._lock:
            before, self._connected = self._connected, set(self._links.connected().values())
            for name in sorted(self._connected - before):
                logger.info("%s is connected.", name)
            for name in sorted(before - self._connected):
                logger.warning("%s is no longer connected.", name)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """A site that crashes or is cut off sends no word, so somebody has to look."""
        stopped = threading.Event()

        def watch() -> None:
            saved = time.monotonic()
            while not stopped.wait(_WATCH_SECONDS):
                with suppress(StorageError):
                    self.announce()
                if time.monotonic() > saved + _SAVE_SECONDS:
                    saved = time.monotonic()
                    self._save()

        threading.Thread(target=watch, name="presence", daemon=True).start()
        try:
            yield
        finally:
            stopped.set()
            self._save()

    def _save(self) -> None:
        with suppress(StorageError):
            times = {site: seen.at for site, seen in list(self._seen.items()) if seen.at}
            self._registry.keep_last_seen(times)
