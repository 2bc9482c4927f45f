"""A site's part in a training job."""

import math
from functools import cached_property

import numpy as np

from fedpm_client.logs.log import EventLog
from fedpm_client.prediction.carry_over import ErrorFeedback, ModelCache
from fedpm_client.prediction.inputs.examples import Examples, examples_of
from fedpm_client.prediction.inputs.holdout import Cases, divide
from fedpm_client.prediction.learning.private import PrivateTraining
from fedpm_client.prediction.learning.trainer import Trainer
from fedpm_client.prediction.scores.assessment import Assessment
from fedpm_client.privacy.outgoing import Disclosure, Summand
from fedpm_client.privacy.sampling import Sample
from fedpm_client.runtime.task import SiteJob, Task, Turn
from fedpm_shared.errors import InputError
from fedpm_shared.prediction.architecture import Architecture, Weights
from fedpm_shared.prediction.compression import UpdateCode, digest_of
from fedpm_shared.prediction.totals import TargetCount, Update
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.wire.prediction_pb2 import (
    AssessModel,
    CountTargets,
    Model,
    ReportScores,
    ScoreRound,
    SiteScores,
    TrainRound,
    Workload,
)
from fedpm_shared.wire.rules import RefusalError, Rule


class TrainingTask(Task[TrainSettings]):
    def __init__(self, job: SiteJob[TrainSettings], cases: Cases | None = None) -> None:
        """`cases` replaces the division of the job's log that its settings ask for."""
        super().__init__(job)
        self._cases = cases or divide(job.own_log, job.settings, job.min_cases, job.seed)
        self._vocabulary: tuple[str, ...] = ()
        scratch = job.store.within("scratch")
        self._models = ModelCache(scratch, job.settings.bits)
        self._feedback = ErrorFeedback(scratch)

    def named_cases(self) -> Sample:
        return self._job.sample("names", of=self._cases.training)

    def answer(self, turn: Turn) -> Disclosure | Summand:
        # The site has checked that it stays the same throughout the job.
        self._vocabulary = turn.vocabulary
        question = turn.question
        if question.Is(TrainRound.DESCRIPTOR):
            return self._train(turn.read(TrainRound), turn.cohort)
        if self._job.settings.epsilon is not None:
            if not question.Is(AssessModel.DESCRIPTOR):
                raise RefusalError(Rule.DIFFERENTIAL_PRIVACY)
            weights = self._selected(turn.read(AssessModel))
            return self._private.assess(weights, self._examples(self._cases.test))
        if question.Is(CountTargets.DESCRIPTOR):
            return self._count()
        if question.Is(ScoreRound.DESCRIPTOR):
            model = turn.read(ScoreRound).model
            weights = self._receive(model)
            self._models.keep(model)
            return self._assessment.of_round(weights, in_spread=turn.allows_spread)
        if question.Is(AssessModel.DESCRIPTOR):
            asked = turn.read(AssessModel)
            weights = self._selected(asked)
            alone = self._train_alone(asked) if self._job.settings.compare else None
            return self._assessment.of_selected(weights, alone)
        if question.Is(ReportScores.DESCRIPTOR):
            return self._job.once(SiteScores, _not_assessed)
        raise RefusalError(Rule.PROTOCOL)

    def _count(self) -> Summand:
        sample = self._sample
        shows_endings = sample.log.finished.sum() >= self._job.min_cases
        counts = TargetCount(sample.rounded(self._training.target_count), int(shows_endings))
        return Summand("number of training targets", counts, sample.support())

    def _train(self, asked: TrainRound, cohort: int) -> Summand:
        settings, parameters = self._job.settings, self._architecture.parameters
        if not (1 <= asked.round <= settings.rounds and 0 < asked.span < math.inf):
            raise RefusalError(Rule.PROTOCOL)
        shared = self._receive(asked.model)
        start = shared + self._feedback.before(asked.round, parameters)
        if settings.epsilon is None:
            trained = self._trainer(asked.workload).train(start, asked.round)
            count, cases = self._sample.rounded(self._training.target_count), self._job.stated_cases
            support, share = self._sample.support(), cases / max(asked.cases, cases)
        else:
            trained = self._private.train(start, asked.round)
            count, support, share = 1, None, 1 / cohort
        if not np.isfinite(trained).all():
            raise InputError("Training diverged. Lower --learning-rate.")

        code = UpdateCode.of(settings, parameters, asked.round, asked.span)
        weight = count / max(asked.targets, 1)
        levels, remainder = code.encode(trained - shared, weight, share)
        if settings.bits < 32 or settings.send_share < 1:
            self._feedback.keep(asked.round, remainder)
        return Summand("model update", Update(levels, count), support, share)

    def _train_alone(self, asked: AssessModel) -> Weights:
        """What this site would have without the others, for the same effort."""
        settings, trainer = self._job.settings, self._trainer(asked.workload)
        weights = self._architecture.initial_weights(settings.seed)
        for number in range(1, min(asked.rounds, settings.rounds) + 1):
            weights = trainer.train(weights, number)
        return weights

    def _trainer(self, work: Workload) -> Trainer:
        settings = self._job.settings
        if not (0 < work.epochs <= settings.most_epochs and work.batch_size):
            raise RefusalError(Rule.LIMITS)
        settings = settings.model_copy(update={"seed": self._job.seed})
        return Trainer(self._architecture, settings, self._training, work.epochs, work.batch_size)

    def _selected(self, asked: AssessModel) -> Weights:
        """The one model that is assessed. Scores of neighbouring models could be subtracted."""
        weights = self._receive(asked.model)
        if not self._job.store.pin("assessed", asked.model.digest or digest_of(asked.model)):
            raise RefusalError(Rule.ONCE)
        return weights

    def _receive(self, model: Model) -> Weights:
        return self._models.receive(model, self._architecture.parameters)

    def _examples(self, log: EventLog) -> Examples:
        return examples_of(log, self._vocabulary)

    @cached_property
    def _architecture(self) -> Architecture:
        return Architecture.of(self._job.settings, len(self._vocabulary))

    @cached_property
    def _sample(self) -> Sample:
        """One for the whole job, since those of many rounds could be averaged."""
        return self._job.sample("updates", self._vocabulary, self._cases.training)

    @cached_property
    def _training(self) -> Examples:
        return self._examples(self._sample.log)

    @cached_property
    def _assessment(self) -> Assessment:
        return Assessment(
            self._job, self._architecture, self._vocabulary, self._training, self._cases
        )

    @cached_property
    def _private(self) -> PrivateTraining:
        store = self._job.store.within("private")
        return PrivateTraining(self._architecture, self._job.settings, self._training, store)


def _not_assessed() -> Disclosure:
    raise RefusalError(Rule.PROTOCOL)
