"""From the last round of a job to a model that is the site's own."""

from collections.abc import Sequence
from dataclasses import replace

from fedpm_client.logs.log import EventLog
from fedpm_client.prediction.inputs.examples import Lessons, target_count
from fedpm_client.prediction.learning.descent import Descent
from fedpm_client.prediction.learning.trainer import Trainer
from fedpm_client.prediction.learning.widening import paces, widened
from fedpm_shared.cores import side_by_side
from fedpm_shared.prediction.architecture import Weights
from fedpm_shared.prediction.effort import batch_size_for, epochs_for
from fedpm_shared.prediction.inheritance import inherited
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.settings.job import DEFAULT_MIN_CASES

SETTLING_RATE = 0.15
CATCH_UP_RATE, CATCH_UP_ROUNDS = 0.25, 2
"""The rates are shares of the job's."""
FEWEST_CATCH_UP_STEPS = 60


def trained_alone(trainer: Trainer, weights: Weights, rounds: range) -> Weights:
    """What the site would have without the others, for the same effort."""
    for number in rounds:
        descent = replace(trainer.descent(number), proximal_mu=0)
        weights = trainer.train(weights, number, descent)
    return weights


def settled(trainer: Trainer, weights: Weights) -> Weights:
    """After one gentle round in which every weight is the site's. That helps a site that works
    differently from the others, and may harm one that does not."""
    settings = trainer.lessons.model.settings
    descent = Descent(SETTLING_RATE * settings.learning_rate, 0, trainer.weight_decay)
    return trainer.train(weights, 0, descent)


def caught_up(
    model: TrainedModel, log: EventLog, attributes: Sequence[str], seed: int
) -> TrainedModel:
    """Once it is scored, a model learns from every case, the held-out and the latest too."""
    known, targets = model.description, max(target_count(log), 1)
    learned = {
        "predicts_times": known.settings.times and log.times is not None,
        "knows_endings": bool(log.finished.sum() >= min(DEFAULT_MIN_CASES, log.cases)),
    }
    description = widened(known, log, attributes).model_copy(update=learned)
    size, usual = batch_size_for(targets), epochs_for(targets, len(description.vocabulary))
    epochs = max(CATCH_UP_ROUNDS * usual, FEWEST_CATCH_UP_STEPS * size / max(targets, size))
    trainer = Trainer(Lessons(log, description), epochs, size, seed)
    rate = CATCH_UP_RATE * known.settings.learning_rate
    descent = Descent(rate, 0, trainer.weight_decay, pace=paces(description, known))
    networks = [model.weights, model.alone]
    if not any(known.alone_shares.values()):
        networks, description = networks[:1], description.model_copy(update={"alone_shares": {}})
    starts = (inherited(description, TrainedModel(known, of)) for of in networks if of is not None)
    return TrainedModel(
        description, *side_by_side(lambda of: trainer.train(of, 0, descent), starts)
    )
