"""Finding the columns that hold cases, activities and times."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from fedpm_client.logs.names import listed, quoted, tidy
from fedpm_client.logs.ocel.object_columns import choose_type, object_type
from fedpm_shared.errors import InputError
from fedpm_shared.settings.base import option
from fedpm_shared.settings.reading import ReadOptions

NONE = "none"
CASE_PREFIX = "case:"
MAX_TITLE_ROWS = 50

USUAL_NAMES = {
    "case": "caseconceptname caseid case caseidentifier casenumber caseno casenr casekey casename "
    "traceid trace processinstanceid processinstance instanceid fallid fall",
    "activity": "ocelactivity conceptname activity activityname eventconceptname activitylabel "
    "eventname taskname task activityid event action aktivität",
    "timestamp": "oceltimestamp timetimestamp completetimestamp completiontimestamp endtimestamp "
    "timecomplete completetime completiontime endtime finishtime enddatetime timestamp "
    "eventtimetimestamp eventtimestamp eventtime datetime completedat endedat completiondate "
    "completedate enddate complete completion end time eventdate date zeitstempel",
    "start_timestamp": "starttimestamp timestart starttime startdatetime startedat startdate start",
    "transition": "lifecycletransition eventlifecycletransition lifecycle lifecycleid transition "
    "lifecyclestate",
}
"""For each role, as `plain` spells them, with the surest first."""
DATE_AND_TIME = {
    "timestamp": [
        *((f"{word}date", f"{word}time") for word in ("end", "completion", "event", "")),
        ("date", "endtime"),
    ],
    "start_timestamp": [("startdate", "starttime"), ("date", "starttime")],
}
"""Pairs of columns that hold one time between them."""


class MissingColumnError(InputError):
    """A log lacks columns or attributes: those with these `names`, or else the usual ones."""

    def __init__(self, message: str, names: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.names = set(names)


@lru_cache(4096)
def plain(name: str) -> str:
    """The letters and digits of a name, in lower case."""
    return re.sub(r"[\W_]+", "", tidy(name).casefold())


def attribute_column(name: str) -> str:
    """Where a batch of rows holds an attribute, apart from the roles."""
    return f"@{name}"


def spellings(name: str) -> list[str]:
    """The plain names under which a file may hold the attribute that a user calls `name`."""
    bare = plain(name.removeprefix(CASE_PREFIX))
    return list(dict.fromkeys([plain(name), f"case{bare}", bare, f"org{bare}"]))


@dataclass(frozen=True)
class Columns:
    """The columns of a table that are read, by their place in its header."""

    header: Sequence[str]
    places: dict[str, tuple[int, ...]]
    """For each role and `attribute_column`, the columns that are joined to give it."""

    @property
    def used(self) -> list[int]:
        return sorted({place for places in self.places.values() for place in places})

    @property
    def has_time_of_an_end(self) -> bool:
        """Which may be the end of the event, or of its case."""
        return bool(re.search("end|complet|finish", plain(self.named("").get("timestamp", ""))))

    def named(self, joint: str) -> dict[str, str]:
        return {
            role: joint.join(self.header[place] for place in places)
            for role, places in self.places.items()
            if role in USUAL_NAMES
        }

    def describe(self) -> dict[str, str]:
        return {role.replace("_", " "): names for role, names in self.named(" + ").items()}


def find_columns(
    header: Sequence[str], options: ReadOptions, attributes: Sequence[str], source: str
) -> Columns:
    header = [tidy(name) for name in header]
    present = f"Its columns are {listed(filter(None, header)) or 'none'}."
    if options.classifier:
        raise MissingColumnError(f"Only XES files have classifiers. For {source}, use --activity.")
    places = _find_roles(header, options)
    types = {kind: place for place, name in enumerate(header) if (kind := object_type(name))}
    if types and (options.case not in header if options.case else _is_ocel(header, places)):
        places["case"] = (types[choose_type(list(types), options.case, source)],)
    for role in USUAL_NAMES:
        given = getattr(options, role)
        if given and role not in places and given.lower() != NONE:
            message = f"{source} has no column {quoted(given)} ({option(role)}). {present}"
            raise MissingColumnError(message, given.split("+"))
    if missing := [role for role in ("case", "activity") if role not in places]:
        if "timestamp" not in places and not options.timestamp:
            missing.append("timestamp")
        raise MissingColumnError(
            f"{source} has no usual name for the {' or '.join(missing)} column. {present} "
            f"Name {'it' if len(missing) == 1 else 'them'} with {', '.join(map(option, missing))}."
        )
    for name in attributes:
        if not (found := _find_given(header, name)):
            raise MissingColumnError(f"{source} has no column {quoted(name)}. {present}", [name])
        places[attribute_column(name)] = found
    columns = Columns(header, places)
    for place in columns.used:
        if header.count(header[place]) > 1:
            raise InputError(f"{source} has two columns named {quoted(header[place])}. Rename one.")
    return columns


def other_times(columns: Columns, options: ReadOptions) -> Iterator[str]:
    """The other columns with a usual name for a time, in the order in which they would be taken."""
    header, places = list(columns.header), columns.places
    while "timestamp" in places:
        header = ["" if n in places["timestamp"] else name for n, name in enumerate(header)]
        if "timestamp" in (places := _find_roles(header, options)):
            yield "+".join(header[place] for place in places["timestamp"])


def header_score(row: Sequence[str], options: ReadOptions) -> tuple[int, int]:
    """How much a row looks like the header: the roles that it names, then its filled cells."""
    roles = _find_roles([tidy(name) for name in row], options) if len(row) > 1 else {}
    return len(roles), sum(map(bool, row))


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> int:
    """Which of a table's first rows is its header, below any title."""
    scores = [header_score(row, options) for row in rows]
    if max(scores)[0] < 2:
        scores = [(0, width) for _, width in scores]
    return scores.index(max(scores))


def _find_roles(header: Sequence[str], options: ReadOptions) -> dict[str, tuple[int, ...]]:
    given = {role: name for role in USUAL_NAMES if (name := getattr(options, role))}
    places = {
        role: _find_given(header, name) for role, name in given.items() if name.lower() != NONE
    }
    taken = {place for found in places.values() for place in found}
    free = {plain(name): n for n, name in reversed(list(enumerate(header))) if n not in taken}
    for role, usual in USUAL_NAMES.items():
        if role not in given and (best := _first(usual.split(), free)):
            pairs = [p for p in DATE_AND_TIME.get(role, []) if best in p and set(p) <= set(free)]
            places[role] = tuple(free[name] for name in (pairs[0] if pairs else [best]))
    if (options.timestamp or "").lower() == NONE:
        places.pop("start_timestamp", None)
    elif "timestamp" not in places and "start_timestamp" in places:
        places["timestamp"] = places.pop("start_timestamp")
    return {role: places[role] for role in USUAL_NAMES if places.get(role)}


def _is_ocel(header: Sequence[str], places: Container[str]) -> bool:
    return "case" not in places or "ocel:activity" in header


def _find_given(header: Sequence[str], name: str) -> tuple[int, ...]:
    if tidy(name) in header:
        return (header.index(tidy(name)),)
    if "+" in name:
        parts = [_find_given(header, part) for part in name.split("+")]
        return tuple(part[0] for part in parts) if all(parts) else ()
    plain_header = [plain(column) for column in header]
    found = _first(spellings(name), plain_header)
    return (plain_header.index(found),) if found else ()


def _first(wanted: Iterable[str], present: Container[str]) -> str | None:
    return next((name for name in wanted if name in present), None)
