"""What reading needs of each kind of database."""

import importlib
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from types import ModuleType
from typing import Any

import polars as pl

from fedpm_client.logs.databases.address import Address
from fedpm_client.logs.values import as_column
from fedpm_shared.errors import InputError

CONNECT_SECONDS = 20
FETCH_ROWS = 2**16

type TableName = tuple[str, str]
"""A schema, which is empty for the default one, and a name."""
type Batches = Generator[tuple[Sequence[str], list[pl.Series]]]
"""The names and columns of a result, in one batch or more. Names may repeat."""


class Database(ABC):
    """An open connection that cannot write."""

    title: str

    @abstractmethod
    def tables(self) -> list[TableName]:
        """And views."""

    @abstractmethod
    def rows(self, query: str) -> Batches: ...

    def quoted(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def select(
        self, table: TableName, columns: Sequence[str] = (), limit: int | None = None
    ) -> str:
        """A query for these columns or all, in the order in which the rows were added."""
        names = ", ".join(map(self.quoted, columns)) or "*"
        query = f"SELECT {names} FROM {self.path(table)} {self.in_order(table)}"
        return query if limit is None else f"{query} LIMIT {limit}"

    def path(self, table: TableName) -> str:
        return ".".join(map(self.quoted, filter(None, table)))

    def in_order(self, table: TableName) -> str:
        """What must follow a table's name, since the order of its rows breaks ties."""
        return ""


def driver(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"Reading this database needs {module}. Install fedpm with its extra: in fedpm's "
            f"folder, run pip install '.[{extra}]'."
        ) from None


def refusal(address: Address, reason: str) -> InputError:
    words = " ".join(address.censored(reason).split()).rstrip(".")
    return InputError(f"Cannot read {address}: {words}{'' if words.endswith('?') else '.'}")


def fetched(names: Sequence[str], cursor: Any) -> Batches:
    """From a driver that gives rows of Python values."""
    while len(rows := cursor.fetchmany(FETCH_ROWS)) == FETCH_ROWS:
        yield names, _columns(rows, len(names))
    yield names, _columns(rows, len(names))


def streamed(names: Sequence[str], stream: Any, cancel: Callable[[], object]) -> Batches:
    """From a driver that gives a stream of Arrow columns."""
    frames = pl.scan_arrow_c_stream(stream).collect_batches(chunk_size=FETCH_ROWS)
    try:
        for frame in frames:
            yield names, frame.get_columns()
    except GeneratorExit:
        # polars reads ahead on its own thread, which must end before the connection closes.
        cancel()
        with suppress(pl.exceptions.ComputeError):
            deque(frames, maxlen=0)
        raise
    yield names, _columns([], len(names))


def _columns(rows: Sequence[Sequence[object]], width: int) -> list[pl.Series]:
    return list(map(as_column, zip(*rows, strict=True) if rows else [()] * width))
