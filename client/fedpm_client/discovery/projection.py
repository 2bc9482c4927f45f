"""From a log to traces over the activities that a job or a model speaks of."""

from collections.abc import Sequence

import numpy as np

from fedpm_client.logs.log import UNKNOWN, EventLog
from fedpm_shared.discovery.automata.traces import Traces
from fedpm_shared.settings.discovery import DiscoverSettings


def case_traces(log: EventLog, activities: Sequence[str], *, project: bool) -> Traces:
    """A trace for each case. An event with another activity is left out if `project`, and
    otherwise keeps its case from fitting any model."""
    codes, offsets = log.encode(activities), log.offsets.astype(np.int64)
    if project:
        shown = np.flatnonzero(codes != UNKNOWN)
        codes, offsets = codes[shown], np.searchsorted(shown, offsets)
    return Traces(tuple(activities), offsets, codes, np.ones(log.cases, np.int64))


def job_traces(log: EventLog, vocabulary: Sequence[str], settings: DiscoverSettings) -> Traces:
    shown = settings.shown_activities(vocabulary)
    return case_traces(log, shown, project=len(shown) < len(vocabulary))
