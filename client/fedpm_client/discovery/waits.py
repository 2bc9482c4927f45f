"""The mean time between activities that directly follow each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from fedpm_client.logs.log import UNKNOWN, EventLog
from fedpm_shared.discovery.arrays import Flags
from fedpm_shared.discovery.result import Wait

_CHUNK_EVENTS = 1_000_000


@dataclass(frozen=True)
class Waits:
    means: list[Wait]
    support: int | None
    """The fewest distinct cases behind any mean."""
    held_back: int


def mean_waits(log: EventLog, cases: Flags, activities: Sequence[str], min_cases: int) -> Waits:
    """Among these cases and the events of these activities, for each pair that `min_cases`
    distinct cases have timed. Means are rounded to two digits."""
    width = len(activities)
    seconds, gaps, support = np.zeros((3, width * width))
    chosen = np.flatnonzero(cases) if log.times is not None else np.zeros(0, np.int64)
    for chunk in np.array_split(chosen, log.events // _CHUNK_EVENTS + 1):
        part = log.take(chunk)
        if part.times is None:
            break
        codes = part.encode(activities).astype(np.int64)
        shown = codes != UNKNOWN
        codes, owners = codes[shown], part.case_of_events()[shown].astype(np.int64)
        elapsed = np.diff(part.times[shown]) / np.timedelta64(1, "s")
        timed = (owners[1:] == owners[:-1]) & ~np.isnan(elapsed)
        pairs = (codes[:-1] * width + codes[1:])[timed]
        seconds += np.bincount(pairs, np.maximum(elapsed[timed], 0), len(seconds))
        gaps += np.bincount(pairs, minlength=len(gaps))
        distinct = pl.Series(owners[1:][timed] * len(gaps) + pairs).unique().to_numpy() % len(gaps)
        support += np.bincount(distinct, minlength=len(gaps))
    common = np.flatnonzero(support >= min_cases)
    means = [
        Wait(
            source=activities[pair // width],
            target=activities[pair % width],
            seconds=float(f"{seconds[pair] / gaps[pair]:.2g}"),
        )
        for pair in common.tolist()
    ]
    fewest = int(support[common].min()) if means else None
    return Waits(means, fewest, int(np.count_nonzero(support)) - len(means))
