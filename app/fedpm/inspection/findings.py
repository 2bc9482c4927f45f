"""An inspection as people read it."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple

from fedpm.wording import duration, percent, printable
from fedpm_client.logs.names import listed
lazy from fedpm.inspection.summary import Inspection

SHOWN_ACTIVITIES = 15
SHOWN_VARIANTS = 5
SHOWN_STEPS = 12


def to_text(found: Inspection) -> str:
    return "\n".join(printable(line).rstrip() for line in _lines(found))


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
