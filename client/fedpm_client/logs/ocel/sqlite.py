"""OCEL 2.0 as tables: one of all events, one of all objects, and one for each type of either."""

from collections.abc import Iterator, Sequence

import polars as pl

from fedpm_client.logs.databases.database import Database
from fedpm_client.logs.ocel.flattening import Ocel, Records

_TABLES = {"event", "object", "event_object", "event_map_type", "object_map_type"}


def is_ocel(database: Database) -> bool:
    return {name.lower() for _, name in database.tables()} >= _TABLES


def read_ocel(database: Database) -> Ocel:
    log = Ocel(
        objects=_select(database, "object", "ocel_id", "ocel_type"),
        relations=_select(database, "event_object", "ocel_event_id", "ocel_object_id"),
    )
    times = {}
    for row in _of_each_type(database, "event"):
        times[row.get("ocel_id")] = row.get("ocel_time")
        log.event_values.extend((row.get("ocel_id"), *pair) for pair in _attributes(row))
    events = _select(database, "event", "ocel_id", "ocel_type")
    log.events.extend((event, activity, times.get(event)) for event, activity in events)
    for row in _of_each_type(database, "object"):
        changed = row.get("ocel_changed_field")
        log.object_values.extend(
            (row.get("ocel_id"), name, value, row.get("ocel_time"))
            for name, value in _attributes(row)
            if changed in (None, "", name)
        )
    return log


def _select(database: Database, table: str, *columns: str) -> Records:
    batches = database.rows(database.select(("", table), columns))
    return [row for _, cells in batches for row in _rows(cells)]


def _of_each_type(database: Database, owner: str) -> Iterator[dict[str, object]]:
    for (name,) in _select(database, f"{owner}_map_type", "ocel_type_map"):
        for header, cells in database.rows(database.select(("", f"{owner}_{name}"))):
            yield from (dict(zip(header, row, strict=True)) for row in _rows(cells))


def _rows(columns: Sequence[pl.Series]) -> Iterator[tuple[object, ...]]:
    return zip(*(column.to_list() for column in columns), strict=True)


def _attributes(row: dict[str, object]) -> list[tuple[str, object]]:
    own = ("ocel_", "ocel:")
    return [(name, v) for name, v in row.items() if v is not None and not name.startswith(own)]
