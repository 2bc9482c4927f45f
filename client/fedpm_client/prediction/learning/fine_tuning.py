"""Fine-tuning a shared model at one site, with activities and attributes that only it knows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fedpm_client.logs.log import EventLog
from fedpm_client.prediction.inputs.examples import Examples, examples_of
from fedpm_client.prediction.inputs.holdout import Holdout
from fedpm_client.prediction.learning.trainer import Trainer
from fedpm_client.prediction.scores.totals import event_scores, score_totals
from fedpm_shared.errors import InputError
from fedpm_shared.prediction.architecture import NEXT_ACTIVITY, Architecture, Weights
from fedpm_shared.prediction.effort import batch_size_for, epochs_for
from fedpm_shared.prediction.model import Description, TrainedModel
from fedpm_shared.prediction.result import Scores
from fedpm_shared.settings.job import DEFAULT_MIN_CASES
from fedpm_shared.settings.personalizing import PersonalizeSettings
from fedpm_shared.settings.training import TrainSettings

MOST_VALUES = 1000
_FEWEST_CASES = 2
_ROUNDS_OF_EFFORT = 6
_ATTRIBUTE_PACE = 10


@dataclass(frozen=True)
class FineTuning:
    """The scores are on the same held-out cases."""

    before: Scores
    after: Scores
    tuned: TrainedModel
    held_out_cases: int

    @property
    def improved(self) -> bool:
        after, before = self.after, self.before
        return (after.accuracy, -after.cross_entropy) > (before.accuracy, -before.cross_entropy)


def fine_tune(
    model: TrainedModel, log: EventLog, attributes: Sequence[str], options: PersonalizeSettings
) -> FineTuning:
    job = model.description.settings
    seed = job.seed if options.seed is None else options.seed
    share = options.test_share or job.test_share or TrainSettings().test_share
    min_cases = job.min_cases or DEFAULT_MIN_CASES
    training, test = Holdout(options.holdout or job.holdout, share, seed, min_cases).split(log)

    extended = extend(model, training, attributes)
    examples = _examples(extended, training)
    before = _scores(model, test)
    if before is None or not examples.target_count:
        raise InputError(
            f"The log has too little to train on and to compare two models: it needs "
            f"{2 * min_cases} cases that are finished or have two events, and has {log.cases} "
            "cases in all. Use a larger log."
        )
    update = {"rounds": 1, "anneal": True, "strategy": "fedavg", "seed": seed}
    schedule = job.model_copy(update={**update, "learning_rate": options.learning_rate})
    epochs = options.epochs or _ROUNDS_OF_EFFORT * epochs_for(examples.target_count)
    architecture = extended.description.architecture
    trainer = Trainer(
        architecture,
        schedule,
        examples,
        epochs,
        batch_size_for(examples.target_count),
        _pace(architecture),
    )
    tuned = TrainedModel(extended.description, trainer.train(extended.weights, 1))
    return FineTuning(before, _scores(tuned, test) or before, tuned, test.cases)


def extend(model: TrainedModel, log: EventLog, attributes: Sequence[str]) -> TrainedModel:
    """The model with room for this log's activities and attribute values. It expects what it did
    before: new activities share out what `other` had, and attributes start with no effect."""
    known, old = model.description, model.description.architecture
    common = np.flatnonzero(log.cases_per_activity() >= _FEWEST_CASES)
    added = sorted({log.activities[code] for code in common} - set(known.vocabulary))
    values = {
        name: _common_values(log, name) for name in attributes if name not in known.attributes
    }
    new = replace(
        old,
        activities=old.activities + len(added),
        heads=old.heads | {NEXT_ACTIVITY: old.classes + len(added)},
        attribute_values=old.attribute_values + sum(1 + len(known) for known in values.values()),
    )
    description = Description(
        architecture=new,
        vocabulary=(*known.vocabulary, *added),
        settings=known.settings,
        predicts_times=known.predicts_times or (old.features > 0 and log.times is not None),
        knows_endings=known.knows_endings or bool(log.finished.sum() >= DEFAULT_MIN_CASES),
        attributes=known.attributes | values,
    )
    extended = TrainedModel(description, np.zeros(new.parameters, np.float32))
    parts, places = new.split(extended.weights), [old.other] * len(added)
    for name, part in old.split(model.weights).items():
        if name == "embedding.weight":
            part = np.insert(part, places, part[old.other], axis=0)
        elif name.startswith("heads."):
            part = np.insert(part, places, part[..., [old.other]], axis=-1)
        parts[name][: len(part)] = part
    parts["heads.bias"][old.other : new.end] -= math.log(len(added) + 1)
    return extended


def _pace(architecture: Architecture) -> Weights:
    """Attributes start from nothing, while the rest needs only a nudge."""
    pace = np.ones(architecture.parameters, np.float32)
    architecture.split(pace)["embedding.weight"][architecture.other + 1 :] = _ATTRIBUTE_PACE
    return pace


def _common_values(log: EventLog, attribute: str) -> tuple[str, ...]:
    pairs = pl.DataFrame({"case": log.case_of_events(), "value": log.attributes[attribute]})
    cases = pairs.drop_nulls().unique()["value"].value_counts(name="cases")
    common = cases.filter(pl.col("cases") >= _FEWEST_CASES).sort("cases", "value", descending=True)
    return tuple(common["value"].head(MOST_VALUES))


def _examples(model: TrainedModel, log: EventLog) -> Examples:
    return examples_of(log, model.description.vocabulary, model.description.attributes)


def _scores(model: TrainedModel, log: EventLog) -> Scores | None:
    examples = _examples(model, log)
    scores = event_scores(model.description.architecture, model.weights, examples)
    return score_totals(scores, examples).scores()
