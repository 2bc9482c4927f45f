"""Each event's scores, and their totals. A figure that rests on too few cases is zero."""

import numpy as np
from numpy.typing import NDArray

from fedpm_client.prediction.heads.catalogue import HEADS
from fedpm_client.prediction.heads.head import ByEvent
from fedpm_client.prediction.inputs.examples import Examples
from fedpm_client.prediction.inputs.features import positions_of
from fedpm_shared.prediction.architecture import Architecture, Weights
from fedpm_shared.prediction.network import Network
from fedpm_shared.prediction.totals import BAND_STARTS, Band, Mean, ScoreTotals


def score_totals(scores: ByEvent, examples: Examples, min_cases: int = 1) -> ScoreTotals:
    enough = {n: of for n, of in scores.items() if examples.cases_with(~np.isnan(of)) >= min_cases}
    means = {name: _mean(of) for name, of in enough.items() if "accuracy" in enough}
    return ScoreTotals(ScoreTotals().of | means)


def band_totals(
    model: ByEvent, ngram: ByEvent, examples: Examples, min_cases: int
) -> dict[int, Band]:
    """The hits of both by length of prefix. Prefixes in bands that too few cases reach join the
    last band that enough do. Left out, they would show as the total minus the bands."""
    positions, bands = positions_of(examples.offsets), dict.fromkeys(BAND_STARTS, Band())
    left = examples.has_target
    for start in reversed(BAND_STARTS):
        if examples.cases_with(left & (positions == start)) >= min_cases:
            within = left & (positions >= start)
            bands[start] = Band(*(_mean(of["accuracy"][within]) for of in (model, ngram)))
            left &= ~within
    return bands


def fewest_cases(scores: ByEvent, examples: Examples, min_cases: int) -> int | None:
    """The fewest cases behind any figure of these totals, or None if all are zero."""
    scored, positions = examples.has_target, positions_of(examples.offsets)
    figures = [~np.isnan(of) for of in scores.values()]
    figures += [scored & (positions == start) for start in BAND_STARTS]
    return min((n for n in map(examples.cases_with, figures) if n >= min_cases), default=None)


def _mean(values: NDArray[np.floating]) -> Mean:
    known = values[~np.isnan(values)]
    return Mean(float(known.sum(dtype=np.float64)), len(known))


def event_scores(architecture: Architecture, weights: Weights, examples: Examples) -> ByEvent:
    """The scores of every head, with none where there are no examples."""
    network = Network(architecture, weights)
    batches = [
        {
            **HEADS[head].scores(outputs, batch.targets[head])
            for head, outputs in network(batch).items()
        }
        for batch in examples.batches()
    ]
    return {name: np.concatenate([of[name] for of in batches]) for of in batches[:1] for name in of}
