"""Streaming chosen elements out of a large XML file, with no Python call for each.

libxml2 checks on a second thread that each block is well-formed. In well-formed XML without its
comments, every `<` begins a tag, so arrays of positions give the tree's structure, and only the
few distinct tags of interest need parsing."""

import codecs
import re
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np
import polars as pl
from lxml import etree
from numpy.typing import NDArray

from fedpm_client.logs.formats.files import MAX_FIELD_CHARACTERS, LogFile, read_ahead
from fedpm_shared.errors import InputError

MAX_DEPTH = 100
BLOCK_CHARACTERS = 2**19
BATCH_TAGS = 2**16
_BLOCKS_AHEAD = 8
"""Enough to keep the second thread busy while a whole batch is in use."""

_BYTE_ORDERS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
    b"<\0": "utf-16-le",
    b"\0<": "utf-16-be",
}
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_ASIDES = re.compile(
    rb"<(?:!--.*?-->|!\[CDATA\[.*?\]\]>|\?.*?\?>|!DOCTYPE\s+[\w:]+\s*>|(?P<unfinished>[!?].*))",
    re.DOTALL,
)
_TAG = re.compile(rb"""<(?:[^>"']|"[^"]*"|'[^']*')*>""")
_REFERENCE = re.compile(r"&(#x|#)?(\w+);")
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_LOWER_ASCII = bytes(range(128)).lower() + b"?" * 128
_QUOTED = r"""(?:"[^"]*"|'[^']*')"""


class _Tags(NamedTuple):
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    opens: NDArray[np.bool_]
    closes: NDArray[np.bool_]
    depths: NDArray[np.int32]
    """How many elements are open after each."""


def is_xml(head: bytes) -> bool:
    return head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")


def declared_encoding(file: LogFile) -> str:
    for mark, encoding in _BYTE_ORDERS.items():
        if file.head.startswith(mark):
            return encoding
    name = found[1].decode() if (found := _DECLARED.match(file.head)) else "utf-8"
    try:
        # .NET declares UTF-16 in files that it then saves as UTF-8.
        return name.lower() if "<".encode(name) == b"<" else "utf-8"
    except LookupError, UnicodeError:
        raise InputError(
            f"{file.name} declares the unknown encoding {name!r}. Name it with --encoding."
        ) from None


def start_tags(file: LogFile, encoding: str, words: Sequence[str]) -> Generator[pl.DataFrame]:
    """The columns `tag` and `depth`, which is 0 at the root, in batches that end between the
    root's children. They hold the elements that have an end tag or may have one of `words` in
    their start tag, in any letter case."""
    held: list[pl.DataFrame] = []
    count = 0
    with closing(read_ahead(_tagged_blocks(file, encoding), _BLOCKS_AHEAD)) as blocks:
        for block, tags in blocks:
            found = _select(block, tags, words)
            count += len(found)
            if count >= BATCH_TAGS and len(children := (found["depth"] <= 1).arg_true()):
                yield pl.concat([*held, found[: children[-1]]])
                held, found, count = [], found[children[-1] :], 0
            held.append(found)
    yield pl.concat(held)


def element_names(tags: pl.Series) -> pl.Series:
    """Without a namespace's prefix."""
    return tags.str.extract(r"^<(?:[^\s/>:]+:)?([^\s/>]+)")


def attribute_values(tags: pl.Series, name: str) -> pl.Series:
    """The value of an XML attribute in each tag, or null."""
    pattern = rf"^<[^\s/>]+(?:\s+[^\s=]+\s*=\s*{_QUOTED})*?\s+{name}\s*=\s*({_QUOTED})"
    values = tags.str.extract(pattern.replace(r"\s", r"[ \t\n]")).str.slice(1).str.head(-1)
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


def _tagged_blocks(file: LogFile, encoding: str) -> Generator[tuple[bytes, _Tags]]:
    depth = 0
    for block in well_formed_text(file, encoding, _NoTree()):
        if len((tags := _find_tags(block, depth)).starts):
            _check_limits(tags, file)
            depth = int(tags.depths[-1])
            yield block, tags


