"""XES, the XML format of event logs (IEEE 1849)."""

from contextlib import closing
from itertools import islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.formats import markup
from fedpm_client.logs.formats.files import LogFile
from fedpm_client.logs.formats.traces import Lookup, TraceReader, classifier_keys
from fedpm_client.logs.log_builder import LogBuilder
from fedpm_client.logs.names import quoted
from fedpm_shared.errors import InputError

_EMPTY_ELEMENTS = [name + mark for name in ("event", "trace") for mark in "/ \t\n"]
"""One of these is in the tag of an event or trace that has no end tag."""


def read_xes(file: LogFile, encoding: str, builder: LogBuilder) -> None:
    builder.notes.settings |= {"format": "XES", "encoding": encoding}
    traces = TraceReader(
        builder,
        _classifiers(file, encoding) if builder.options.classifier else {},
        lambda: markup.attribute_values(_first_tags(file, encoding), "key").drop_nulls(),
    )
    count = 0
    with closing(markup.start_tags(file, encoding, [*_EMPTY_ELEMENTS, *traces.keys])) as batches:
        for tags in batches:
            count += _add_traces(_Elements(tags), count, traces, builder)
    if count:
        traces.check_keys()


class _Elements:
    """A batch of start tags."""

    def __init__(self, tags: markup.Tags) -> None:
        self.depths, self._codes = tags.depths, tags.codes.astype(np.int64)
        self._names, keys, values = markup.keyed_elements(tags.texts)
        self._keys, self._values = keys.str.to_lowercase(), values.extend_constant(None, 1)

    def root(self) -> str | None:
        roots = self._codes[self.depths == 0]
        return str(self._names[int(roots[0])]) if len(roots) else None

    def named(self, name: str) -> NDArray[np.bool_]:
        return self._where(self._names, name)

    def owners(self, parents: NDArray[np.bool_], depth: int) -> NDArray[np.int64]:
        """For each element, which of `parents`, all at `depth`, it is a child of, or -1."""
        at_depth = self.depths == depth
        numbers = np.append(-1, np.where(parents, np.cumsum(parents) - 1, -1)[at_depth])
        return np.where(self.depths == depth + 1, numbers[np.cumsum(at_depth)], -1)

    def lookup(self, owners: NDArray[np.int64], wanted: NDArray[np.int64]) -> Lookup:
        """Finds the attributes of the `wanted` owners."""

        def values(key: str) -> pl.Series | None:
            keyed = np.flatnonzero(self._where(self._keys, key))
            if not len(keyed := keyed[owners[keyed] >= 0]):
                return None
            codes = np.full(len(owners), len(self._values) - 1, np.uint32)
            codes[owners[keyed]] = self._codes[keyed]
            return self._values.gather(codes[wanted])

        return values

    def _where(self, distinct: pl.Series, text: str) -> NDArray[np.bool_]:
        found: NDArray[np.bool_] = distinct.eq_missing(text).to_numpy()
        return found.take(self._codes) if found.any() else np.zeros(len(self._codes), np.bool_)


def _add_traces(elements: _Elements, earlier: int, traces: TraceReader, builder: LogBuilder) -> int:
    """Pass on a batch's events, and tell how many traces it has."""
    if (root := elements.root()) not in (None, "log"):
        raise InputError(
            f"{builder.source} is XML, but not XES: its root is {quoted(root)} and not 'log'. "
            "Export it as XES or CSV."
        )
    is_trace = elements.named("trace") & (elements.depths == 1)
    trace_of = elements.owners(is_trace, depth=1)
    is_event = elements.named("event") & (trace_of >= 0)
    strays = int(elements.named("event").sum() - is_event.sum())
    builder.notes.count(strays, "event", "outside any trace: skipped")

    owners = trace_of[is_event]
    lengths = np.bincount(owners, minlength=int(is_trace.sum()))
    builder.notes.count(int((lengths == 0).sum()), "trace", "with no events: skipped")
    events = np.arange(len(owners))
    rows = events - (np.cumsum(lengths) - lengths)[owners] + 1
    traces.add(
        pl.DataFrame({"trace": earlier + owners + 1, "row": rows}).cast(pl.UInt32),
        of_event=elements.lookup(elements.owners(is_event, depth=2), events),
        of_trace=elements.lookup(trace_of, owners),
    )
    return len(lengths)


def _first_tags(file: LogFile, encoding: str) -> pl.Series:
    """The tags of the log's header and of its first traces."""
    with closing(markup.start_tags(file, encoding, ["key"])) as batches:
        tags = markup.Tags.concat(list(islice(batches, 2)))
    return tags.texts.gather(tags.codes).unique(maintain_order=True)


def _classifiers(file: LogFile, encoding: str) -> dict[str, list[str]]:
    tags = _first_tags(file, encoding)
    known = set(markup.attribute_values(tags, "key"))
    tags = tags.filter(markup.element_names(tags) == "classifier")
    names, keys = (markup.attribute_values(tags, name).fill_null("") for name in ("name", "keys"))
    # Disco does not quote a key that holds a space.
    return {
        name: [key] if key in known else classifier_keys(key)
        for name, key in zip(names, keys, strict=True)
    }
