"""Finding the events and cases that a job names.

To a job, an activity or value that too few cases show is the same as an absent one. Otherwise
two jobs could be compared to count it.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from fedpm_client.logs.log import EventLog
from fedpm_client.logs.names import folded
from fedpm_client.logs.raw import EventKind, RawLog
from fedpm_shared.settings.preparation import Preparation

Flags = NDArray[np.bool_]


def has_activity(raw: RawLog, name: str, *, locally: bool = False) -> bool:
    """Whether any event goes by this name."""
    return bool(kinds_named(raw.kinds, [name], locally=locally).any())


def label(name: str, kind: EventKind) -> str:
    return f"{name}+{kind.transition}" if kind.transition else name


def kinds_named(
    kinds: Sequence[EventKind], names: Sequence[str], *, locally: bool = False
) -> Flags:
    """Which kinds of event go by one of these names. Only the site may use its local names."""
    wanted = {folded(name) for name in names}

    def matches(kind: EventKind) -> bool:
        own = (kind.name, kind.local_name) if locally else (kind.name,)
        return any(folded(n) in wanted or folded(label(n, kind)) in wanted for n in own)

    return np.array([matches(kind) for kind in kinds], np.bool_)


def events_named(
    log: EventLog, kinds: Sequence[EventKind], names: Sequence[str], min_cases: int
) -> Flags:
    return _common(log, (kinds_named(kinds, [name])[log.codes] for name in names), min_cases)


def events_with(log: EventLog, attribute: str, values: Sequence[str], min_cases: int) -> Flags:
    column = log.attributes[attribute]
    present = column.drop_nulls().unique().to_list()
    alike = ([text for text in present if folded(text) == folded(value)] for value in values)
    return _common(
        log, (column.is_in(texts).fill_null(False).to_numpy() for texts in alike), min_cases
    )


def unseen_names(raw: RawLog, hidden: Sequence[str], job: Preparation, min_cases: int) -> set[str]:
    """The job's activities and conditions that are rare, hidden or absent in the whole log."""
    log = raw.with_attributes(job.attributes()).log
    log = log.keep(~kinds_named(raw.kinds, hidden, locally=True)[log.codes])
    found = {
        name: events_named(log, raw.kinds, [name], min_cases) for name in job.named_activities()
    }
    for condition in job.where:
        attribute, _, value = condition.partition("=")
        found[condition] = events_with(log, attribute.strip(), [value], min_cases)
    return {name for name, events in found.items() if not events.any()}


def _common(log: EventLog, groups: Iterable[Flags], min_cases: int) -> Flags:
    common = np.zeros(log.events, np.bool_)
    for events in groups:
        if np.count_nonzero(log.cases_with(events)) >= min_cases:
            common |= events
    return common
