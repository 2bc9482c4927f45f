"""From batches of rows, whatever they come from, to a compact log."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.cases import lifecycle
from fedpm_client.logs.cases.completion import finished_cases
from fedpm_client.logs.events import case_ids
from fedpm_client.logs.events.event_order import order_events
from fedpm_client.logs.events.kinds import kinds_of
from fedpm_client.logs.events.overlap import repeats_across_files
from fedpm_client.logs.events.rows import Rows
from fedpm_client.logs.log import EventLog
from fedpm_client.logs.notes import Notes
from fedpm_client.logs.raw import EventKind, RawLog, Reading
from fedpm_client.logs.renaming import Renaming
from fedpm_client.logs.times.clocks import Clocks
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import ReadingPlan


class LogBuilder:
    """Takes the batches of one or more files, as `Rows` describes them. The rows of a table are
    sorted by time, and the events of a trace keep their order."""

    def __init__(
        self, name: str, options: ReadingPlan, attributes: Sequence[str], renaming: Renaming
    ) -> None:
        self.name = name
        self.source = name
        """The name of the present file."""
        self.options = options
        self.attributes = attributes
        self.notes = Notes()
        self.clocks = Clocks(options.clock_digits)
        self.nameless: Counter[str] = Counter()
        """The traces with no id so far, by their content."""
        self.guesses_transition = False
        """Whether a column was taken as the lifecycle for its first values alone."""
        self.other_times: dict[str, bool] = {}
        """Columns that may hold the events' times, if the chosen one is the end of their case,
        and whether their names say so."""
        self._renaming = renaming
        self._rows = Rows(options, attributes)

    def begin(self, source: str) -> None:
        """The next batches come from this file."""
        self.source = source
        self.notes.next_file()
        self._rows.next_file()

    def add(self, batch: pl.DataFrame) -> None:
        if not batch.is_empty():
            self._rows.add(batch, self.source)

    @property
    def placed_at_start(self) -> int:
        return self._rows.times.placed_at_start

    def build(self) -> RawLog:
        if not self._rows.count:
            raise InputError(f"{self.name} has no events. Check that the export is complete.")
        options, notes, column = self.options, self.notes, self._rows.times.column
        notes.next_file()
        kinds = kinds_of(self._rows.kinds, self._renaming, notes)
        log = self._in_order(tuple(kind.name for kind in kinds))
        if self.guesses_transition:
            kinds = self._with_checked_transitions(log, kinds)
        notes.count(
            self.placed_at_start, "row", "with no completion time: placed at the start time"
        )
        if log.times is None:
            notes.say("The log has no times, so events keep the order of the file.")
        else:
            notes.count(int(np.isnat(log.times).sum()), "event", "with no time: kept in place")
        notes.say(*column.notes, *case_ids.doubts_about(log.case_ids, log.lengths))

        rule = options.complete_when
        log = replace(
            log,
            finished=finished_cases(log, kinds, rule, must_match=not options.is_settled),
            finished_is_guess=rule is None and log.times is not None,
        )
        found = notes.agreed() | {
            "time_format": column.order,
            "real_dates": column.real_dates,
            "clock_digits": self.clocks.digits,
            "literal_names": self._renaming.literal_names,
            "own_statuses": lifecycle.has_own_statuses(log, [kind.transition for kind in kinds]),
        }
        found = {n: v for n, v in found.items() if v is not None and getattr(options, n) is None}
        if self._renaming:
            found["rename_activity"] = self._renaming.rows
        plan = ReadingPlan.of(options, **found).without("table", "query", "rename")
        reading = Reading(self.name, notes.all_settings() | column.settings, notes.sentences())
        return RawLog(log, kinds, reading, options, plan)

    def _in_order(self, activities: tuple[str, ...]) -> EventLog:
        rows, notes = self._rows, self.notes
        times = rows.times.finish()
        cases, ids, is_spread = rows.take_cases()
        offsets = np.concatenate(([0], np.cumsum(_counts(cases, len(ids)))))
        if rows.has_traces:
            repeated = len(ids) - ids.n_unique()
            notes.count(repeated, "trace", "with the id of an earlier one: kept as separate cases")
        order = order_events(cases, offsets, times, rows.files, self.options) if is_spread else None
        del cases
        taken, times = (order.rows, order.times) if order else (None, times)
        codes, attributes = rows.take_columns(taken)
        log = EventLog(
            case_ids=ids,
            offsets=offsets,
            activities=activities,
            codes=codes,
            times=None if times is None else times.view("datetime64[us]"),
            finished=np.ones(len(ids), np.bool_),
            attributes=attributes,
        )
        if order is None:
            self._note_disorder(log)
            return log
        notes.found["newest_first"] = order.newest_first
        if order.newest_first:
            remark = "with the time of another, in a file with the newest first: taken in reverse"
            notes.count(int(log.ties().sum()), "event", f"{remark} (--no-newest-first)")
        elif order.may_be_backwards:
            remark = "with the time of the one before, in an order that may be backwards"
            notes.count(int(log.ties().sum()), "event", f"{remark}: kept (--newest-first)")
        return self._without_overlap(log, taken) if len(rows.files) > 1 else log

    def _without_overlap(self, log: EventLog, taken: NDArray[np.int64] | None) -> EventLog:
        sizes = np.diff([*self._rows.files, log.events])
        files = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
        repeats = repeats_across_files(log, files if taken is None else files[taken])
        self.notes.count(len(repeats), "event", "that another file has too: counted once")
        kept = np.ones(log.events, np.bool_)
        kept[repeats] = False
        return log.keep(kept)

    def _with_checked_transitions(
        self, log: EventLog, kinds: tuple[EventKind, ...]
    ) -> tuple[EventKind, ...]:
        """A column of statuses is a lifecycle only if starts and completions pair up in it."""
        if lifecycle.has_pairs(log, [kind.transition for kind in kinds]):
            self.notes.say(
                "Starts and completions were paired by the values of a column with an unusual "
                "name. Give --transition none to keep both."
            )
            return kinds
        self.notes.forget("transition")
        return tuple(kind._replace(transition="") for kind in kinds)

    def _note_disorder(self, log: EventLog) -> None:
        if log.times is not None:
            backwards = log.times[1:] < log.times[:-1]
            backwards[log.offsets[1:-1] - 1] = False
            remark = "earlier than the one before: kept in place"
            self.notes.count(int(backwards.sum()), "event", remark)


def _counts(numbers: NDArray[np.int32], size: int) -> NDArray[np.int64]:
    """`bincount` would first copy the numbers, to twice their size."""
    counts = np.zeros(size, np.int64)
    np.add.at(counts, numbers, 1)
    return counts
