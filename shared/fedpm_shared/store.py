"""Bytes by key, kept across restarts: what a site has released, and where a job stands."""

import copy
import sqlite3
import threading
from pathlib import Path
from typing import Self

from fedpm_shared.errors import InputError

FORMAT = 1


class Store:
    """A table in SQLite. A write is on disk when it returns. With no path, it lives in memory."""

    def __init__(self, path: Path | None = None) -> None:
        if path is not None:
            path.touch(mode=0o600)
        self._database = sqlite3.connect(
            path or ":memory:", isolation_level=None, check_same_thread=False, timeout=60
        )
        self._lock = threading.Lock()
        self._prefix = ""
        if self._run("PRAGMA user_version")[0][0] > FORMAT:
            raise InputError(f"{path} was written by a newer fedpm. Upgrade fedpm to open it.")
        # Deleted keys and shares must not linger in free pages.
        self._run("PRAGMA secure_delete = ON")
        self._run(f"PRAGMA user_version = {FORMAT}")
        self._run("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB NOT NULL)")

    def within(self, name: str) -> Self:
        """The part of this store under `name`."""
        part = copy.copy(self)
        part._prefix = f"{self._prefix}{name}/"
        return part

    def get(self, key: str) -> bytes | None:
        rows = self._run("SELECT value FROM entries WHERE key = ?", self._prefix + key)
        return rows[0][0] if rows else None

    def put(self, key: str, value: bytes) -> None:
        self._run("INSERT OR REPLACE INTO entries VALUES (?, ?)", self._prefix + key, value)

    def pin(self, key: str, value: bytes) -> bool:
        """Keep the first value ever given for `key`, and tell whether this is the same."""
        if (pinned := self.get(key)) is None:
            self.put(key, value)
        return pinned in (None, value)

    def delete(self, key: str) -> None:
        self._run("DELETE FROM entries WHERE key = ?", self._prefix + key)

    def items(self) -> list[tuple[str, bytes]]:
        """Every entry, oldest first."""
        rows = self._run(
            "SELECT key, value FROM entries WHERE key >= ? AND key < ? ORDER BY rowid", *self._range
        )
        return [(key.removeprefix(self._prefix), value) for key, value in rows]

    def clear(self) -> None:
        self._run("DELETE FROM entries WHERE key >= ? AND key < ?", *self._range)

    @property
    def _range(self) -> tuple[str, str]:
        return self._prefix, self._prefix + "\U0010ffff"

    def _run(self, statement: str, *parameters: str | bytes) -> list[sqlite3.Row]:
        with self._lock:
            return self._database.execute(statement, parameters).fetchall()
