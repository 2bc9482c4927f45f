"""From a log to traces over the activities that a job or a model speaks of."""

from collections.abc import Sequence

import numpy as np

from fedpm_client.logs.log import UNKNOWN, EventLog
from fedpm_shared.discovery.automata.traces import Traces
from fedpm_shared.settings.discovery import DiscoverSettings


def case_traces(log: EventLog, activities: Sequence[str], onto: Sequence[str] = ()) -> Traces:
    """A trace for each case, projected `onto` some activities if any are given. An event that is
    left, and is not of `activities`, keeps its case from fitting any model."""
    codes, offsets = log.encode(activities), log.offsets.astype(np.int64)
    if onto:
        shown = np.flatnonzero(log.encode(onto) != UNKNOWN)
        codes, offsets = codes[shown], np.searchsorted(shown, offsets)
    return Traces(tuple(activities), offsets, codes, np.ones(log.cases, np.int64))


def job_traces(log: EventLog, vocabulary: Sequence[str], settings: DiscoverSettings) -> Traces:
    shown = settings.shown_activities(vocabulary)
    return case_traces(log, shown, shown if len(shown) < len(vocabulary) else ())
