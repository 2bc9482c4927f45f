"""What a site remembers between rounds to save bytes. It is on disk, so a restart loses none."""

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


class ErrorFeedback:
    """What compression has held back of this site's updates. Training starts from the shared
    model plus this remainder, so a site neither loses it nor learns it twice."""

    def __init__(self, store: Store) -> None:
        self._remainders = store.within("remainders")

    def before(self, number: int, parameters: int) -> Weights:
        """The same however often the round is asked."""
        earlier = [(int(key), data) for key, data in self._remainders.items() if int(key) < number]
        if not earlier:
            return np.zeros(parameters, np.float32)
        return np.frombuffer(max(earlier)[1], np.float32)

    def keep(self, number: int, remainder: Weights) -> None:
        self._remainders.put(str(number), remainder.tobytes())
        for old in sorted(int(key) for key, _ in self._remainders.items())[:-2]:
            self._remainders.delete(str(old))
