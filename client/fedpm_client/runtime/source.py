"""Where a site's events come from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from fedpm_client.logs.raw import RawLog
from fedpm_client.logs.reading import read_log
from fedpm_client.logs.sources import source_files
from fedpm_client.privacy.policy import Policy
from fedpm_shared.settings.reading import ReadOptions


class LogSource(Protocol):
    def load(self, attributes: Sequence[str]) -> RawLog:
        """The events as they are now."""


@dataclass(frozen=True)
class HeldLog:
    """One of a site's logs."""

    source: LogSource
    policy: Callable[[], Policy]
    """Called for each request, so that a stricter policy applies at once."""


@dataclass(frozen=True)
class LogInMemory:
    """A log that is already in memory, with every attribute that the job needs."""

    log: RawLog

    def load(self, attributes: Sequence[str]) -> RawLog:
        return self.log


class LiveLog:
    """Files are read again when they change, and a database's server is asked each time."""

    def __init__(self, place: str, options: ReadOptions) -> None:
        self._place, self._options = place, options
        self._loaded: tuple[object, RawLog] | None = None

    def load(self, attributes: Sequence[str]) -> RawLog:
        files = source_files(self._place)
        stamps = [(path, _stamp(path)) for path in filter(None, [*files, self._options.rename])]
        if self._loaded is not None and self._loaded[0] == (stamps, [*attributes]):
            return self._loaded[1]
        self._loaded = None
        log = read_log(self._place, self._options, attributes)
        if files:
            self._loaded = (stamps, [*attributes]), log
        return log


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        now = path.stat()
    except OSError:
        return ()  # Reading it will say why.
    return now.st_ino, now.st_size, now.st_ctime_ns, now.st_mtime_ns
