"""What a log holds, how it was read, and what a site would hold back."""

import heapq
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from fedpm.inspection.findings import HeldBack, Inspection, Spread, Variant
from fedpm.keywords import with_keywords
from fedpm_client.logs.cases.preparation import stages
from fedpm_client.logs.log import EventLog
from fedpm_client.logs.names import counted
from fedpm_client.logs.raw import RawLog
from fedpm_client.logs.reading import read_log
from fedpm_shared.settings.inspection import InspectSettings
from fedpm_shared.settings.reading import ReadOptions

TOP_VARIANTS = 10


@with_keywords(InspectSettings, ReadOptions)
def inspect(log: object, **options: object) -> Inspection:
    """Summarize what `read_log` takes. The keywords are the options of `fedpm inspect`."""
    how = ReadOptions.take(options)
    settings = InspectSettings.parse(options)
    return summarize(read_log(log, how, settings.attributes(), warn=False), settings)


def summarize(raw: RawLog, settings: InspectSettings) -> Inspection:
    log, notes = raw.log, list(raw.reading.notes)
    for setting, smaller in stages(raw, settings):
        if events := log.events - smaller.events:
            cases = log.cases - smaller.cases
            emptied = f", and with them {counted(cases, 'case')}" if cases else ""
            notes.append(f"{setting} left out {counted(events, 'event')}{emptied}.")
        log = smaller
    counts = np.bincount(log.codes, minlength=len(log.activities))
    variants = log.variants()
    first, last = (times[~np.isnat(times)] for times in log.time_spans())
    return Inspection(
        cases=log.cases,
        events=log.events,
        variants=int(variants.max(initial=-1)) + 1,
        activities={log.activities[n]: int(counts[n]) for n in np.argsort(-counts, kind="stable")},
        top_variants=_top_variants(log, variants),
        start=_iso(first.min()) if len(first) else None,
        end=_iso(last.max()) if len(last) else None,
        open_cases=int((~log.finished).sum()),
        open_cases_estimated=log.finished_is_guess,
        tie_share=int(log.ties().sum()) / max(log.events - log.cases, 1),
        events_without_time=log.events if log.times is None else int(np.isnat(log.times).sum()),
        case_events=_spread(log.lengths),
        case_seconds=_spread((last - first) / np.timedelta64(1, "s")),
        held_back=_held_back(log, settings.min_cases),
        source=raw.reading.source,
        reading=dict(raw.reading.settings),
        notes=notes,
    )


def _iso(time: np.datetime64) -> str:
    return datetime.fromisoformat(str(time)).replace(tzinfo=UTC).isoformat()


def _spread(values: NDArray[np.int64] | NDArray[np.float64]) -> Spread | None:
    if not len(values):
        return None
    ordered = np.sort(values)
    return Spread(*map(float, (ordered[0], np.median(ordered), ordered.mean(), ordered[-1])))


def _top_variants(log: EventLog, variants: NDArray[np.int64]) -> list[Variant]:
    """Equal counts are ordered by name, so that the order of the file does not matter."""
    _, examples, counts = np.unique(variants, return_index=True, return_counts=True)
    contenders = np.flatnonzero(counts >= np.sort(counts)[-TOP_VARIANTS:].min(initial=log.cases))
    ranked = (
        (-int(count), log.codes[log.offsets[case] : log.offsets[case + 1]].tolist())
        for case, count in zip(examples[contenders], counts[contenders], strict=True)
    )
    return [
        Variant([log.activities[code] for code in trace], -count)
        for count, trace in heapq.nsmallest(TOP_VARIANTS, ranked)
    ]


def _held_back(log: EventLog, min_cases: int) -> HeldBack:
    rare = log.cases_per_activity() < min_cases
    # Each step of each case is one number, so that one sort in place groups them.
    edge, cases = len(log.activities), max(log.cases, 1)
    taken = np.insert(log.codes, log.offsets[:-1], edge).astype(np.int64)
    taken *= edge + 1
    taken += np.insert(log.codes, log.offsets[1:], edge)
    taken *= cases
    taken += np.arange(log.cases, dtype=np.int32).repeat(log.lengths + 1)
    taken.sort()
    taken = taken[_begins_run(taken)]
    supports = np.diff(np.flatnonzero(_begins_run(taken // cases)), append=len(taken))
    rare_steps = supports < min_cases
    return HeldBack(
        min_cases=min_cases,
        activities=[log.activities[code] for code in np.flatnonzero(rare)],
        events=int(rare[log.codes].sum()),
        steps=int(rare_steps.sum()),
        cases=len(np.unique(taken[rare_steps.repeat(supports)] % cases)),
    )


def _begins_run(values: NDArray[np.int64]) -> NDArray[np.bool_]:
    return np.append(True, values[1:] != values[:-1])[: len(values)]
