"""Where a site's events come from."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from fedpm_client.logs.raw import RawLog
from fedpm_client.logs.reading import read_log
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import ReadOptions


class LogSource(Protocol):
    def fingerprint(self) -> str:
        """Changes whenever the events may have. It stays at the site."""

    def load(self, attributes: Sequence[str]) -> RawLog: ...


@dataclass(frozen=True)
class LogInMemory:
    """A log that is already in memory, with every attribute that the job needs."""

    log: RawLog

    def fingerprint(self) -> str:
        return "loaded"

    def load(self, attributes: Sequence[str]) -> RawLog:
        return self.log


class LogOnDisk:
    """A file that is read once, and again when it changes."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._path = path
        self._options = options
        self._hashed: tuple[Sequence[object], str] | None = None
        self._loaded: tuple[tuple[str, ...], RawLog] | None = None

    def fingerprint(self) -> str:
        paths = [self._path, *filter(None, [self._options.rename])]
        try:
            stamps = [
                (s.st_ino, s.st_size, s.st_ctime_ns, s.st_mtime_ns) for s in map(Path.stat, paths)
            ]
            if self._hashed is None or self._hashed[0] != stamps:
                digest = hashlib.sha256(self._options.model_dump_json().encode())
                for path in paths:
                    with path.open("rb") as file:
                        digest.update(hashlib.file_digest(file, "sha256").digest())
                self._hashed = stamps, digest.hexdigest()
        except OSError as error:
            raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
        return self._hashed[1]

    def load(self, attributes: Sequence[str]) -> RawLog:
        version = (self.fingerprint(), *attributes)
        if self._loaded is None or self._loaded[0] != version:
            self._loaded = version, read_log(self._path, self._options, attributes)
        return self._loaded[1]
