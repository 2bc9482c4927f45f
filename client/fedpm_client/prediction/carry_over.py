"""What a site remembers between rounds. It is on disk, so a restart loses none."""

import numpy as np

from fedpm_shared.prediction.architecture import Weights
from fedpm_shared.prediction.compression import decode_model, digest_of
from fedpm_shared.store import Store
from fedpm_shared.wire.prediction_pb2 import Model


class ModelCache:
    """The model that a site scores is the one that it next trains, so it is sent only once."""

    def __init__(self, store: Store, bits: int) -> None:
        self._store = store
        self._bits = bits

    def receive(self, model: Model, parameters: int) -> Weights:
        """Raises ValueError for a model that is malformed, or is named and not here."""
        if model.HasField("digest"):
            kept = Model.FromString(self._store.get("model") or b"")
            if digest_of(kept) != model.digest:
                raise ValueError("The coordinator named a model that this site does not hold.")
            model = kept
        return decode_model(model, self._bits, parameters)

    def keep(self, model: Model) -> None:
        if not model.HasField("digest"):
            self._store.put("model", model.SerializeToString())


class ByRound:
    """Weights that each round changes, such as a site's local parts."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def before(self, number: float, at_first: Weights) -> Weights:
        """The same however often the round is asked."""
        return self.latest(number, at_first)[1]

    def latest(self, before: float, at_first: Weights) -> tuple[int, Weights]:
        """With their round, which is 0 at first."""
        earlier = [(int(key), data) for key, data in self._store.items() if int(key) < before]
        number, data = max(earlier, default=(0, at_first.tobytes()))
        return number, np.frombuffer(data, np.float32)

    def keep(self, number: int, weights: Weights) -> None:
        self._store.put(str(number), weights.tobytes())
        for old in sorted(int(key) for key, _ in self._store.items())[:-2]:
            self._store.delete(str(old))
