"""OCEL as one table: a row for each event, and a column of objects for each type."""

import ast
import re
from collections.abc import Sequence

import polars as pl

from fedpm_client.logs.names import folded, listed, quoted
from fedpm_client.logs.notes import Notes
from fedpm_shared.errors import InputError

LISTS = "ocel:type:"
"""Heads a column of lists, as in `['o1', 'o2']`."""
COMPACT = "ot:"
"""Heads a column of the compact CSV format, as in `o1#qualifier/o2{"price": 3}`."""

_ITEM = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,\[\]{}]+"""
_ID = r"(?:[^\\/#{]|\\.)+"
_REFERENCE = rf'{_ID}(?:#(?:[^\\/{{]|\\.)*)?(?:\{{(?:[^"}}]|"(?:[^"\\]|\\.)*")*\}})?'


def object_type(heading: str) -> str | None:
    found = re.fullmatch(f"(?:{LISTS}|{COMPACT})(.+)", heading, re.IGNORECASE)
    return found and found[1]


def choose_type(types: Sequence[str], wanted: str | None, source: str) -> str:
    """The type of object that --case names."""
    if wanted is None and len(types) == 1:
        return types[0]
    name = object_type(wanted or "") or wanted or ""
    if found := [name] * (name in types) or [t for t in types if folded(t) == folded(name)]:
        return found[0]
    fault = f"has no objects of the type {quoted(name)}" if wanted else "is an object-centric log"
    raise InputError(
        f"{source} {fault}. Say with --case which type of object is a case: {listed(types)}."
    )


def row_for_each_object(batch: pl.DataFrame, heading: str, notes: Notes) -> pl.DataFrame:
    """An event of two objects belongs to both, and to each once."""
    cells = batch["case"]
    if cells.dtype == pl.List:
        objects = cells.cast(pl.List(pl.String))
    elif heading.lower().startswith(COMPACT):
        # Its other rows describe objects, and their relations to each other.
        batch = batch.filter(pl.col("activity").str.to_lowercase() != "o2o")
        ids = pl.element().str.extract(f"^{_ID}", 0).str.replace_all(r"\\(.)", "${1}")
        objects = batch["case"].str.extract_all(_REFERENCE).list.eval(ids)
    else:
        objects = _listed_objects(cells)
    names = objects.list.eval(pl.element().str.strip_chars().replace("", None).drop_nulls())
    batch = batch.with_columns(case=names.list.unique(maintain_order=True))
    related = batch.filter(pl.col("case").list.len() > 0)
    remark = f"with no object of the type {quoted(object_type(heading))}: skipped"
    notes.count(batch["activity"].count() - related["activity"].count(), "event", remark)
    return related.explode("case")


def _listed_objects(cells: pl.Series) -> pl.Series:
    """A cell that is no list is one object."""
    items = cells.str.extract_all(_ITEM)
    is_quoted = pl.element().str.contains("^['\"]")
    bare = pl.when(is_quoted).then(pl.element().str.slice(1).str.head(-1)).otherwise(pl.element())
    objects = items.list.eval(bare)
    if cells.str.contains("\\", literal=True).any():
        objects = pl.Series(
            [found and list(map(_unquoted, found)) for found in items.to_list()],
            dtype=pl.List(pl.String),
        )
    is_list = cells.str.contains(r"(?s)^(?:\[.*\]|\{.*\})$")
    return pl.select(pl.when(is_list).then(objects).otherwise(pl.concat_list(cells))).to_series()


def _unquoted(item: str) -> str:
    try:
        return str(ast.literal_eval(item)) if item[0] in "'\"" else item
    except SyntaxError, ValueError:
        return item[1:-1]
