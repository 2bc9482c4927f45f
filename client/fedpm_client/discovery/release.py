"""The one automaton that a site lets out in a job."""

from dataclasses import dataclass

import numpy as np

from fedpm_client.discovery.site_search import SiteSearch
from fedpm_client.logs.log import EventLog
from fedpm_shared.discovery.automata.dffa import Dffa
from fedpm_shared.discovery.automata.traces import Traces
from fedpm_shared.discovery.search.fitting import fit, table_of
from fedpm_shared.settings.discovery import DiscoverSettings


@dataclass(frozen=True, eq=False)
class SiteRelease:
    automaton: Dffa | None
    """None if too few cases share any behaviour."""
    support: int | None
    """The fewest distinct cases behind any transition or stop."""
    held_back: dict[str, int]
    """How many cases and activities it leaves out."""


def make_release(
    random: np.random.Generator,
    log: EventLog,
    cases: Traces,
    settings: DiscoverSettings,
    min_cases: int,
) -> SiteRelease:
    """`cases` has a trace for each case of `log`."""
    model = SiteSearch(settings, min_cases, random).choose(cases, log.finished)
    if model is None:
        return SiteRelease(None, None, {"cases": log.cases, "activities": len(log.activities)})
    automaton = model.to_dffa()
    # The gate must not rely on the search's bookkeeping, so replay what leaves, case by case.
    replayed = fit(table_of(automaton, cases.activities), cases)
    held_back = {
        "cases": log.cases - replayed.cases,
        "activities": len(log.activities) - len(automaton.activities),
    }
    return SiteRelease(automaton, replayed.support, held_back)
