"""An SQLite file that threads and processes share. A write is on disk when it returns."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fedpm_shared.errors import InputError

FORMAT = 1


class Database:
    def __init__(self, path: Path | None, schema: str) -> None:
        """`schema` makes the tables of a new file. With no path, they live in memory."""
        # Closing another handle of an open file would release this process's locks on it.
        if path is not None and not path.exists():
            path.touch(mode=0o600)
        self._lock = threading.RLock()
        try:
            self._connection = sqlite3.connect(
                path or ":memory:", isolation_level=None, check_same_thread=False, timeout=60
            )
            self._connection.row_factory = sqlite3.Row
            # Deleted keys and shares must not linger in free pages.
            self.run("PRAGMA secure_delete = ON")
            version = self.run("PRAGMA user_version")[0][0]
            if version == 0:
                self._connection.executescript(
                    f"BEGIN IMMEDIATE; {schema} PRAGMA user_version = {FORMAT}; COMMIT;"
                )
        except sqlite3.DatabaseError as error:
            raise InputError(f"Cannot open {path}: {error}. Restore it from a backup.") from None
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
