"""Fine-tuning a shared model at one site, with activities and attributes that only it knows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fedpm_client.logs.log import EventLog
from fedpm_client.prediction.inputs.examples import Lessons, target_count
from fedpm_client.prediction.inputs.holdout import Holdout
from fedpm_client.prediction.learning.descent import Descent
from fedpm_client.prediction.learning.own_model import caught_up
from fedpm_client.prediction.learning.trainer import Trainer
from fedpm_client.prediction.learning.widening import paces, widened
from fedpm_client.prediction.scores.checkup import check_up
from fedpm_shared.errors import InputError
from fedpm_shared.prediction.description import Description
from fedpm_shared.prediction.effort import batch_size_for, epochs_for
from fedpm_shared.prediction.inheritance import inherited
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.prediction.result import Scores
from fedpm_shared.settings.job import DEFAULT_MIN_CASES
from fedpm_shared.settings.personalizing import PersonalizeSettings
from fedpm_shared.settings.training import TrainSettings

_ROUNDS_OF_EFFORT = 6


@dataclass(frozen=True)
class FineTuning:
    """The scores are on the same held-out cases."""

    before: Scores
    after: Scores
    better: TrainedModel | None
    """The tuned model if it did better, which has then learned from the held-out cases too."""
    held_out_cases: int
    may_be_seen: bool
    """Whether the job may have trained on those."""


def fine_tune(
    model: TrainedModel, log: EventLog, attributes: Sequence[str], options: PersonalizeSettings
) -> FineTuning:
    job = model.description.settings
    seed = job.seed if options.seed is None else options.seed
    share = options.test_share or job.test_share or TrainSettings().test_share
    min_cases = job.min_cases or DEFAULT_MIN_CASES
    holdout = Holdout(options.holdout or job.holdout, share, seed, min_cases)
    training, test = holdout.split(log)
    before, targets = check_up(model, test), target_count(training)
    if before is None or not targets:
        raise InputError(
            f"The log has too little to train on and to compare two models: it needs "
            f"{2 * min_cases} cases that are finished or have two events, and has {log.cases} "
            "cases in all. Use a larger log."
        )

    description = widened(_with_todays_heads(model.description), training, attributes)
    epochs = options.epochs or _ROUNDS_OF_EFFORT * epochs_for(targets, len(description.vocabulary))
    trainer = Trainer(Lessons(training, description), epochs, batch_size_for(targets), seed)
    pace = paces(description, model.description)
    descent = Descent(options.learning_rate, 0, trainer.weight_decay, pace=pace)
    tuned = TrainedModel(description, trainer.train(inherited(description, model), 1, descent))
    after = check_up(tuned, test) or before

    old, new = ((one.scores.accuracy, -one.scores.cross_entropy) for one in (before, after))
    is_random = holdout.kind == "random" or log.times is None
    is_the_jobs = holdout.kind == job.holdout and share <= job.test_share
    is_the_jobs &= not is_random or (seed == job.seed and not model.description.secret_holdout)
    return FineTuning(
        before.scores,
        after.scores,
        caught_up(tuned, log, attributes, seed) if new > old else None,
        test.cases,
        may_be_seen=not is_the_jobs or model.description.is_own,
    )


def _with_todays_heads(model: Description) -> Description:
    """Those of format 1 gave only medians, and are learned anew."""
    heads = Description.of(model.settings, model.vocabulary).architecture.heads
    return model.model_copy(update={"architecture": replace(model.architecture, heads=heads)})
