"""Plain predictors to measure the network against. They are fitted and scored at one site."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.prediction.heads.catalogue import HEADS
from fedpm_client.prediction.heads.head import ByEvent
from fedpm_client.prediction.heads.median_time import MedianTime
from fedpm_client.prediction.heads.next_activity import choice_scores
from fedpm_client.prediction.inputs.examples import Examples
from fedpm_client.prediction.inputs.features import Seconds, positions_of
from fedpm_shared.prediction.architecture import NEXT_ACTIVITY, Architecture
from fedpm_shared.prediction.recurrence import Indices

ORDER = 5


def baseline_scores(training: Examples, test: Examples, architecture: Architecture) -> ByEvent:
    """A back-off n-gram: the commonest successor of the longest context seen in training, with
    Witten-Bell probabilities. Times are the medians after the same last activity."""
    other, classes = architecture.other, architecture.classes
    tokens = np.concatenate([training.tokens[:, 0], test.tokens[:, 0]])
    positions = np.concatenate([positions_of(training.offsets), positions_of(test.offsets)])
    taught = np.flatnonzero(training.has_target)
    choices = np.full(test.events, classes - 1)
    contexts, orders = np.zeros(len(tokens), np.int64), []
    for back in range(ORDER):
        counts = _Successors(contexts[taught], training.targets[NEXT_ACTIVITY][taught], classes)
        asked = contexts[training.events :]
        orders.append((counts, asked))
        commonest = counts.commonest(asked, but=other)
        choices = np.where(commonest >= 0, commonest, choices)
        # The class of the end is no token, so it can mark what lies before a case's start.
        earlier = np.where(positions > back, np.roll(tokens, back), classes - 1)
        _, contexts = np.unique(contexts * classes + earlier, return_inverse=True)

    targets, chances = test.targets[NEXT_ACTIVITY], np.full(test.events, 1 / classes)
    for counts, asked in orders:
        chances = counts.interpolate(asked, targets, chances)
    scores = choice_scores(choices, -np.log(chances.astype(np.float32)), targets)
    for name in architecture.heads:
        if isinstance(head := HEADS[name], MedianTime):
            scores |= head.errors(_typical(training, name, test), test.targets[name])
    return scores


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


def _typical(training: Examples, head: str, test: Examples) -> Seconds:
    spans = pl.DataFrame(
        {"last": training.tokens[:, 0], "span": training.targets[head]}
    ).drop_nans()
    typical = pl.DataFrame({"last": test.tokens[:, 0]}).join(
        spans.group_by("last").median(), "last", how="left", maintain_order="left"
    )
    return typical["span"].fill_null(pl.lit(spans["span"].median())).to_numpy()
