"""The coordinator's sites and jobs in SQLite. Commands change it while the server runs."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fedpm_shared.errors import InputError

FORMAT = 1

_SCHEMA = f"""
BEGIN IMMEDIATE;
-- One row for each invite. A name can return, after its key was revoked, as a new row.
CREATE TABLE IF NOT EXISTS sites (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    secret_hash BLOB NOT NULL UNIQUE,
    expires REAL NOT NULL,
    identity BLOB UNIQUE,
    revoked INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE IF NOT EXISTS jobs (
    id TEXT PRIMARY KEY,
    settings TEXT NOT NULL,
    membership TEXT NOT NULL,
    out TEXT NOT NULL,
    submitted REAL NOT NULL,
    state TEXT NOT NULL,
    error TEXT NOT NULL DEFAULT ''
);
CREATE TABLE IF NOT EXISTS files (
    job TEXT NOT NULL,
    name TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (job, name)
);
-- The sites that a job asks, and whether each has heard how it ended.
CREATE TABLE IF NOT EXISTS asked (
    site INTEGER NOT NULL,
    job TEXT NOT NULL,
    told INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (site, job)
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Database:
    def __init__(self, path: Path) -> None:
        if not path.exists():
            path.touch(mode=0o600)
        self._lock = threading.RLock()
        try:
            self._connection = sqlite3.connect(
                path, isolation_level=None, check_same_thread=False, timeout=60
            )
            self._connection.row_factory = sqlite3.Row
            version = self.run("PRAGMA user_version")[0][0]
            if version == 0:
                self._connection.executescript(_SCHEMA)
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
