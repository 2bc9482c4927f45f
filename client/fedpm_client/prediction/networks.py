"""The networks that a site trains in one job: the shared one, and its own around it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from operator import call

from fedpm_client.logs.log import EventLog
from fedpm_client.prediction.carry_over import ByRound
from fedpm_client.prediction.inputs.examples import Lessons
from fedpm_client.prediction.learning.local_parts import JointTrainer
from fedpm_client.prediction.learning.own_model import settled, trained_alone
from fedpm_client.prediction.learning.trainer import Trainer
from fedpm_client.prediction.learning.widening import widened
from fedpm_client.prediction.scores.assessment import Rivals
from fedpm_client.runtime.task import SiteJob
from fedpm_shared.cores import side_by_side
from fedpm_shared.prediction.architecture import Weights
from fedpm_shared.prediction.description import Attribute, Description
from fedpm_shared.prediction.model import TrainedModel
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.wire.prediction_pb2 import Workload

_WITHHELD = "\0"
"""No column has this in its name."""


@dataclass(frozen=True)
class SiteNetworks:
    job: SiteJob[TrainSettings]
    vocabulary: tuple[str, ...]
    attributes: tuple[Attribute, ...]
    """Those that any site shares."""
    training: EventLog
    has_partners: bool
    """Without them, the site's own network trains alone already."""

    @cached_property
    def shared(self) -> Description:
        """To it, an attribute that this site does not share has no values here."""
        attributes = [
            one if self.job.policy.shares(one.name) else replace(one, name=_WITHHELD + one.name)
            for one in self.attributes
        ]
        return Description.of(self.job.settings, self.vocabulary, attributes)

    def train(self, shared: Weights, number: int, work: Workload) -> Weights:
        """The shared weights after this round. The local parts stay in the store. The network
        that trains alone does a round beside them, on another core, so no step takes long."""
        if not self.job.settings.personal:
            return self._trainer(self.shared, work).train(shared, number)
        joint = self._joint(work)
        parts = self._parts.before(number, joint.no_parts)
        done, alone = self._alone_by(number, joint.own)
        rounds = range(done + 1, number + 1)[: self.has_partners]
        both = (
            lambda: joint.train(shared, parts, number),
            lambda: (trained_alone(joint.own, alone, rounds),),
        )
        (shared, parts), (alone,) = side_by_side(call, both)
        self._parts.keep(number, parts)
        if rounds:
            self._alone.keep(rounds[-1], alone)
        return shared

    def rivals(self, weights: Weights, rounds: int, work: Workload) -> Rivals:
        """The models to score."""
        shared, settings = TrainedModel(self.shared, weights), self.job.settings
        if not settings.personal:
            if not settings.compare:
                return Rivals(shared)
            alone = self._trained_alone(rounds, self._trainer(self.shared, work))
            return Rivals(shared, alone=TrainedModel(self.shared, alone))
        joint = self._joint(work)
        networks = [joint.joined(weights, self._parts.before(math.inf, joint.no_parts))]
        if self.has_partners:
            networks.append(self._trained_alone(rounds, joint.own))
        versions = side_by_side(lambda one: [one, settled(joint.own, one)], networks)
        # Where an attribute drifts, as prices do, the local parts can do harm.
        versions[0].insert(0, joint.joined(weights, joint.no_parts))
        return Rivals(shared, self._own, versions)

    def _trained_alone(self, rounds: int, trainer: Trainer) -> Weights:
        done, weights = self._alone_by(rounds, trainer)
        return trained_alone(trainer, weights, range(done + 1, rounds + 1))

    def _alone_by(self, number: int, trainer: Trainer) -> tuple[int, Weights]:
        """How far it has come, up to that round. A site may have sat some out."""
        at_first = trainer.lessons.model.architecture.initial_weights(self.job.settings.seed)
        return self._alone.latest(number + 1, at_first)

    @cached_property
    def _alone(self) -> ByRound:
        return ByRound(self.job.store.within("scratch/alone"))

    @cached_property
    def _own(self) -> Description:
        usable = [one for one in self.shared.attributes if one.name in self.training.attributes]
        known = self.shared.with_inputs(self.vocabulary, usable)
        return widened(known, self.training, self.job.settings.attribute)

    @cached_property
    def _parts(self) -> ByRound:
        return ByRound(self.job.store.within("scratch/local parts"))

    @cached_property
    def _joints(self) -> dict[tuple[float, int], JointTrainer]:
        return {}

    def _joint(self, work: Workload) -> JointTrainer:
        if (key := (work.epochs, work.batch_size)) not in self._joints:
            self._joints.clear()
            trainers = (self._trainer(model, work) for model in (self.shared, self._own))
            self._joints[key] = JointTrainer(*trainers)
        return self._joints[key]

    def _trainer(self, model: Description, work: Workload) -> Trainer:
        lessons = Lessons(self.training, model, self.job.min_cases)
        return Trainer(lessons, work.epochs, work.batch_size, self.job.seed)
