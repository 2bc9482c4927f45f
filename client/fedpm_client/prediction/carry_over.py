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
        earlier = [(int(key), data) for key, data in self._store.items() if int(key) < number]
        return np.frombuffer(max(earlier)[1], np.float32) if earlier else at_first

    def keep(self, number: int, weights: Weights) -> None:
        self._store.put(str(number), weights.tobytes())
        for old in sorted(int(key) for key, _ in self._store.items())[:-2]:
            self._store.delete(str(old))
