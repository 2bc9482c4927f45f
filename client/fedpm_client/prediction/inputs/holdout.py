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
ENOUGH_ENDINGS = 0.5
_FEWEST_THINNED = 200


@dataclass(frozen=True)
class Cases:
    training: EventLog
    validation: EventLog
    """Training cases that are set aside to choose when to stop. Empty without --patience."""
    test: EventLog
    overlaps: bool = False
    """Under a time holdout: whether training cases run on after the first held-out one began."""


def divide(log: EventLog, settings: TrainSettings, min_cases: int, seed: int) -> Cases:
    if settings.epsilon is not None:
        # No case may change how another is treated: not its side, nor whether it seems open.
        log, min_cases = replace(log, finished=log.finished | log.finished_is_guess), 0
    rest, test = Holdout(settings.holdout, settings.test_share, seed, min_cases).split(log)
    share = VALIDATION_SHARE if settings.patience else 0
    training, validation = Holdout("random", share, seed + 1, min_cases).split(rest)
    is_timed = settings.holdout == "time" and _has_times(test) and _has_times(rest)
    overlaps = is_timed and np.nanmax(rest.time_spans()[1]) > np.nanmin(test.time_spans()[0])
    return Cases(training, validation, test, bool(overlaps))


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
        if self.share == 0 or log.cases < 2 * self.min_cases:
            return log, log.take(np.arange(0))
        if self.kind == "time" and _has_times(log):
            return _by_time(log, self._bounded(round(self.share * log.cases), log))
        lots = _lots(log, self.seed)
        count = self._bounded(int(np.count_nonzero(lots < self.share)), log)
        held, rest = np.split(np.argsort(lots, kind="stable"), [count])
        return log.take(np.sort(rest)), log.take(np.sort(held))

    def _bounded(self, count: int, log: EventLog) -> int:
        return min(max(count, self.min_cases), log.cases - self.min_cases)


def _lots(log: EventLog, seed: int) -> NDArray[np.float64]:
    """A number in [0, 1) for each case, from its id. It stays the same as the log grows."""
    key = str(seed).encode()
    digests = (hashlib.blake2b(case.encode(), digest_size=4, key=key) for case in log.case_ids)
    numbers = np.frombuffer(b"".join(digest.digest() for digest in digests), "<u4")
    return numbers.astype(np.float64) / 2**32


def _by_time(log: EventLog, count: int) -> tuple[EventLog, EventLog]:
    """The very latest cases are cut short by the end of the log, so they are passed over, as
    long as that leaves half of the other cases, and `count`, earlier than the held-out ones."""
    first_times, last_times = log.time_spans()
    starts, ends = seconds_since_1970(first_times), seconds_since_1970(last_times)
    latest_start = np.nanmax(ends) - np.nanquantile(ends - starts, _USUAL_DURATION)
    old_enough = int(np.sum(starts <= latest_start))
    first = min(max(old_enough - count, (log.cases - count) // 2, count), log.cases - count)
    earlier, held, _ = np.split(np.argsort(starts, kind="stable"), [first, first + count])
    training = log.take(np.sort(earlier))
    # Where most cases outlast that moment, the log as it stood then shows too little of them.
    if np.mean(ends[earlier] <= starts[held[0]]) >= ENOUGH_ENDINGS:
        training = as_of(training, first_times[held[0]])
    return training, log.take(np.sort(held))


def as_of(log: EventLog, moment: np.datetime64) -> EventLog:
    """The log as it stood then. A case that has later events was open."""
    if log.times is None:
        return log
    is_later = log.times > moment
    later_so_far = np.cumsum(is_later, dtype=np.int32)
    before_case = (later_so_far - is_later)[log.offsets[:-1]]
    then = replace(log, finished=log.finished & ~log.cases_with(is_later))
    return then.keep(later_so_far == np.repeat(before_case, log.lengths))


def thinned(log: EventLog, events: int) -> EventLog:
    """Evenly spaced cases with about so many events, or all."""
    if log.events <= events:
        return log
    count = max(log.cases * events // log.events, min(log.cases, _FEWEST_THINNED))
    return log.take(np.arange(count) * log.cases // count)


def _has_times(log: EventLog) -> bool:
    return log.times is not None and not np.isnat(log.times).all()
