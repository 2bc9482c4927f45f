"""Streaming chosen elements out of a large XML file, with no Python call for each.

libxml2 checks on a second thread that each block is well-formed. In well-formed XML without its
comments, every `<` begins a tag, so splitting there gives them all. Most are repeats, so only the
distinct ones are parsed, and arrays of their numbers give the tree's structure."""

import re
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.formats.files import MAX_FIELD_CHARACTERS, LogFile, read_ahead
from fedpm_client.logs.formats.xml_text import too_long, well_formed_text
from fedpm_shared.errors import InputError

MAX_DEPTH = 100
BATCH_TAGS = 2**17
_BLOCKS_AHEAD = 8
"""Enough to keep the second thread busy while a whole batch is in use."""

_REFERENCE = re.compile(r"&(#x|#)?(\w+);")
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_QUOTED = r"""(?:"[^"]*"|'[^']*')"""
_WITH_NO_END_TAG = rf"""^(?:[^>"']|{_QUOTED})*/>"""
_USUAL_TYPES = ("string", "date", "int", "float", "boolean", "id")


class Tags(NamedTuple):
    """Start tags, in the order of the file."""

    texts: pl.Series
    """What follows a `<`, up to the next."""
    codes: NDArray[np.uint32]
    """For each tag, its place in `texts`."""
    depths: NDArray[np.int32]
    """For each tag. The root is at 0."""

    @staticmethod
    def concat(parts: Sequence[Tags]) -> Tags:
        firsts = np.cumsum([0, *(len(part.texts) for part in parts)], dtype=np.uint32)
        return Tags(
            pl.concat([part.texts for part in parts], rechunk=True),
            np.concatenate(
                [part.codes + first for part, first in zip(parts, firsts, strict=False)]
            ),
            np.concatenate([part.depths for part in parts]),
        )

    def between(self, start: int, stop: int | None = None) -> Tags:
        return Tags(self.texts, self.codes[start:stop], self.depths[start:stop])


def start_tags(file: LogFile, encoding: str, words: Sequence[str]) -> Generator[Tags]:
    """In batches that end between the root's children. They hold the elements that have an end
    tag or may have one of `words` in their start tag, in any letter case."""
    held: list[Tags] = []
    count = depth = 0
    with closing(read_ahead(well_formed_text(file, encoding, _NoTree()), _BLOCKS_AHEAD)) as blocks:
        for block in blocks:
            found, depth = _select(block, depth, words, file)
            count += len(found.codes)
            if count >= BATCH_TAGS and len(children := np.flatnonzero(found.depths <= 1)):
                yield Tags.concat([*held, found.between(0, children[-1])])
                held, found, count = [], found.between(children[-1]), 0
            held.append(found)
    yield Tags.concat(held)


def keyed_elements(texts: pl.Series) -> pl.DataFrame:
    """The `name`, `key` and `value` of each tag. Nearly all are spelled in one way, which is
    much faster to take apart than any."""
    opening, key, middle, value, closing = texts.str.split_exact('"', 4).struct.unnest()
    usual = opening.is_in([f"{name} key=" for name in _USUAL_TYPES]) & (middle == " value=")
    usual &= closing.is_not_null() & ~(key + value).str.contains_any(["&", "\t", "\n"])
    found = pl.DataFrame({"name": opening.str.strip_suffix(" key="), "key": key, "value": value})
    rest = (~usual.fill_null(False)).arg_true()
    others = texts.gather(rest)
    parsed = (
        element_names(others),
        attribute_values(others, "key"),
        attribute_values(others, "value"),
    )
    return pl.DataFrame(
        [column.scatter(rest, new) for column, new in zip(found, parsed, strict=True)]
    )


def element_names(texts: pl.Series) -> pl.Series:
    """Without a namespace's prefix."""
    return texts.str.extract(r"^(?:[^ \t\n/>:]+:)?([^ \t\n/>]+)")


def attribute_values(texts: pl.Series, name: str) -> pl.Series:
    """The value of an XML attribute in each tag, or null."""
    pattern = rf"^[^\s/>]+(?:\s+[^\s=>]+\s*=\s*{_QUOTED})*?\s+{name}\s*=\s*({_QUOTED})"
    values = texts.str.extract(pattern.replace(r"\s", r"[ \t\n]")).str.slice(1).str.head(-1)
    values = values.str.replace_many({"\t": " ", "\n": " "})
    if len(escaped := values.str.contains("&", literal=True).arg_true()):
        values.scatter(escaped, [_REFERENCE.sub(_resolve, v) for v in values.gather(escaped)])
    return values


def _resolve(reference: re.Match[str]) -> str:
    mark, name = reference.groups()
    return chr(int(name, 16 if mark == "#x" else 10)) if mark else _ENTITIES.get(name, reference[0])


class _NoTree:
    """A parser with this target builds nothing, and does not need Python's lock."""

    def close(self) -> None:
        return


def _select(block: bytes, depth: int, words: Sequence[str], file: LogFile) -> tuple[Tags, int]:
    """The chosen tags of a block that begins at `depth`, and the depth at its end."""
    categories = pl.Categories.random()
    pieces = pl.Series([block]).cast(pl.String).str.split("<").item()[1:]
    numbered = pieces.cast(pl.Categorical(categories))
    codes = numbered.to_physical().to_numpy()
    texts = categories.to_series().head(int(codes.max(initial=0)) + 1).alias("text").drop_nulls()
    text = pl.col("text")
    closes, empty, wanted, too_large = (
        texts.to_frame()
        .select(
            closes=text.str.starts_with("/"),
            empty=text.str.contains(_WITH_NO_END_TAG),
            # A reference may spell any word.
            wanted=text.str.to_lowercase().str.contains_any([*words, "&#"]),
            too_large=text.str.len_bytes() > MAX_FIELD_CHARACTERS,
        )
        .to_numpy()
        .T
    )
    if too_large.any():
        raise too_long(file)
    opens = ~closes & ~empty
    depths = np.cumsum((opens.astype(np.int8) - closes).take(codes), dtype=np.int32) + depth
    if depths.max(initial=0) > MAX_DEPTH:
        raise InputError(f"{file.name} nests elements deeper than the limit of {MAX_DEPTH}.")
    kept = opens | (wanted & ~closes)
    chosen = np.flatnonzero(kept.take(codes))
    numbers, codes = np.cumsum(kept, dtype=np.uint32) - 1, codes[chosen]
    found = Tags(texts.filter(kept), numbers.take(codes), depths[chosen] - opens.take(codes))
    return found, int(depths[-1]) if len(depths) else depth
