"""Each set of figures that leaves a site is taken from a random sample of its own.

Exact figures of two sets of cases that differ by one would give that case away. The sample comes
from a keyed hash of the cases and the question. So the same question gets the same answer and
cannot be averaged, and any change draws a wholly new sample.
"""

import hashlib
import hmac
import json
import os
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fedpm_client.logs.log import EventLog
from fedpm_client.privacy.ledger import Ledger
from fedpm_shared import __version__
from fedpm_shared.settings.job import DEFAULT_LOG
from fedpm_shared.store import Store

OUTLYING = 3
"""A value over this many times the third largest stands out from any sample's noise."""


class Support(NamedTuple):
    """What stands behind a reply. The gate lets no figure of a log out without it."""

    cases: int
    """The fewest distinct cases behind any name, count or time."""
    sample: str
    """Names the sample that they were counted in. Empty where no case is left out."""


@dataclass(frozen=True)
class Sample:
    source: EventLog
    eligible: NDArray[np.bool_]
    """For each case of the source, whether it can be drawn at all."""
    lots: NDArray[np.uint64]
    """For each case a secret random number. Mixed with a `salt`, it gives one cell of a table a
    sample of its own."""
    share: float = 1.0
    """The chance that each case has to be drawn."""
    key: bytes = b""

    @classmethod
    def whole(cls, log: EventLog) -> Self:
        return cls(log, np.ones(log.cases, np.bool_), np.zeros(log.cases, np.uint64))

    @cached_property
    def log(self) -> EventLog:
        if self.share == 1:
            return self.source
        return self.source.take(np.flatnonzero(self.eligible & (self.lots < self.share * 2**64)))

    def support(self, cases: int | None = None) -> Support:
        """By default, every figure rests on the whole sample."""
        name = hashlib.sha256(self.key).hexdigest()[:16] if self.key else ""
        return Support(self.log.cases if cases is None else cases, name)

    def salt(self, cell: object) -> int:
        return 0 if self.share == 1 else int.from_bytes(_keyed(self.key, cell)[:8])

    def rounded(self, count: int) -> int:
        """A count in the sample as one of all cases, to two digits."""
        return count if self.share == 1 else int(float(f"{round(count / self.share):.2g}"))

    def blurred(self, count: int, step: int, subject: bytes) -> int:
        """One of the two nearest multiples of `step`, which is right on average."""
        if self.share == 1:
            return count
        return int(count / step + int(_lots(self.key + subject, 1)[0]) / 2**64) * step


class Sampler:
    def __init__(self, secret: bytes, leave_out_share: float, basis: object, drawn: Ledger) -> None:
        """`basis` is all that shapes the job's answers, as JSON can hold it."""
        self._share = 1 - leave_out_share
        self._secret = secret
        self._key = _keyed(secret, [__version__, leave_out_share, basis])
        self._drawn = drawn
        self._summary = cache(_summary)

    def draw(self, log: EventLog, question: object) -> Sample:
        if self._share == 1:
            return Sample.whole(log)
        by_id, digest = self._summary(log)
        key = _keyed(self._key, [question, digest])
        lots = np.empty(log.cases, np.uint64)
        lots[by_id] = _lots(key, log.cases)
        sample = Sample(log, ~_outliers(log), lots, self._share, key)
        self._drawn.pin(sample.support(0).sample, b"")
        return sample

    def seed(self, of_job: int) -> int:
        """For the site's other randomness, which an operator must not be able to choose."""
        return of_job if self._share == 1 else int.from_bytes(_keyed(self._secret, "seed")[:7])


def site_secret(store: Store) -> bytes:
    store.pin("secret", os.urandom(32))
    return store.get("secret") or b""


def drawn_samples(store: Store, log: str = DEFAULT_LOG) -> Ledger:
    return Ledger(store, "samples", log)


def _keyed(key: bytes, message: object) -> bytes:
    return hmac.digest(key, json.dumps(message, sort_keys=True).encode(), "sha256")


def _lots(key: bytes, count: int) -> NDArray[np.uint64]:
    return np.frombuffer(hashlib.shake_256(key).digest(8 * count), np.uint64)


def _outliers(log: EventLog) -> NDArray[np.bool_]:
    """The one or two cases that have far more events, or last far longer, than any other."""
    first, last = log.time_spans()
    outlying = np.zeros(log.cases, np.bool_)
    if log.cases >= 3:
        for values in (log.lengths, np.nan_to_num((last - first) / np.timedelta64(1, "s"))):
            outlying |= values > OUTLYING * np.partition(values, -3)[-3]
    return outlying


def _summary(cases: EventLog) -> tuple[NDArray[np.int64], str]:
    """Their order by id, and their digest. Neither depends on the order of the file."""
    by_id = cases.case_ids.arg_sort().to_numpy().astype(np.int64)
    log = cases.take(by_id)
    digest = hashlib.sha256(json.dumps(log.activities).encode())
    digest.update(log.case_ids.to_frame().write_csv().encode())
    digest.update(log.attributes.write_csv().encode())
    for array in (log.offsets, log.codes, log.finished, log.times):
        digest.update(b"" if array is None else array.tobytes())
    return by_id, digest.hexdigest()
