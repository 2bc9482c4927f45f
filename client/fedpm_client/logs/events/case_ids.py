"""Ids that are missing, damaged, or not what they seem."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.events.numbering import Numbering
from fedpm_client.logs.names import counted, listed, quoted
from fedpm_client.logs.values import NULL_WORDS
from fedpm_shared.errors import InputError

# How a spreadsheet saves a number of twelve digits or more.
_ROUNDED = r"^[1-9][.,][0-9]{1,5}E\+(?:1[1-9]|[2-9][0-9])$"
_NO_IDS = (*NULL_WORDS, "Null", "None", "N/A", "n/a", "undefined", "-")


def refuse_rounded(ids: pl.Series, place: Callable[[int], str]) -> None:
    if (rounded := ids.str.contains(_ROUNDED)).any():
        first = rounded.arg_true()[0]
        raise InputError(
            f"{place(first)}: a spreadsheet has rounded the case id to {quoted(ids[first])}, so "
            "different cases may share it. Export the log again, with the ids as text."
        )


def doubts_about(ids: pl.Series, lengths: NDArray[np.int64]) -> Iterator[str]:
    """Ids are text and stay as they are, but these are seldom meant so."""
    is_odd = pl.first().is_in(_NO_IDS) | pl.first().str.ends_with(".0")
    places = ids.to_frame().select(pl.arg_where(is_odd)).to_series()
    if places.is_empty():
        return
    odd = ids.gather(places)
    for place in places.filter(odd.is_in(_NO_IDS)):
        yield (
            f"The id {quoted(ids[place])} may mean no value, and makes one case of "
            f"{counted(int(lengths[place]), 'event')}. If they belong to none, remove them."
        )
    whole = odd.filter(odd.str.contains(r"^[0-9]+\.0$")).str.strip_suffix(".0")
    if len(twins := whole.filter(whole.is_in(ids.implode()))):
        yield (
            f"{counted(len(twins), 'id')} also written with a decimal point, such as "
            f"{listed([twins[0], twins[0] + '.0'])}: kept as separate cases. If they are the same, "
            "export the ids as text."
        )


def ids_from_content(events: pl.DataFrame, copies: Counter[str]) -> dict[int, str]:
    """An id for each `trace`, from its own events alone. A number by position would change when
    another trace is removed, and with it whatever is decided from an id. Identical traces are
    counted in `copies`."""
    fields = pl.exclude("trace", "row", "case").cast(pl.String).fill_null("")
    contents = events.group_by("trace", maintain_order=True).agg(
        pl.concat_str(fields, separator="\x1f").str.join("\x1e")
    )
    ids = {}
    for trace, content in contents.iter_rows():
        digest = hashlib.blake2b(content.encode(), digest_size=8).hexdigest()
        copies[digest] += 1
        ids[trace] = f"#{digest}-{copies[digest]}"
    return ids


def joined_across_files(cases: pl.DataFrame) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Traces with one id are one `case` if each is in another `file`. Gives the new number of
    each, and the first trace of each new case."""
    copy = pl.int_range(pl.len()).over("case", "file")
    return Numbering().add(cases.select("case", copy=copy))
