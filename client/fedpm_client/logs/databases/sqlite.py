"""SQLite files."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import override

from fedpm_client.logs.databases.database import Batches, Database, TableName, fetched
from fedpm_shared.errors import InputError

_BUSY_SECONDS = 30


class Sqlite(Database):
    title = "SQLite"

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @override
    def tables(self) -> list[TableName]:
        found = self._connection.execute(
            "SELECT '', name FROM sqlite_master "
            r"WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'"
        )
        return found.fetchall()

    @override
    def rows(self, query: str) -> Batches:
        cursor = self._connection.execute(query)
        if not cursor.description:
            raise InputError("--query must be one SELECT.")
        return fetched([name for name, *_ in cursor.description], cursor)

    @override
    def in_order(self, table: TableName) -> str:
        return "NOT INDEXED"


@contextmanager
def connect(path: Path) -> Iterator[Sqlite]:
    url = f"{path.absolute().as_uri()}?mode=ro"
    try:
        with closing(
            sqlite3.connect(url, timeout=_BUSY_SECONDS, uri=True, check_same_thread=False)
        ) as connection:
            # One transaction, so that all its queries see the same rows.
            connection.execute("BEGIN")
            connection.set_authorizer(_only_reading)
            yield Sqlite(connection)
    except sqlite3.Error as error:
        raise InputError(f"Cannot read {path}: {error}.") from None


def _only_reading(action: int, *_: object) -> int:
    """A read-only connection could still make other files, with ATTACH or VACUUM INTO."""
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK
