"""A first look at a log: what was read and how, and what a site would hold back."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple, dataclass
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from fedpm.wording import duration, percent, printable
from fedpm_client.logs.log import EventLog
from fedpm_client.logs.names import counted, listed
from fedpm_client.logs.preparing import stages
from fedpm_client.logs.raw import RawLog
from fedpm_client.logs.reading import read_log
from fedpm_shared.settings.inspection import InspectSettings
from fedpm_shared.settings.reading import ReadOptions

TOP_VARIANTS = 10
SHOWN_ACTIVITIES = 15
SHOWN_VARIANTS = 5
SHOWN_STEPS = 12


@dataclass(frozen=True)
class Variant:
    activities: list[str]
    cases: int


@dataclass(frozen=True)
class Spread:
    least: float
    median: float
    mean: float
    most: float


@dataclass(frozen=True)
class HeldBack:
    """What fewer than `min_cases` cases show."""

    min_cases: int
    activities: list[str]
    events: int
    """Of those activities."""
    steps: int
    """Directly-follows pairs, counting a case's start and end."""
    cases: int
    """That take such a step."""


@dataclass(frozen=True, repr=False)
class Inspection:
    """The fields of `fedpm inspect --json`. It prints as the command does."""

    cases: int
    events: int
    variants: int
    activities: dict[str, int]
    """The number of events of each, most first."""
    top_variants: list[Variant]
    start: str | None
    end: str | None
    open_cases: int
    open_cases_estimated: bool
    tie_share: float
    """Of adjacent events in a case, the share with one timestamp."""
    events_without_time: int
    case_events: Spread | None
    case_seconds: Spread | None
    held_back: HeldBack
    source: str
    reading: dict[str, str]
    notes: list[str]

    def to_dict(self) -> dict[str, object]:
        return {"format": 1, **asdict(self)}

    def __repr__(self) -> str:
        return "\n".join(printable(line).rstrip() for line in _lines(self))


def inspect(log: object, **options: object) -> Inspection:
    """Summarize a file, a frame or a pm4py log. The keywords are the options of `fedpm inspect`."""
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


def _lines(found: Inspection) -> Iterator[str]:
    yield found.source
    yield from _aligned(list(found.reading.items()))
    yield from (f"  {note}" for note in found.notes)
    yield ""
    yield (
        f"Cases: {found.cases:,}   Events: {found.events:,}   "
        f"Activities: {len(found.activities):,}   Variants: {found.variants:,}"
    )
    if not found.cases:
        return
    yield from _aligned(_figures(found))

    yield from ("", "Activities, by events")
    shown = list(found.activities.items())[:SHOWN_ACTIVITIES]
    yield from _ranking(shown, found.events, len(found.activities))
    yield from ("", "Variants, by cases")
    shown = [(_path(v.activities), v.cases) for v in found.top_variants[:SHOWN_VARIANTS]]
    yield from _ranking(shown, found.cases, found.variants)

    held = found.held_back
    yield from ("", f"Held back by a policy of min_cases {held.min_cases}")
    names = f"{listed(held.activities)} ({percent(held.events / found.events)} of events)"
    steps = f"{held.steps:,}, taken by {percent(held.cases / found.cases)} of cases"
    yield from _aligned(
        [
            ("activities", names if held.activities else "none"),
            ("directly-follows steps", steps if held.steps else "none"),
        ]
    )


def _figures(found: Inspection) -> list[tuple[str, str]]:
    figures = []
    if lengths := found.case_events:
        spread = f"median {lengths.median:,g}, from {lengths.least:,.0f} to {lengths.most:,.0f}"
        figures.append(("events in a case", spread))
    if seconds := found.case_seconds:
        least, median, mean, most = map(duration, astuple(seconds))
        figures += [
            ("case duration", f"median {median}, mean {mean}, from {least} to {most}"),
            ("period", f"{found.start} to {found.end}"),
            ("ties", f"{percent(found.tie_share)} of adjacent events share a timestamp (--ties)"),
        ]
    basis = ", estimated (--complete-when sets a rule)" if found.open_cases_estimated else ""
    share = percent(found.open_cases / found.cases)
    return [*figures, ("open cases", f"{found.open_cases:,} ({share}){basis}")]


def _aligned(rows: Sequence[tuple[str, str]]) -> Iterator[str]:
    width = max((len(label) for label, _ in rows), default=0)
    return (f"  {label:{width}}  {text}" for label, text in rows)


def _ranking(rows: Sequence[tuple[str, int]], total: int, distinct: int) -> Iterator[str]:
    width = len(f"{total:,}")
    yield from (f"  {count:{width},}  {percent(count / total):>5}  {name}" for name, count in rows)
    if distinct > len(rows):
        yield f"  and {distinct - len(rows):,} more"


def _path(activities: Sequence[str]) -> str:
    more = f" > … ({len(activities)} events)" if len(activities) > SHOWN_STEPS else ""
    return " > ".join(activities[:SHOWN_STEPS]) + more
