"""A site's first answer in a job: the activities that it may name, and the size of its log."""

import numpy as np
from numpy.typing import NDArray

from fedpm_client.logs.log import EventLog
from fedpm_client.privacy.outgoing import Disclosure
from fedpm_shared.wire.federation_pb2 import Introduction, LogProfile


def introduce(log: EventLog, named: EventLog, terms: Introduction) -> Disclosure:
    """Add to the site's `terms` the activities that enough of the `named` cases show."""
    min_cases, cases = terms.min_cases, named.cases_per_activity()
    released = sorted(
        np.flatnonzero(cases >= min_cases), key=lambda code: (-cases[code], named.activities[code])
    )
    names = [named.activities[code] for code in released]
    profile = LogProfile(
        cases=log.cases,
        tie_percent=_percent(log, log.ties(), log.events - log.cases, min_cases),
        unnamed_percent=_percent(log, log.encode(names) < 0, log.events, min_cases),
        timed=log.times is not None,
    )
    introduction = Introduction(activities=names, profile=profile)
    introduction.MergeFrom(terms)
    return Disclosure(
        introduction,
        support=int(cases[released[-1]]) if released else 0,
        held_back={"activities": len(log.activities) - len(names)},
    )


def _percent(log: EventLog, events: NDArray[np.bool_], of: int, min_cases: int) -> int:
    """The share of these events, or 0 where too few cases have one."""
    cases = np.count_nonzero(np.logical_or.reduceat(events, log.offsets[:-1])) if log.cases else 0
    return round(100 * int(events.sum()) / of) if cases >= min_cases else 0
