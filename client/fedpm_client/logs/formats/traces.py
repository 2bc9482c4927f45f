"""What logs of traces share, in XES files and in pm4py: which attribute plays which role."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from fedpm_client.logs.cases import lifecycle
from fedpm_client.logs.events.case_ids import ids_from_content
from fedpm_client.logs.formats.columns import (
    CASE_PREFIX,
    NONE,
    MissingColumnError,
    attribute_column,
)
from fedpm_client.logs.log_builder import LogBuilder
from fedpm_client.logs.names import folded, listed, quoted
from fedpm_client.logs.times.placeholders import without_blanks
from fedpm_client.logs.values import as_text
from fedpm_shared.errors import InputError

STANDARD_KEYS = {
    "case": "concept:name",
    "activity": "concept:name",
    "timestamp": "time:timestamp",
    "transition": "lifecycle:transition",
}

Lookup = Callable[[str], pl.Series | None]
"""For each event of a batch, the value under a key in lower case, or None if none has the key."""


class TraceReader:
    """Turns the attributes of events and of their traces into batches for a builder."""

    def __init__(
        self,
        builder: LogBuilder,
        classifiers: Mapping[str, Sequence[str]],
        present: Callable[[], Iterable[str]],
    ) -> None:
        """`present` finds keys that the log does have, for a message."""
        self._builder = builder
        self._present = present
        options = builder.options
        given = {role: key for role in STANDARD_KEYS if (key := getattr(options, role))}
        self._roles = {
            role: key.split("+")
            for role, key in (STANDARD_KEYS | given).items()
            if key.lower() != NONE or role in ("case", "activity")
        }
        self._has_standard_lifecycle = not options.transition
        if options.classifier:
            self._roles["activity"] = list(_classifier(builder, classifiers))
        builder.notes.settings |= {role: " + ".join(keys) for role, keys in self._roles.items()}
        self._roles |= {attribute_column(name): [name] for name in builder.attributes}
        self._unseen = {
            key
            for role, keys in self._roles.items()
            if role in given or role not in STANDARD_KEYS
            for key in keys
        }
        """The keys that the user named and no batch has had."""

    @property
    def keys(self) -> list[str]:
        """Every key that is looked up."""
        named = [key for keys in self._roles.values() for key in keys]
        named += [lifecycle.STATE_KEY] * self._has_standard_lifecycle
        return sorted({spelling for key in named for spelling in _spellings(key)})

    def add(self, events: pl.DataFrame, of_event: Lookup, of_trace: Lookup) -> None:
        """`events` has the columns trace, counted from 1 through the log, and row."""
        for role, keys in self._roles.items():
            # An event with no name must not take the name of its trace.
            levels = [of_trace] if role == "case" else [of_event]
            parts = []
            for key in keys:
                scope = levels if role in STANDARD_KEYS else [of_event, of_trace]
                scope = [of_trace] if key.startswith(CASE_PREFIX) else scope
                found = [v for at in scope for k in _spellings(key) if (v := at(k)) is not None]
                if found:
                    self._unseen.discard(key)
                parts.append(pl.coalesce(found) if found else pl.lit(None, pl.String))
            separator = " " if role == "timestamp" else "+"
            joined = pl.concat_str(parts, separator=separator, ignore_nulls=True)
            value = parts[0] if len(parts) == 1 else joined
            events = events.with_columns(value.str.strip_chars().replace("", None).alias(role))
        if len(events) and self._unseen.issuperset(self._roles["activity"]):
            self.check_keys()
        if "timestamp" in events:
            events = events.with_columns(without_blanks(events["timestamp"]))
        if self._has_standard_lifecycle and (states := of_event(lifecycle.STATE_KEY)) is not None:
            self._builder.notes.settings["state"] = lifecycle.STATE_KEY
            events = events.with_columns(
                pl.col("transition").fill_null(lifecycle.from_states(states))
            )
        if events["case"].has_nulls():
            ids = ids_from_content(events.filter(pl.col("case").is_null()), self._builder.nameless)
            self._builder.notes.count(len(ids), "trace", "with no id: named by content")
            given = pl.col("trace").replace_strict(ids, default=None)
            events = events.with_columns(pl.col("case").fill_null(given))
        self._builder.add(events)

    def check_keys(self) -> None:
        if self._unseen:
            raise MissingColumnError(
                f"{self._builder.source} has no attribute {listed(sorted(self._unseen))}. "
                f"Its attributes include {listed(dict.fromkeys(self._present()))}.",
                self._unseen,
            )


def classifier_keys(keys: str) -> list[str]:
    """XES separates keys by spaces, and quotes those that hold one."""
    return [within or bare for within, bare in re.findall(r"'([^']*)'|(\S+)", keys)]


def read_pm4py(log: Any, builder: LogBuilder) -> None:
    if len(log) and isinstance(log[0], Mapping):
        raise InputError("This is a pm4py event stream. Pass pm4py.convert_to_dataframe(stream).")
    builder.notes.count(sum(not len(trace) for trace in log), "trace", "with no events: skipped")
    owners = [trace.attributes for trace in log for _ in trace]
    events = [event for trace in log for event in trace]
    traces = TraceReader(builder, log.classifiers, lambda: [*events[0], *owners[0]])
    places = [(t, row) for t, trace in enumerate(log, 1) for row in range(1, len(trace) + 1)]
    frame = pl.DataFrame(places, ["trace", "row"], orient="row")
    if events:
        traces.add(frame, _lookup(events), _lookup(owners))
        traces.check_keys()


def _lookup(records: Sequence[Mapping[str, object]]) -> Lookup:
    keys = {str(key).lower(): key for key in set[str]().union(*records)}

    def values(key: str) -> pl.Series | None:
        if key not in keys:
            return None
        return pl.Series([as_text(record.get(keys[key])) for record in records], dtype=pl.String)

    return values


def _spellings(key: str) -> list[str]:
    key = key.strip().lower()
    also = [key.removeprefix(CASE_PREFIX)] if ":" in key else [f"org:{key}"]
    return list(dict.fromkeys([key, *also]))


def _classifier(builder: LogBuilder, classifiers: Mapping[str, Sequence[str]]) -> Sequence[str]:
    wanted = builder.options.classifier or ""
    for name, keys in classifiers.items():
        if folded(name) == folded(wanted) and keys:
            return keys
    raise InputError(
        f"{builder.source} has no classifier {quoted(wanted)}. "
        f"It has {listed(classifiers) or 'none'}. Choose one, or use --activity."
    )
