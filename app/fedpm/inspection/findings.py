"""What an inspection finds, and how people read it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple, dataclass

from fedpm.wording import duration, percent, printable
from fedpm_client.logs.names import listed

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
