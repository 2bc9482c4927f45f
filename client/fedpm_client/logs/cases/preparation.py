"""From the log as it was read to the traces that a job sees."""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from fedpm_client.logs.cases import lifecycle
from fedpm_client.logs.cases.filters import events_named, events_with, kinds_named, label
from fedpm_client.logs.log import EventLog
from fedpm_client.logs.names import listed
from fedpm_client.logs.raw import RawLog
from fedpm_shared.errors import InputError
from fedpm_shared.settings.preparation import Preparation


def prepare(
    raw: RawLog, preparation: Preparation, hidden: Sequence[str] = (), min_cases: int = 1
) -> EventLog:
    """Apply a job's preparation, after dropping the events of `hidden` activities.

    Filters that match nothing give an empty log and no error, since an error would tell a
    coordinator that an activity is absent, and so also when it is present but rare."""
    ((_, log),) = deque(stages(raw, preparation, hidden, min_cases), maxlen=1)
    return log


def emptied_cases(raw: RawLog, prepared: EventLog, preparation: Preparation) -> Iterator[str]:
    """A sentence on the cases that were lost though no filter of cases was asked for."""
    if prepared.cases < raw.cases and not preparation.chooses_cases():
        lost = raw.log.case_ids.filter(~raw.log.case_ids.is_in(prepared.case_ids.implode()))
        yield (
            f"Cases with no row: {len(lost):,} ({listed(lost.head(10))}). Each of their events "
            "is only scheduled or aborted, or has an activity that is left out."
        )


def stages(
    raw: RawLog, preparation: Preparation, hidden: Sequence[str] = (), min_cases: int = 1
) -> Iterator[tuple[str, EventLog]]:
    """The log after each step that may leave events out, with the setting that asks for it."""
    raw = raw.with_attributes(preparation.attributes())
    log = raw.log.keep(~kinds_named(raw.kinds, hidden, locally=True)[raw.log.codes])
    yield "never_name", log

    if preparation.since or preparation.until:
        if raw.log.times is None:
            raise InputError(f"{raw.reading.source} has no times. Drop --since and --until.")
        log = _starting_in_range(log, preparation)
        yield "--since and --until", log

    for attribute, values in preparation.conditions().items():
        log = log.take(
            np.flatnonzero(log.cases_with(events_with(log, attribute, values, min_cases)))
        )
        yield "--where", log
    for name in preparation.having:
        log = log.take(
            np.flatnonzero(log.cases_with(events_named(log, raw.kinds, [name], min_cases)))
        )
        yield "--having", log

    transitions = [kind.transition for kind in raw.kinds]
    if preparation.lifecycle == "instances" and (
        preparation.is_case_by_case() or not raw.plan.own_statuses
    ):
        log = log.keep(lifecycle.instances(log, transitions))
        yield "--lifecycle instances", log

    if preparation.keep_activity:
        log = log.keep(events_named(log, raw.kinds, preparation.keep_activity, min_cases))
        yield "--keep-activity", log
    log = log.keep(~events_named(log, raw.kinds, preparation.drop_activity, min_cases))
    yield "--drop-activity", log

    labelled = preparation.lifecycle == "label"
    log = log.relabel([label(k.name, k) if labelled else k.name for k in raw.kinds])
    log = _order_ties(log, preparation.ties)
    if preparation.min_activity_cases > 1:
        log = log.keep((log.cases_per_activity() >= preparation.min_activity_cases)[log.codes])
        yield "--min-activity-cases", log
    if raw.plan.collapse_repeats:
        log = _without_repeats(log)
        yield "--collapse-repeats", log
    if preparation.min_variant_cases > 1:
        variants = log.variants()
        common = np.bincount(variants)[variants] >= preparation.min_variant_cases
        log = log.take(np.flatnonzero(common))
    yield "--min-variant-cases", log.relabel(log.activities)


def _starting_in_range(log: EventLog, preparation: Preparation) -> EventLog:
    days = log.time_spans()[0].astype("datetime64[D]")
    since = np.datetime64(preparation.since or "0001-01-01")
    until = np.datetime64(preparation.until or "9999-12-31")
    return log.take(np.flatnonzero((since <= days) & (days <= until)))


def _order_ties(log: EventLog, ties: str) -> EventLog:
    if ties == "file" or not (tied := log.ties()).any():
        return log
    keys = [pl.Series(log.codes)]
    if ties != "name":
        # Numbers sort by value, so that step 10 follows step 9.
        text = log.attributes[ties]
        keys = [text.cast(pl.Float64, strict=False), text.cast(pl.Int128, strict=False), text]
    frame = pl.DataFrame({str(n): key for n, key in enumerate([np.cumsum(~tied), *keys])})
    order = frame.select(pl.arg_sort_by(frame.columns, nulls_last=True, maintain_order=True))
    return log.reorder(order.to_series().to_numpy().astype(np.int64))


def _without_repeats(log: EventLog) -> EventLog:
    """The last event of a run stands for it, as a completion stands for its instance."""
    last = np.ones(log.events, np.bool_)
    last[:-1] = log.codes[:-1] != log.codes[1:]
    last[log.offsets[1:] - 1] = True
    return log.keep(last)
