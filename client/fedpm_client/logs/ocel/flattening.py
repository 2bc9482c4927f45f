"""From an object-centric log to a table with a row for each event of each object of one type."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import polars as pl

from fedpm_client.logs.formats.columns import CASE_PREFIX
from fedpm_client.logs.formats.table import Table
from fedpm_client.logs.log_builder import LogBuilder
from fedpm_client.logs.names import quoted
from fedpm_client.logs.ocel.object_columns import LISTS, choose_type
from fedpm_client.logs.times.placeholders import without_blanks
from fedpm_client.logs.times.time_column import TimeColumn
from fedpm_client.logs.values import as_column
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import ReadingPlan

type Records = list[Sequence[object]]


@dataclass(frozen=True)
class Ocel:
    """What each of the standard's formats holds, as plain rows."""

    events: Records = field(default_factory=list)
    """Id, activity and time."""
    objects: Records = field(default_factory=list)
    """Id and type."""
    relations: Records = field(default_factory=list)
    """Event and object."""
    event_values: Records = field(default_factory=list)
    """Event, attribute and value."""
    object_values: Records = field(default_factory=list)
    """Object, attribute, value, and the time from which it holds."""


def flatten(log: Ocel, form: str, builder: LogBuilder) -> None:
    builder.notes.settings["format"] = f"OCEL 2.0, as {form}"
    events = _frame(log.events, "event", "activity", "time")
    objects = _frame(log.objects, "object", "type")
    relations = _frame(log.relations, "event", "object")
    if events.is_empty() or objects["type"].is_null().all():
        raise InputError(f"{builder.source} has no events or no objects. Check the export.")
    for repeated in events.filter(pl.col("event").is_duplicated())["event"].head(1):
        raise InputError(f"{builder.source} has two events with the id {quoted(repeated)}.")
    known = relations.join(events, "event", how="semi").join(objects, "object", how="semi")
    remark = "to an event or object that the log lacks: skipped"
    builder.notes.count(len(relations) - len(known), "relation", remark)

    types = objects["type"].drop_nulls().unique(maintain_order=True).to_list()
    kind = choose_type(types, builder.options.case, builder.source)
    related = relations.join(objects.filter(type=kind), "object", how="semi").unique(
        maintain_order=True
    )
    rows = events.join(related, "event", how="left", maintain_order="left_right")
    of_events, of_objects = _names(log.event_values), _names(log.object_values)
    header = [LISTS + kind, "ocel:activity", "ocel:timestamp", *of_events]
    header += [CASE_PREFIX + name for name in of_objects]

    def column(place: int) -> pl.Series:
        if place < 3:
            return rows.select(pl.concat_list("object"), "activity", "time").to_series(place)
        if place < 3 + len(of_events):
            return _event_values(rows, log, header[place])
        return _object_values(rows, log, of_objects[place - 3 - len(of_events)], builder.source)

    table = Table(header, builder, None)
    table.add_all([column(place) for place in table.needed])


def _event_values(rows: pl.DataFrame, log: Ocel, name: str) -> pl.Series:
    values = _frame(_under(name, log.event_values), "event", "name", "value").unique(
        "event", keep="last"
    )
    return rows.join(values, "event", how="left", maintain_order="left")["value"]


def _object_values(rows: pl.DataFrame, log: Ocel, name: str, source: str) -> pl.Series:
    """As they were at each event, so that a model does not learn from what came later."""
    values = _frame(_under(name, log.object_values), "object", "name", "value", "time")
    values, rows = (
        frame.with_row_index()
        .with_columns(time=_moments(frame["time"], source))
        .sort("time", "index")
        for frame in (values, rows)
    )
    found = rows.join_asof(values, on="time", by="object", check_sortedness=False)
    return found.sort("index")["value"]


def _moments(texts: pl.Series, source: str) -> pl.Series:
    """No time is the earliest."""
    column = TimeColumn(ReadingPlan())
    column.add(without_blanks(texts), lambda _: source)
    return pl.Series(column.finish())


def _frame(rows: Records, *names: str) -> pl.DataFrame:
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return pl.DataFrame(dict(zip(names, map(as_column, columns), strict=True))).cast(pl.String)


def _names(values: Iterable[Sequence[object]]) -> list[str]:
    return list(dict.fromkeys(str(row[1]) for row in values))


def _under(name: str, values: Records) -> Records:
    return [row for row in values if str(row[1]) == name]
