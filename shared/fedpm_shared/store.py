"""Bytes by key, kept across restarts: what a site has released, and where a job stands."""

import copy
from pathlib import Path
from typing import Self

from fedpm_shared.database import Database

ENTRIES = "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB NOT NULL);"


class Store:
    """A table in SQLite. A write is on disk when it returns. With no place, it lives in memory."""

    def __init__(self, place: Path | Database | None = None, fix: str | None = None) -> None:
        """`place` is a file of its own, or a database that has the table ENTRIES."""
        database = place if isinstance(place, Database) else Database(place, [ENTRIES], fix)
        self._run = database.run
        self.together = database.transaction
        """A block whose writes are all made, or none."""
        self._prefix = ""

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

    def parts(self) -> set[str]:
        """The names for which `within` holds anything."""
        rows = self._run("SELECT key FROM entries WHERE key >= ? AND key < ?", *self._range)
        return {key.removeprefix(self._prefix).partition("/")[0] for (key,) in rows}

    def clear(self) -> None:
        self._run("DELETE FROM entries WHERE key >= ? AND key < ?", *self._range)

    @property
    def _range(self) -> tuple[str, str]:
        return self._prefix, self._prefix + "\U0010ffff"
