"""From batches of rows, whatever file they come from, to a compact log."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.cases.completion import finished_cases
from fedpm_client.logs.cases.lifecycle import has_own_statuses, standard_spelling
from fedpm_client.logs.formats.columns import attribute_column
from fedpm_client.logs.log import EventLog
from fedpm_client.logs.names import counted, folded, listed, quoted, spellings_of, tidy
from fedpm_client.logs.raw import EventKind, RawLog, Reading
from fedpm_client.logs.times.time_column import TimeColumn
from fedpm_client.logs.times.time_formats import INVALID
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import ReadingPlan, ReadOptions

MAX_ACTIVITIES = 50_000
# How a spreadsheet saves a number of twelve digits or more.
_ROUNDED_ID = r"^[1-9][.,][0-9]{1,5}E\+(?:1[1-9]|[2-9][0-9])$"


class LogBuilder:
    """Takes batches with the columns row, case and activity, perhaps timestamp and transition,
    and an `attribute_column` for each attribute. Text has no spaces around it, and is null
    where blank.

    Batches from a log of traces also number them, in the column trace. There `row` counts within
    the trace, and events keep their order. The rows of a table are sorted by time."""

    def __init__(self, source: str, options: ReadOptions, attributes: Sequence[str]) -> None:
        self.source = source
        self.options = options
        self.attributes = attributes
        self.settings: dict[str, str] = {}
        self.found: dict[str, object] = {}
        """The options that were worked out from the file."""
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
        if (blank := batch["activity"].is_null()).any():
            raise InputError(
                f"{self.source}, {_place(batch, blank.arg_true()[0])} has no activity. "
                "Fill it in or remove it, or name the right column or attribute with --activity."
            )
        times = (
            batch["timestamp"]
            if "timestamp" in batch
            else pl.Series(dtype=pl.String).clear(len(batch))
        )
        transition = pl.col("transition").fill_null("") if "transition" in batch else pl.lit("")
        texts = batch.select(pl.exclude("transition", "timestamp"), transition=transition)
        # Case ids that outgrow the processor's cache take as long to look up as times to read.
        with ThreadPoolExecutor(1) as thread:
            coded = thread.submit(texts.cast, dict(self._types.items()))
            self._times.add(times, partial(_place, batch))
        self._batches.append(coded.result())

    def build(self, renaming: Mapping[str, str]) -> RawLog:
        if not self._batches:
            raise InputError(f"{self.source} has no events. Check that the export is complete.")
        of_traces = "trace" in self._batches[0]
        log, kinds, cases = self._in_file_order(renaming, "trace" if of_traces else "case")
        if of_traces:
            self._note_disorder(log)
        elif not _in_order(cases, log.times):
            order = _by_case_and_time(cases, log.times)
            log = log.reorder(order)
            self._note_ties_in_reverse(log, order)
        rule = self.options.complete_when
        log = replace(
            log,
            finished=finished_cases(log, kinds, rule),
            finished_is_guess=rule is None and log.times is not None,
        )
        own_statuses = has_own_statuses(log, [kind.transition for kind in kinds])
        found = self.found | {"time_format": self._times.order, "own_statuses": own_statuses}
        plan = ReadingPlan.parse(found | self.options.model_dump(exclude_none=True))
        return RawLog(log, kinds, self._reading(log), self.options, plan)

    def _in_file_order(
        self, renaming: Mapping[str, str], case_column: str
    ) -> tuple[EventLog, tuple[EventKind, ...], NDArray[np.int32]]:
        """The log before its events are grouped, its kinds of event, and each event's case."""
        events = pl.concat(self._batches)
        self._batches.clear()
        cases, firsts = _numbered(_codes(events, case_column))
        if case_column != "case":
            repeated = len(firsts) - events["case"].gather(firsts).n_unique()
            self.note(repeated, "trace", "with the id of an earlier one: kept as separate cases")
        case_ids = events["case"].gather(firsts).cast(pl.String)
        if case_column == "case" and (rounded := case_ids.str.contains(_ROUNDED_ID)).any():
            first = rounded.arg_true()[0]
            raise InputError(
                f"{self.source}, {_place(events, int(firsts[first]))}: a spreadsheet has rounded "
                f"the case id to {quoted(case_ids[first])}, so different cases may share it. "
                "Export the log again, with the ids as text."
            )
        codes, kinds = self._kinds(events, renaming)
        log = EventLog(
            case_ids=case_ids,
            offsets=np.concatenate(([0], np.cumsum(np.bincount(cases)))),
            activities=tuple(kind.name for kind in kinds),
            codes=codes,
            times=self._times.finish(partial(_place, events)),
            finished=np.ones(len(firsts), np.bool_),
            attributes=events.select(
                pl.col(attribute_column(name)).alias(name) for name in self.attributes
            ),
        )
        return log, kinds, cases

    def _kinds(
        self, events: pl.DataFrame, renaming: Mapping[str, str]
    ) -> tuple[NDArray[np.int32], tuple[EventKind, ...]]:
        activities, transitions = (_codes(events, role) for role in ("activity", "transition"))
        width = int(transitions.max()) + 1
        if (count := (int(activities.max()) + 1) * width) > MAX_ACTIVITIES:
            raise InputError(
                f"{self.source} has {count:,} different activities, counting each with each "
                f"transition, and the limit is {MAX_ACTIVITIES:,}. Name the right columns with "
                "--activity and --transition."
            )
        codes, firsts = _numbered(activities * width + transitions)
        names = [tidy(name) for name in events["activity"].gather(firsts)]
        kinds = tuple(
            EventKind(
                name,
                renaming.get(name, renaming.get(folded(name), name)),
                standard_spelling(transition),
            )
            for name, transition in zip(names, events["transition"].gather(firsts), strict=True)
        )
        if renaming:
            kept = sorted({n for n in names if n not in renaming and folded(n) not in renaming})
            self.settings["renamed"] = f"{len(set(names)) - len(kept)} of {len(set(names))} names"
            self.note(len(kept), "name", f"not in the --rename table, and kept: {listed(kept)}")
        alike = spellings_of(kind.name for kind in kinds).values()
        twins = [name for names in alike if len(names) > 1 for name in names]
        remark = f"alike but for letter case or spacing, and kept apart: {listed(twins)}"
        self.note(len(twins), "name", f"{remark}. Join them with --rename")
        return codes, kinds

    def _note_disorder(self, log: EventLog) -> None:
        if log.times is not None:
            backwards = log.times[1:] < log.times[:-1]
            backwards[log.offsets[1:-1] - 1] = False
            self.note(int(backwards.sum()), "event", "earlier than the one before: kept in place")

    def _note_ties_in_reverse(self, log: EventLog, rows: NDArray[np.int64]) -> None:
        """A sort with the newest first may or may not have reversed the rows that tie."""
        if not (tied := log.ties()).any():
            return
        later = ~tied
        later[log.offsets[:-1]] = False
        if later.any() and (rows[1:] < rows[:-1])[later[1:]].all():
            self.note(
                int(tied.sum()),
                "event",
                "with the time of the one before, in a file with the newest first: kept in the "
                "file's order, which may be backwards. Export the oldest first, or use --ties",
            )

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


