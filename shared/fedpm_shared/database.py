"""An SQLite file that threads and processes share. A write is on disk when it returns."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fedpm_shared.errors import InputError

FORMAT = 1


class Database:
    def __init__(self, path: Path | None, schema: str, fix: str | None = None) -> None:
        """`schema` makes the tables of a new file. With no path, they live in memory. With a
        `fix`, the file must be there and whole, and the error says that fix."""
        is_new = path is None or not path.exists() or not path.stat().st_size
        if is_new and fix:
            raise InputError(f"{path} is missing or empty. {fix}")
        # Closing another handle of an open file would release this process's locks on it.
        if path is not None and is_new:
            path.touch(mode=0o600)
        self._lock = threading.RLock()
        try:
            self._connection = sqlite3.connect(
                path or ":memory:", isolation_level=None, check_same_thread=False, timeout=60
            )
            self._connection.row_factory = sqlite3.Row
            # Deleted keys and shares must not linger in free pages.
            self.run("PRAGMA secure_delete = ON")
            # A commit is the removal of the journal, which only this level waits for.
            self.run("PRAGMA synchronous = EXTRA")
            version = self.run("PRAGMA user_version")[0][0]
            if fix and (version <= 0 or self.run("PRAGMA integrity_check(1)")[0][0] != "ok"):
                raise sqlite3.DatabaseError("it is damaged")
            if version == 0:
                self._connection.executescript(
                    f"BEGIN IMMEDIATE; {schema} PRAGMA user_version = {FORMAT}; COMMIT;"
                )
        except (sqlite3.DatabaseError, UnicodeError) as error:
            raise InputError(f"Cannot open {path}: {error}. {fix or ''}".strip()) from None
        if version > FORMAT:
            raise InputError(f"{path} was written by a newer fedpm. Upgrade fedpm to open it.")

    def run(self, statement: str, *parameters: object) -> list[sqlite3.Row]:
        with self._lock:
            return self._connection.execute(statement, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, self._connection:
            self.run("BEGIN IMMEDIATE")
            yield
