"""A site's part in a training job."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any, override

import numpy as np

from fedpm_client.prediction.carry_over import ByRound, ModelCache
from fedpm_client.prediction.held_update import HeldUpdate
from fedpm_client.prediction.inputs.attributes import learn_attribute
from fedpm_client.prediction.inputs.examples import Lessons, target_count
from fedpm_client.prediction.inputs.hindsight import hindsight_notes
from fedpm_client.prediction.inputs.holdout import Cases, divide
from fedpm_client.prediction.learning.own_model import caught_up
from fedpm_client.prediction.learning.private import PrivateTraining
from fedpm_client.prediction.networks import SiteNetworks
from fedpm_client.prediction.own_part import OwnPart, with_own_part
from fedpm_client.prediction.scores.assessment import Assessment
from fedpm_client.privacy.outgoing import Disclosure, Summand
from fedpm_client.privacy.sampling import Sample
from fedpm_client.runtime.task import SiteJob, Task, Turn
from fedpm_shared.errors import InputError
from fedpm_shared.prediction.architecture import Weights
from fedpm_shared.prediction.attribute_messages import from_wire, to_wire
from fedpm_shared.prediction.compression import UpdateCode, digest_of
from fedpm_shared.prediction.description import Attribute
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.prediction.totals import TargetCount, Update
from fedpm_shared.results.outcome import Outcome
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.store import Store
from fedpm_shared.wire.prediction_pb2 import (
    AssessModel,
    Attributes,
    CountTargets,
    NameValues,
    Ready,
    ReportScores,
    ScoreRound,
    SetRanges,
    SiteScores,
    TrainAhead,
    TrainRound,
    Workload,
)
from fedpm_shared.wire.rules import RefusalError, Rule

type _WithModel = TrainRound | TrainAhead | ScoreRound | SetRanges | AssessModel


class TrainingTask(Task[TrainSettings]):
    def __init__(self, job: SiteJob[TrainSettings], cases: Cases | None = None) -> None:
        """`cases` replaces the division of the job's log that its settings ask for."""
        super().__init__(job)
        self._cases = cases or divide(job.own_log, job.settings, job.min_cases, job.seed)
        self._vocabulary: tuple[str, ...] = ()
        self._has_partners = True
        self._attributes: tuple[Attribute, ...] = ()
        scratch = job.store.within("scratch")
        self._models = ModelCache(scratch, job.settings.bits)
        self._unsent = ByRound(scratch.within("remainders"))
        self._held = HeldUpdate(scratch.within("held"))

    @override
    def named_cases(self) -> Sample:
        return self._job.sample("names", of=self._cases.training)

    @override
    @classmethod
    def add_own_part(cls, outcome: Outcome[Any], site: str, store: Store) -> Outcome[Any]:
        return with_own_part(super().add_own_part(outcome, site, store), site, store)

    @override
    def answer(self, turn: Turn) -> Disclosure | Summand:
        # The site has checked that these stay the same throughout the job.
        self._vocabulary, self._has_partners = turn.vocabulary, turn.members > 1
        question = turn.question
        if question.Is(TrainRound.DESCRIPTOR):
            return self._send_update(turn.read(TrainRound), turn.cohort)
        if question.Is(TrainAhead.DESCRIPTOR) and self._job.settings.asynchronous:
            ahead = turn.read(TrainAhead)
            if not self._held.can_join(ahead.round):
                self._held.keep(ahead.round, self._update(ahead))
            return Disclosure(Ready(), support=None)
        if question.Is(AssessModel.DESCRIPTOR):
            return self._assess(turn.read(AssessModel))
        if self._job.settings.epsilon is not None:
            raise RefusalError(Rule.DIFFERENTIAL_PRIVACY)
        if question.Is(CountTargets.DESCRIPTOR):
            return self._count()
        if question.Is(NameValues.DESCRIPTOR):
            return self._job.once(Attributes, self._name_values)
        if question.Is(ScoreRound.DESCRIPTOR):
            asked = turn.read(ScoreRound)
            weights = self._receive(asked)
            self._models.keep(asked.model)
            shared = TrainedModel(self._networks.shared, weights)
            return self._assessment.of_round(shared, in_spread=turn.allows_spread)
        if question.Is(SetRanges.DESCRIPTOR):
            weights = self._selected(turn.read(SetRanges))
            return self._assessment.of_ranges(TrainedModel(self._networks.shared, weights))
        if question.Is(ReportScores.DESCRIPTOR):
            return self._job.once(SiteScores, _not_assessed)
        raise RefusalError(Rule.PROTOCOL)

    def _count(self) -> Summand:
        shows_endings = self._sample.log.finished.sum() >= self._job.min_cases
        counts = TargetCount(self._targets, int(shows_endings), int(self._cases.overlaps))
        return Summand("number of training targets", counts, self._sample.support())

    def _name_values(self) -> Disclosure:
        job = self._job
        if not (names := list(filter(job.policy.shares, job.settings.attribute))):
            return Disclosure(Attributes(), support=None)
        sample = job.sample("values", of=self._cases.training)
        learned = (learn_attribute(sample.log, name, job.min_cases) for name in names)
        common = [one for one in learned if one.values or one.marks]
        return Disclosure(to_wire(common), sample.support(job.min_cases))

    def _update(self, asked: TrainRound | TrainAhead) -> Weights:
        if not 1 <= asked.round <= self._job.settings.rounds:
            raise RefusalError(Rule.PROTOCOL)
        shared = self._receive(asked)
        # With what compression held back, so that the site neither loses it nor learns it twice.
        start = shared + self._unsent.before(asked.round, np.zeros_like(shared))
        if self._job.settings.epsilon is None:
            trained = self._networks.train(start, asked.round, self._allowed(asked.workload))
        else:
            trained = self._private.train(start, asked.round)
        if not np.isfinite(trained).all():
            raise InputError("Training diverged. Lower --learning-rate.")
        return trained - shared

    def _send_update(self, asked: TrainRound, cohort: int) -> Summand:
        settings = self._job.settings
        if not 0 < asked.span < math.inf:
            raise RefusalError(Rule.PROTOCOL)
        update = self._held.take(asked.round) if settings.asynchronous else self._update(asked)
        if settings.epsilon is None:
            count, cases = self._targets, self._job.stated_cases
            support, share = self._sample.support(), cases / max(asked.cases, cases)
        else:
            count, support, share = 1, None, 1 / cohort
        code = UpdateCode.of(settings, len(update), asked.round, asked.span)
        levels, remainder = code.encode(update, count / max(asked.targets, 1), share)
        if settings.bits < 32 or settings.send_share < 1:
            self._unsent.keep(asked.round, remainder)
        return Summand("model update", Update(levels, count), support, share)

    def _assess(self, asked: AssessModel) -> Summand:
        job, settings, weights = self._job, self._job.settings, self._selected(asked)
        if settings.epsilon is not None:
            return self._private.assess(weights, Lessons(self._cases.test, self._networks.shared))
        rounds, work = min(asked.rounds, settings.rounds), self._allowed(asked.workload)
        ranges = {head: (one.low, one.high) for head, one in sorted(asked.ranges.items())}
        if not all(0 < low < 0.5 < high < 1 for low, high in ranges.values()):
            raise RefusalError(Rule.PROTOCOL)
        if not job.store.pin(
            "terms", repr([rounds, work.epochs, work.batch_size, ranges]).encode()
        ):
            raise RefusalError(Rule.ONCE)
        rivals = self._networks.rivals(weights, rounds, work)
        rivals = replace(rivals, shared=rivals.shared.changed(range_shares=ranges))
        summand, exact = self._assessment.of_selected(rivals)
        totals = zip(exact.totals.outcomes.values(), settings.outcomes, strict=True)
        OwnPart(
            outcomes=[of.scores(rule.name) for of, rule in totals],
            notes=list(hindsight_notes(job.own_log, settings.attribute, settings)),
        ).keep(
            job.store, exact.own and caught_up(exact.own, job.own_log, settings.attribute, job.seed)
        )
        return summand

    def _selected(self, asked: SetRanges | AssessModel) -> Weights:
        """The one model that is assessed. Scores of neighbouring models could be subtracted."""
        weights = self._receive(asked)
        if not self._job.store.pin("assessed", asked.model.digest or digest_of(asked.model)):
            raise RefusalError(Rule.ONCE)
        return weights

    def _allowed(self, work: Workload) -> Workload:
        if not (0 < work.epochs <= self._job.settings.most_epochs and work.batch_size):
            raise RefusalError(Rule.LIMITS)
        return work

    def _receive(self, asked: _WithModel) -> Weights:
        self._attributes = from_wire(asked.attributes, self._job.settings.attribute)
        if not self._job.store.pin("scratch/attributes", asked.attributes.SerializeToString()):
            raise RefusalError(Rule.PROTOCOL)
        return self._models.receive(asked.model, self._networks.shared.architecture.parameters)

    @cached_property
    def _sample(self) -> Sample:
        """One for the whole job, since those of many rounds could be averaged."""
        return self._job.sample("updates", self._vocabulary, self._cases.training)

    @property
    def _targets(self) -> int:
        return self._sample.rounded(target_count(self._sample.log))

    @cached_property
    def _networks(self) -> SiteNetworks:
        known = self._vocabulary, self._attributes
        return SiteNetworks(self._job, *known, self._sample.log, self._has_partners)

    @cached_property
    def _assessment(self) -> Assessment:
        return Assessment(self._job, self._vocabulary, self._sample.log, self._cases)

    @cached_property
    def _private(self) -> PrivateTraining:
        lessons = Lessons(self._sample.log, self._networks.shared)
        return PrivateTraining(lessons, self._job.store.within("private"))


def _not_assessed() -> Disclosure:
    raise RefusalError(Rule.PROTOCOL)
