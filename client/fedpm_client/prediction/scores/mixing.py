"""How much of the network that trained alone goes into a site's own model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fedpm_client.prediction.heads.forecast import Forecaster
from fedpm_client.prediction.inputs.examples import Examples, Lessons
from fedpm_client.prediction.scores.events import EventScores
from fedpm_client.prediction.scores.ranges import calibrated
from fedpm_shared.cores import side_by_side
from fedpm_shared.prediction.architecture import NEXT_ACTIVITY, OUTCOMES, Weights
from fedpm_shared.prediction.description import Description
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.prediction.recurrence import Singles

JOINED, EVEN, ALONE = 0.0, 0.5, 1.0


@dataclass(frozen=True)
class Mixing:
    """The best mix for each head, and the scores of that and of its two networks."""

    model: TrainedModel
    personal: EventScores
    joined: EventScores
    alone: EventScores


def mix(networks: Sequence[Sequence[Weights]], test: Lessons) -> Mixing:
    """`networks` are the joined one and perhaps the one that trained alone, each in versions to
    choose from. With no held-out case to go by, it mixes their last versions evenly."""
    heads = test.model.architecture.heads
    if not test.log.cases:
        model = TrainedModel(test.model, *(versions[-1] for versions in networks))
        even = {} if model.alone is None else dict.fromkeys(heads, EVEN)
        return Mixing(model.changed(alone_shares=even), *[EventScores.joined([])] * 3)
    examples = test.take(np.arange(test.log.cases))
    chosen = side_by_side(lambda versions: _best_version(versions, test.model, examples), networks)
    model = TrainedModel(test.model, *(weights for weights, _ in chosen))
    outputs = [of_network for _, of_network in chosen]

    def scored(shares: dict[str, float]) -> tuple[TrainedModel, EventScores]:
        mixed = model.changed(alone_shares=shares)
        return calibrated(mixed, Forecaster(mixed).read(outputs), examples)

    if model.alone is None:
        model, scores = scored({})
        return Mixing(model, scores, scores, scores)
    shares = EVEN, JOINED, ALONE
    each = side_by_side(lambda share: scored(dict.fromkeys(heads, share))[1], shares)
    tried = dict(zip(shares, each, strict=True))
    best = scored({head: _best(head, tried) for head in heads})
    return Mixing(*best, tried[JOINED], tried[ALONE])


def _best_version(
    versions: Sequence[Weights], description: Description, test: Examples
) -> tuple[Weights, Singles]:
    """By the cross-entropy of the next activity. It comes with its outputs."""
    tried = []
    for weights in versions:
        forecaster = Forecaster(TrainedModel(description, weights), with_times=False)
        outputs = forecaster.outputs_at(test, every_prefix=True)
        loss = np.nansum(EventScores.of(forecaster.read(outputs), test).figures["cross_entropy"])
        tried.append((loss, weights, outputs[0]))
    return min(tried, key=lambda version: version[0])[1:]


def _best(head: str, tried: dict[float, EventScores]) -> float:
    if head == OUTCOMES:
        return min(tried, key=lambda share: np.nansum(_squared_errors(tried[share])))
    if head != NEXT_ACTIVITY:
        return min(tried, key=lambda share: np.nansum(tried[share].figures[f"{head}_mae_days"]))
    # Cross-entropy owes less to chance than accuracy does, which must only not fall.
    hits = {share: np.nansum(scores.figures["accuracy"]) for share, scores in tried.items()}
    no_worse = (share for share in tried if hits[share] >= hits[ALONE])
    return min(no_worse, key=lambda share: np.nansum(tried[share].figures["cross_entropy"]))


def _squared_errors(scores: EventScores) -> np.ndarray:
    return np.asarray(np.square(scores.outcome_chances - scores.outcomes))
