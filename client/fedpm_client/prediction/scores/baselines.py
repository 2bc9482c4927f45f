"""Plain predictors to measure the network against. They are fitted and scored at one site."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.prediction.forecast import Forecast
from fedpm_client.prediction.inputs.examples import Examples
from fedpm_client.prediction.inputs.features import Seconds, positions_of
from fedpm_shared.prediction.recurrence import Indices

ORDER = 5


def baseline_forecast(training: Examples, test: Examples, activities: int) -> Forecast:
    """A back-off n-gram: the commonest successor of the longest context seen in training, with
    Witten-Bell probabilities. Times are the medians after the same last activity."""
    other, classes = activities, activities + 2
    tokens = np.concatenate([training.tokens[:, 0], test.tokens[:, 0]])
    positions = np.concatenate([positions_of(training.offsets), positions_of(test.offsets)])
    taught = np.flatnonzero(training.has_target)
    choices = np.full(test.events, classes - 1)
    contexts, orders = np.zeros(len(tokens), np.int64), []
    for back in range(ORDER):
        counts = _Successors(contexts[taught], training.targets[taught], classes)
        asked = contexts[training.events :]
        orders.append((counts, asked))
        commonest = counts.commonest(asked, but=other)
        choices = np.where(commonest >= 0, commonest, choices)
        # The class of the end is no token, so it can mark what lies before a case's start.
        earlier = np.where(positions > back, np.roll(tokens, back), classes - 1)
        _, contexts = np.unique(contexts * classes + earlier, return_inverse=True)

    def chances(targets: Indices) -> NDArray[np.float32]:
        shorter = np.full(test.events, 1 / classes)
        for counts, asked in orders:
            shorter = counts.interpolate(asked, targets, shorter)
        return shorter.astype(np.float32)

    surprise, durations = -np.log(chances(test.targets)), _typical_durations(training, test)
    return Forecast(choices[:, None], chances(choices)[:, None], surprise, durations)


class _Successors:
    """How often each class followed each context."""

    def __init__(self, contexts: Indices, targets: Indices, classes: int) -> None:
        self._classes = classes
        self._pairs, self._counts = np.unique(contexts * classes + targets, return_counts=True)
        self._contexts, self._targets = np.divmod(self._pairs, classes)

    def interpolate(
        self, contexts: Indices, targets: Indices, shorter: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """The targets' probabilities, given those under the next shorter contexts."""
        size = int(contexts.max(initial=0)) + 1
        seen = np.bincount(self._contexts, self._counts, size)[contexts]
        kinds = np.bincount(self._contexts, minlength=size)[contexts].clip(1)
        pairs = contexts * self._classes + targets
        counts = _look_up(self._pairs, self._counts, pairs, missing=0)
        return np.asarray((counts + kinds * shorter) / (seen + kinds))

    def commonest(self, contexts: Indices, but: int) -> Indices:
        """The commonest successor of each context, or -1."""
        order = np.lexsort((-self._counts, self._contexts))
        order = order[self._targets[order] != but]
        return _look_up(self._contexts[order], self._targets[order], contexts, missing=-1)


def _look_up(keys: Indices, values: Indices, wanted: Indices, missing: int) -> Indices:
    """The first value of each wanted key. The keys are sorted."""
    places = keys.searchsorted(wanted)
    return np.where(np.append(keys, -1)[places] == wanted, np.append(values, 0)[places], missing)


def _typical_durations(training: Examples, test: Examples) -> Seconds:
    spans = pl.DataFrame(training.durations, ["next", "remaining"], orient="row").fill_nan(None)
    medians = spans.with_columns(last=training.tokens[:, 0]).group_by("last").median()
    typical = pl.DataFrame({"last": test.tokens[:, 0]}).join(
        medians, "last", how="left", maintain_order="left"
    )
    overall = [pl.col(name).fill_null(pl.lit(spans[name].median())) for name in spans.columns]
    return typical.select(overall).cast(pl.Float64).to_numpy()
