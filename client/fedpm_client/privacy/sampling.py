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
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fedpm_client.logs.log import EventLog
from fedpm_shared import __version__
from fedpm_shared.store import Store


class Support(NamedTuple):
    """What stands behind a reply. The gate lets no figure of a log out without it."""

    cases: int
    """The fewest distinct cases behind any name, count or time."""
    sample: str
    """Names the sample that they were counted in. Empty where no case is left out."""


@dataclass(frozen=True)
class Sample:
    log: EventLog
    share: float = 1.0
    """The chance that each case had to be in it."""
    key: bytes = b""

    def support(self, cases: int | None = None) -> Support:
        """By default, every figure rests on the whole sample."""
        name = hashlib.sha256(self.key).hexdigest()[:16] if self.key else ""
        return Support(self.log.cases if cases is None else cases, name)

    def rounded(self, count: int) -> int:
        """A count in the sample as one of all cases, to two digits."""
        return count if self.share == 1 else int(float(f"{round(count / self.share):.2g}"))

    def blurred(self, count: int, step: int, subject: bytes) -> int:
        """One of the two nearest multiples of `step`, which is right on average."""
        if self.share == 1:
            return count
        return int(count / step + _lots(self.key + subject, 1)[0]) * step


class Sampler:
    def __init__(self, secret: bytes, leave_out_share: float, basis: object, drawn: Store) -> None:
        """`basis` is all that shapes the job's answers, as JSON can hold it."""
        self._share = 1 - leave_out_share
        self._secret = secret
        self._key = _keyed(secret, [__version__, leave_out_share, basis])
        self._drawn = drawn
        self._summary = cache(_summary)

    def draw(self, log: EventLog, question: object) -> Sample:
        if self._share == 1:
            return Sample(log)
        by_id, digest = self._summary(log)
        key = _keyed(self._key, [question, digest])
        kept = np.sort(by_id[_lots(key, log.cases) < self._share])
        sample = Sample(log.take(kept), self._share, key)
        self._drawn.pin(sample.support().sample, b"")
        return sample

    def seed(self, of_job: int) -> int:
        """For the site's other randomness, which an operator must not be able to choose."""
        return of_job if self._share == 1 else int.from_bytes(_keyed(self._secret, "seed")[:7])


def site_secret(store: Store) -> bytes:
    store.pin("secret", os.urandom(32))
    return store.get("secret") or b""


def drawn_samples(store: Store) -> Store:
    return store.within("samples")


def _keyed(key: bytes, message: object) -> bytes:
    return hmac.digest(key, json.dumps(message, sort_keys=True).encode(), "sha256")


def _lots(key: bytes, count: int) -> NDArray[np.float64]:
    numbers = np.frombuffer(hashlib.shake_256(key).digest(4 * count), "<u4")
    return numbers.astype(np.float64) / 2**32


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