def well_formed_text(file: LogFile, encoding: str, target: object) -> Generator[bytes]:
    """The file in UTF-8 with only its tags and text, in blocks that end before a tag. `target`
    is that of the parser which checks it."""
    parser = etree.XMLParser(target=target, encoding="utf-8", resolve_entities="internal")
    with file.open_text(encoding) as text:
        rest = b""
        data = text.read(BLOCK_CHARACTERS).lstrip("\ufeff \t\n").encode()
        try:
            while data:
                block, rest = _without_asides(rest + data)
                if rest.startswith(b"<!DOCTYPE") and b">" in rest:
                    raise InputError(
                        f"{file.name} defines XML entities or a DTD, which are refused. "
                        "Remove its DOCTYPE."
                    )
                if len(rest) > 2 * MAX_FIELD_CHARACTERS:
                    raise _too_long(file)
                parser.feed(data)
                yield block
                data = text.read(BLOCK_CHARACTERS).encode()
            parser.close()
        except etree.XMLSyntaxError as error:
            raise InputError(
                f"{file.name} is cut short or damaged: {error.msg}. Copy or export it again."
            ) from None
    yield rest


def _without_asides(data: bytes) -> tuple[bytes, bytes]:
    """Remove comments, CDATA and instructions, and split off what may be unfinished."""
    if any(mark in data and b"<" + mark in data for mark in (b"!", b"?")):
        *pieces, unfinished, last = [None, *_ASIDES.split(data)]
        data = b"".join(filter(None, [*pieces, last]))
        if unfinished:
            return data, b"<" + unfinished
    cut = data.rfind(b"<")
    return (data, b"") if cut < 0 else (data[:cut], data[cut:])


def _find_tags(block: bytes, depth: int) -> _Tags:
    text = np.frombuffer(block, np.uint8)
    starts, ends = np.flatnonzero(text == ord("<")), np.flatnonzero(text == ord(">"))
    if len(ends) != len(starts):
        # A value or text holds a `>`, so the tags before those take a closer look.
        first = np.searchsorted(ends, np.append(starts, len(block)))
        ends = np.append(ends, len(block) - 1)[first[:-1]]
        for index in np.flatnonzero(np.diff(first) > 1):
            if tag := _TAG.match(block, starts[index]):
                ends[index] = tag.end() - 1
    closes = text.take(starts + 1, mode="clip") == ord("/")
    opens = ~closes & (text[ends - 1] != ord("/"))
    depths = depth + np.cumsum(opens.view(np.int8) - closes.view(np.int8), dtype=np.int32)
    return _Tags(starts, ends, opens, closes, depths)


def _check_limits(tags: _Tags, file: LogFile) -> None:
    if tags.depths.max() > MAX_DEPTH:
        raise InputError(f"{file.name} nests elements deeper than the limit of {MAX_DEPTH}.")
    if (tags.ends - tags.starts).max() > MAX_FIELD_CHARACTERS:
        raise _too_long(file)


def _too_long(file: LogFile) -> InputError:
    return InputError(f"{file.name} has an XML tag or comment over the limit of 1 MB. Shorten it.")


def _select(block: bytes, tags: _Tags, words: Sequence[str]) -> pl.DataFrame:
    # polars counts characters, which are bytes only in ASCII. A reference may spell any word.
    searched = pl.Series([block.translate(_LOWER_ASCII)]).cast(pl.String)
    patterns = [word.encode().translate(_LOWER_ASCII).decode() for word in (*words, "&#")]
    hits = searched.str.find_many(patterns, leftmost=True)
    chosen = tags.opens | (tags.depths <= 1)
    chosen[np.searchsorted(tags.starts, hits.item().to_numpy(), "right") - 1] = True
    chosen &= ~tags.closes
    places = np.flatnonzero(chosen)
    starts = tags.starts[places]
    spans = (
        pl.lit(pl.Series([block]))
        .first()
        .bin.slice(pl.lit(starts), pl.lit(tags.ends[places] - starts + 1))
    )
    return pl.select(tag=spans.cast(pl.String), depth=tags.depths[places] - tags.opens[places])
