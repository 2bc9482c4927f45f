"""From batches of rows, whatever file they come from, to a compact log."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.columns import attribute_column
from fedpm_client.logs.completion import finished_cases
from fedpm_client.logs.lifecycle import standard_spelling
from fedpm_client.logs.log import EventLog
from fedpm_client.logs.names import counted, folded, listed, quoted, tidy
from fedpm_client.logs.raw import EventKind, RawLog, Reading
from fedpm_client.logs.timestamps import TimeColumn
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import ReadOptions

MAX_ACTIVITIES = 50_000


class LogBuilder:
    """Takes batches with the columns row, case and activity, perhaps timestamp and transition,
    and an `attribute_column` for each attribute. Text has no spaces around it.

    Batches from a log of traces also number them, in the column trace. There `row` counts within
    the trace, and events keep their order. The rows of a table are sorted by time."""

    def __init__(self, source: str, options: ReadOptions, attributes: Sequence[str]) -> None:
        self.source = source
        self.options = options
        self.attributes = attributes
        self.settings: dict[str, str] = {}
        self._counts: dict[tuple[str, str], int] = {}
        self._batches: list[pl.DataFrame] = []
        self._times = TimeColumn(source, options)
        # Each column has a dictionary of its own, which is freed with it.
        self._types = {
            name: pl.Categorical(pl.Categories.random())
            for name in ("case", "activity", "transition")
        }

    def note(self, count: int, noun: str, remark: str) -> None:
        """Count something that was skipped or assumed, for the summary."""
        if count:
            self._counts[noun, remark] = self._counts.get((noun, remark), 0) + count

    def add(self, batch: pl.DataFrame) -> None:
        if batch.is_empty():
            return
        if "transition" not in batch:
            batch = batch.with_columns(transition=pl.lit(""))
        batch = batch.with_columns(pl.col("activity", "transition").fill_null(""))
        if (blank := batch["activity"] == "").any():
            raise InputError(
                f"{self.source}, {_place(batch, blank.arg_true()[0])} has no activity. "
                "Fill it in or remove it, or name the right column or attribute with --activity."
            )
        times = batch["timestamp"] if "timestamp" in batch else pl.Series().clear(len(batch))
        self._times.add(times, partial(_place, batch))
        self._batches.append(batch.drop("timestamp", strict=False).cast(dict(self._types.items())))

    def build(self, renaming: Mapping[str, str]) -> RawLog:
        if not self._batches:
            raise InputError(f"{self.source} has no events. Check that the export is complete.")
        events = pl.concat(self._batches)
        self._batches.clear()
        times = self._times.finish(partial(_place, events))
        cases, firsts = _numbered(events["trace" if "trace" in events else "case"])
        codes, kinds = self._kinds(events, renaming)
        attributes = events.select(
            pl.col(attribute_column(name)).alias(name) for name in self.attributes
        )
        log = EventLog(
            case_ids=events["case"].gather(firsts).cast(pl.String),
            offsets=np.concatenate(([0], np.cumsum(np.bincount(cases)))),
            activities=tuple(kind.name for kind in kinds),
            codes=codes,
            times=times,
            finished=np.ones(len(firsts), np.bool_),
            attributes=attributes,
        )
        of_traces = "trace" in events
        del events
        if of_traces:
            self._note_oddities(log)
        elif (order := _by_case_and_time(cases, times)) is not None:
            log = log.reorder(order)
        rule = self.options.complete_when
        log = replace(
            log,
            finished=finished_cases(log, kinds, rule),
            finished_is_guess=rule is None and times is not None,
        )
        return RawLog(log, kinds, self._reading(log), self.options)

    def _kinds(
        self, events: pl.DataFrame, renaming: Mapping[str, str]
    ) -> tuple[NDArray[np.int32], tuple[EventKind, ...]]:
        activities, transitions = events["activity"], events["transition"]
        pairs = activities.to_physical().cast(pl.Int64) * 2**32 + transitions.to_physical()
        codes, firsts = _numbered(pairs)
        if len(firsts) > MAX_ACTIVITIES:
            raise InputError(
                f"{self.source} has {len(firsts):,} different activities, and the limit is "
                f"{MAX_ACTIVITIES:,}. Name the right column with --activity."
            )
        names = [tidy(name) for name in activities.gather(firsts)]
        kinds = tuple(
            EventKind(name, renaming.get(name, renaming.get(folded(name), name)), spelled)
            for name, spelled in zip(
                names, map(standard_spelling, transitions.gather(firsts)), strict=True
            )
        )
        if renaming:
            kept = sorted({n for n in names if n not in renaming and folded(n) not in renaming})
            self.settings["renamed"] = f"{len(set(names)) - len(kept)} of {len(set(names))} names"
            self.note(len(kept), "name", f"not in the --rename table, and kept: {listed(kept)}")
        return codes, kinds

    def _note_oddities(self, log: EventLog) -> None:
        repeated = log.cases - log.case_ids.n_unique()
        self.note(repeated, "trace", "with the id of an earlier one: kept as separate cases")
        if log.times is not None:
            backwards = log.times[1:] < log.times[:-1]
            backwards[log.offsets[1:-1] - 1] = False
            self.note(int(backwards.sum()), "event", "earlier than the one before: kept in place")

    def _reading(self, log: EventLog) -> Reading:
        notes = []
        if log.times is None:
            notes.append("The log has no times, so events keep the order of the file.")
        else:
            self.note(int(np.isnat(log.times).sum()), "event", "with no time: kept in place")
        notes += [f"{counted(n, noun)} {remark}." for (noun, remark), n in self._counts.items()]
        return Reading(
            self.source, self.settings | self._times.settings, (*notes, *self._times.notes)
        )


def _place(events: pl.DataFrame, index: int) -> str:
    row = events["row"][index]
    if "trace" in events:
        return f"event {row} of case {quoted(events['case'][index])}"
    return f"row {row}"


def _numbered(values: pl.Series) -> tuple[NDArray[np.int32], pl.Series]:
    """Number values in order of first appearance, and tell where each first appears."""
    values = values.to_physical()
    firsts = values.arg_unique()
    numbers = values.replace_strict(values.gather(firsts), np.arange(len(firsts), dtype=np.int32))
    return numbers.to_numpy(), firsts


def _by_case_and_time(
    cases: NDArray[np.int32], times: NDArray[np.datetime64] | None
) -> NDArray[np.int64] | None:
    """The order of the rows, or None if they are in order. The file breaks ties, and a row with
    no time stays behind the one before it in its case."""
    moments = np.zeros(len(cases), np.int64) if times is None else times.view(np.int64)
    if times is not None and np.isnat(times).any():
        rows = pl.DataFrame({"case": cases, "time": times})
        filled = rows.select(pl.col("time").forward_fill().over("case")).to_series()
        moments = filled.to_numpy().view(np.int64)
    steps = np.diff(cases)
    if ((steps > 0) | ((steps == 0) & (moments[1:] >= moments[:-1]))).all():
        return None
    rows = pl.DataFrame({"case": cases, "time": moments})
    order = rows.select(pl.arg_sort_by("case", "time", maintain_order=True)).to_series()
    return order.to_numpy().astype(np.int64)
