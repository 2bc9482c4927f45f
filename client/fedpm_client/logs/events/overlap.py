"""Exports that overlap, such as those of the last 40 days made each month."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.log import EventLog, events_of

_SAME = ("case", "kind", "time")


def repeats_across_files(log: EventLog, files: NDArray[np.int32]) -> NDArray[np.int64]:
    """The events that a later file has too, with the same case, kind and time. `files` numbers
    the file of each event."""
    tied = log.ties()
    if log.times is None or not (tied[1:] & (files[1:] != files[:-1])).any():
        return np.empty(0, np.int64)
    # An event with no time may be a repeat too, so whole cases are compared.
    cases = np.flatnonzero(np.logical_or.reduceat(tied, log.offsets[:-1]))
    offsets, events = events_of(cases, log.offsets)
    found = pl.DataFrame(
        {
            "event": events,
            "case": cases.repeat(np.diff(offsets)),
            "kind": log.codes[events],
            "time": log.times[events].view(np.int64),
            "file": files[events],
        }
    ).with_columns(copy=pl.int_range(pl.len()).over(*_SAME, "file"))
    repeats = found.filter(~pl.struct(*_SAME, "copy").is_last_distinct())
    # A log that has such twins within its files may just have been cut between two of them.
    if repeats.n_unique(_SAME) <= min(int(files.max()), int((found["copy"] > 0).sum())):
        return np.empty(0, np.int64)
    return repeats["event"].to_numpy()