def _codes(events: pl.DataFrame, column: str) -> NDArray[np.uint32]:
    return events[column].to_physical().to_numpy()


def _numbered(codes: NDArray[np.uint32]) -> tuple[NDArray[np.int32], NDArray[np.uint32]]:
    """Number categories in order of first appearance, and tell where each first appears."""
    firsts = np.full(int(codes.max()) + 1, len(codes), np.uint32)
    np.minimum.at(firsts, codes, np.arange(len(codes), dtype=np.uint32))
    firsts = np.sort(firsts[firsts < len(codes)])
    numbers = np.zeros(int(codes.max()) + 1, np.int32)
    numbers[codes[firsts]] = np.arange(len(firsts))
    return numbers[codes], firsts


def _in_order(cases: NDArray[np.int32], times: NDArray[np.datetime64] | None) -> bool:
    follows = cases[1:] == cases[:-1]
    if times is not None:
        follows &= times[1:] >= times[:-1]
    return bool((follows | (cases[1:] > cases[:-1])).all())


def _by_case_and_time(
    cases: NDArray[np.int32], times: NDArray[np.datetime64] | None
) -> NDArray[np.int64]:
    """The order of the rows. The file breaks ties, and a row with no time stays behind the one
    before it in its case."""
    order = _stable_order(cases)
    if times is None or (times[1:] >= times[:-1]).all():
        return order
    cases, moments = cases[order], times[order].view(np.int64)
    follows = np.append(False, cases[1:] == cases[:-1])
    if (missing := follows & (moments == INVALID)).any():
        moments = moments[np.maximum.accumulate(np.where(missing, 0, np.arange(len(cases))))]
    if (follows[1:] & (moments[1:] < moments[:-1])).any():
        by_time = np.argsort(moments, kind="stable")
        order = order[by_time[_stable_order(cases[by_time])]]
    return order


def _stable_order(numbers: NDArray[np.int32]) -> NDArray[np.int64]:
    """A stable argsort, many times faster: each number is sorted with its place in its low bits."""
    keys = numbers.astype(np.int64) << 32
    keys |= np.arange(len(numbers), dtype=np.uint32)
    keys.sort()
    keys &= 2**32 - 1
    return keys
