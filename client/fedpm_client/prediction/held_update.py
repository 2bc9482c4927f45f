"""The update that a site holds in an asynchronous job, until a round takes it."""

import math

import numpy as np

from fedpm_shared.prediction.architecture import Weights
from fedpm_shared.store import Store
from fedpm_shared.wire.rules import RefusalError, Rule


class HeldUpdate:
    """It goes into one round only, since two sums with the same update could be subtracted."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def can_join(self, number: int) -> bool:
        if (trained := self._store.get("trained in")) is None or number < int(trained):
            return False
        return self._store.get("taken in") in (None, b"%d" % number)

    def keep(self, number: int, update: Weights) -> None:
        """Rounds only go forwards, so that the same update is never made twice."""
        with self._store.together():
            if number <= int(self._store.get("taken in") or self._store.get("trained in") or 0):
                raise RefusalError(Rule.ONCE)
            self._store.clear()
            self._store.put("trained in", b"%d" % number)
            self._store.put("update", update.tobytes())

    def take(self, number: int) -> Weights:
        """The more rounds it has missed, the less it weighs, as in FedBuff."""
        if not self.can_join(number):
            raise RefusalError(Rule.PROTOCOL)
        self._store.put("taken in", b"%d" % number)
        missed = number - int(self._store.get("trained in") or 0)
        return np.frombuffer(self._store.get("update") or b"", np.float32) / math.sqrt(1 + missed)
