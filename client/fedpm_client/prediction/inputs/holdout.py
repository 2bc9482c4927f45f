"""Which of a site's cases train the model, and which score it."""

import hashlib
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from fedpm_client.logs.log import EventLog
from fedpm_client.prediction.inputs.features import seconds_since_1970
from fedpm_shared.settings.training import TrainSettings

VALIDATION_SHARE = 0.1
_USUAL_DURATION = 0.95


@dataclass(frozen=True)
class Cases:
    training: EventLog
    validation: EventLog
    """Training cases that are set aside to choose when to stop. Empty without --patience."""
    test: EventLog


def divide(log: EventLog, settings: TrainSettings, min_cases: int, seed: int) -> Cases:
    if settings.epsilon is not None:
        # No case may change how another is treated: not its side, nor whether it seems open.
        log, min_cases = replace(log, finished=log.finished | log.finished_is_guess), 0
    rest, test = Holdout(settings.holdout, settings.test_share, seed, min_cases).split(log)
    share = VALIDATION_SHARE if settings.patience else 0
    return Cases(*Holdout("random", share, seed + 1, min_cases).split(rest), test)


@dataclass(frozen=True)
class Holdout:
    kind: Literal["time", "random"]
    share: float
    seed: int
    min_cases: int
    """At least this many cases are held out and as many are left, or else none is held out. With
    0 and `random`, a case's side depends on its own id alone."""

    def split(self, log: EventLog) -> tuple[EventLog, EventLog]:
        """The cases to train on, and the held-out ones."""
        held = np.zeros(log.cases, np.bool_)
        if self.share > 0 and log.cases >= 2 * self.min_cases:
            held[self._choose(log)] = True
        return log.take(np.flatnonzero(~held)), log.take(np.flatnonzero(held))

    def _choose(self, log: EventLog) -> NDArray[np.int64]:
        if self.kind == "time" and log.times is not None and not np.isnat(log.times).all():
            count = self._bounded(round(self.share * log.cases), log)
            return _latest_with_time_to_finish(log, count)
        lots = _lots(log, self.seed)
        count = self._bounded(int(np.count_nonzero(lots < self.share)), log)
        return np.argsort(lots, kind="stable")[:count]

    def _bounded(self, count: int, log: EventLog) -> int:
        return min(max(count, self.min_cases), log.cases - self.min_cases)


def _lots(log: EventLog, seed: int) -> NDArray[np.float64]:
    """A number in [0, 1) for each case, from its id. It stays the same as the log grows."""
    key = str(seed).encode()
    digests = (hashlib.blake2b(case.encode(), digest_size=4, key=key) for case in log.case_ids)
    numbers = np.frombuffer(b"".join(digest.digest() for digest in digests), "<u4")
    return numbers.astype(np.float64) / 2**32


def _latest_with_time_to_finish(log: EventLog, count: int) -> NDArray[np.int64]:
    """The very latest cases are cut short by the end of the log, so they are passed over, as
    long as that leaves half of the other cases earlier than the held-out ones."""
    starts, ends = (seconds_since_1970(times) for times in log.time_spans())
    latest_start = np.nanmax(ends) - np.nanquantile(ends - starts, _USUAL_DURATION)
    old_enough = max(int(np.sum(starts <= latest_start)), (log.cases + count) // 2)
    return np.argsort(starts, kind="stable")[old_enough - count : old_enough]
