"""Plain predictors to measure the network against. They are fitted and scored at one site."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fedpm_client.logs.log import EventLog
from fedpm_client.prediction.inputs.examples import NO_TARGET, Examples, Lessons
from fedpm_client.prediction.inputs.features import Seconds, positions_of
from fedpm_client.prediction.inputs.holdout import thinned
from fedpm_client.prediction.scores.events import (
    ByEvent,
    actual_seconds,
    choice_scores,
    time_errors,
)
from fedpm_shared.prediction.architecture import TIMES
from fedpm_shared.prediction.description import Description
from fedpm_shared.prediction.recurrence import Indices
from fedpm_shared.settings.training import TrainSettings

ORDER = 5
_MOST_EVENTS = 300_000
"""More would take much memory, and change little."""


def baseline_scores(training: EventLog, test: EventLog, model: Description) -> ByEvent:
    """A back-off n-gram: the commonest successor of the longest context seen in training, with
    Witten-Bell probabilities. Times are the medians after the same last activity."""
    bare = Description.of(TrainSettings(times=False), model.vocabulary)
    logs = thinned(training, _MOST_EVENTS), test
    taught, asked = (Lessons(log, bare).take(np.arange(log.cases)) for log in logs)
    scores = _ngram_scores(taught, asked, bare.architecture.other, bare.architecture.classes)
    for head in TIMES if model.settings.times else ():
        scores |= time_errors(head, _typical(taught, head, asked), actual_seconds(asked, head))
    return scores


def _ngram_scores(training: Examples, test: Examples, other: int, classes: int) -> ByEvent:
    tokens = np.concatenate([training.tokens[:, 0], test.tokens[:, 0]])
    positions = np.concatenate([positions_of(training.offsets), positions_of(test.offsets)])
    taught = np.flatnonzero(training.classes != NO_TARGET)
    choices = np.full(test.events, classes - 1)
    contexts, orders = np.zeros(len(tokens), np.int64), []
    for back in range(ORDER):
        counts = _Successors(contexts[taught], training.classes[taught], classes)
        asked = contexts[training.events :]
        orders.append((counts, asked))
        commonest = counts.commonest(asked, but=other)
        choices = np.where(commonest >= 0, commonest, choices)
        # The class of the end is no token, so it can mark what lies before a case's start.
        earlier = np.where(positions > back, np.roll(tokens, back), classes - 1)
        _, contexts = np.unique(contexts * classes + earlier, return_inverse=True)

    targets, chances = test.classes, np.full(test.events, 1 / classes)
    for counts, asked in orders:
        chances = counts.interpolate(asked, targets, chances)
    return choice_scores(choices, -np.log(chances.astype(np.float32)), targets)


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
        {"last": training.tokens[:, 0], "span": actual_seconds(training, head)}
    ).drop_nans()
    typical = pl.DataFrame({"last": test.tokens[:, 0]}).join(
        spans.group_by("last").median(), "last", how="left", maintain_order="left"
    )
    return typical["span"].fill_null(pl.lit(spans["span"].median())).to_numpy()
