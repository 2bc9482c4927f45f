"""An SQLite file that threads and processes share. A write is on disk when it returns."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from fedpm_shared.errors import DamagedError, InputError, StorageError
from fedpm_shared.files import writing

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_TROUBLE = {
    sqlite3.SQLITE_FULL: "the disk is full. Free some space.",
    sqlite3.SQLITE_IOERR: "the disk fails or is full. Check it.",
    sqlite3.SQLITE_CANTOPEN: "its folder is full or closed to this user. Check both.",
    sqlite3.SQLITE_READONLY: "it is read-only, or was moved while in use. Check it, and restart.",
    sqlite3.SQLITE_BUSY: "another program keeps it locked. Close that program.",
}


class Database:
    def __init__(self, path: Path | None, formats: Sequence[str], fix: str | None = None) -> None:
        """Each script in `formats` brings the file from one format to the next, and the first
        makes its tables. With no path, they live in memory. With a `fix`, the file must be there
        and whole, and the error says that fix."""
        is_new = path is None or not path.exists() or not path.stat().st_size
        if is_new and fix:
            raise InputError(f"{path} is missing or empty. {fix}")
        # Closing another handle of an open file would release this process's locks on it.
        if path is not None and is_new:
            with writing(path):
                path.touch(mode=0o600)
        self._path, self._fix = path or ":memory:", fix or ""
        self._lock = threading.RLock()
        try:
            self._open(formats)
        except DamagedError as error:
            raise InputError(str(error)) from None

    def run(self, statement: str, *parameters: object) -> list[sqlite3.Row]:
        with self._lock, self._explaining(self._path):
            return self._connection.execute(statement, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """One within another is part of it."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            with self._explaining(self._path), self._connection:
                self.run("BEGIN IMMEDIATE")
                yield

    def copy_to(self, path: Path) -> None:
        """The database as it is at one moment. Others can go on reading meanwhile."""
        with (
            self._explaining(path),
            closing(self._connect(self._path)) as source,
            closing(self._connect(path)) as copy,
        ):
            source.backup(copy)

    def close(self) -> None:
        self._connection.close()

    def _open(self, formats: Sequence[str]) -> None:
        with self._explaining(self._path):
            self._connection = self._connect(self._path)
        self._connection.row_factory = sqlite3.Row
        # Deleted keys and shares must not linger in free pages.
        self.run("PRAGMA secure_delete = ON")
        # A commit is the removal of the journal, which only this level waits for.
        self.run("PRAGMA synchronous = EXTRA")
        if self._fix and (self._format <= 0 or self.run("PRAGMA integrity_check(1)")[0][0] != "ok"):
            raise self._damaged()
        if self._format > len(formats):
            raise InputError(f"{self._path} was written by a newer fedpm. Upgrade to open it.")
        if self._format < len(formats):
            with self.transaction():
                # Read again, since another process may have done it meanwhile.
                for statement in "".join(formats[self._format :]).split(";"):
                    self.run(statement)
                self.run(f"PRAGMA user_version = {len(formats)}")

    @property
    def _format(self) -> int:
        return int(self.run("PRAGMA user_version")[0][0])

    @staticmethod
    def _connect(path: Path | str) -> sqlite3.Connection:
        return sqlite3.connect(path, isolation_level=None, check_same_thread=False, timeout=60)

    def _damaged(self) -> DamagedError:
        return DamagedError(f"{self._path} is damaged. {self._fix}".strip())

    @contextmanager
    def _explaining(self, path: Path | str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            # Text that cannot be decoded has no code. The low byte is the family of a code.
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code in _TROUBLE:
                raise StorageError(f"Cannot write {path}: {_TROUBLE[code]}") from None
            if code in _DAMAGE and not isinstance(error, sqlite3.ProgrammingError):
                raise self._damaged() from error
            raise
