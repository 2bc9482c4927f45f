"""A site's answers in a discovery job: its release, its part of the scores, and its own fit."""

import hashlib
from collections.abc import Sequence

import numpy as np

from fedpm_client.discovery.projection import job_traces
from fedpm_client.discovery.release import make_release
from fedpm_client.privacy.outgoing import Disclosure, Summand
from fedpm_client.runtime.task import Task, Turn
from fedpm_shared.discovery.automata.dffa import Dffa
from fedpm_shared.discovery.automata.formats import as_written, dffa_from_message, dffa_to_message
from fedpm_shared.discovery.automata.relevance import RelevanceTerms, relevance_terms
from fedpm_shared.discovery.automata.traces import Traces
from fedpm_shared.discovery.scores import MAX_MODELS, FrontScores
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.wire.discovery_pb2 import (
    Automaton,
    Discover,
    Fit,
    MeanWait,
    Release,
    ScoreModels,
    ScoreSelected,
)
from fedpm_shared.wire.rules import RefusalError, Rule


class DiscoveryTask(Task[DiscoverSettings]):
    previewed = Discover()
    _variants: Traces | None = None

    def answer(self, turn: Turn) -> Disclosure | Summand:
        if turn.question.Is(Discover.DESCRIPTOR):
            return self._job.once(Release, lambda: self._release(turn))
        if turn.question.Is(ScoreModels.DESCRIPTOR):
            return self._score(turn, turn.read(ScoreModels).models)
        selected = turn.read(ScoreSelected).model
        return self._job.once(Fit, lambda: self._own_fit(turn, selected))

    def _release(self, turn: Turn) -> Disclosure:
        job = self._job
        release = make_release(job.site, job.log, turn.vocabulary, job.settings, job.min_cases)
        message = Release()
        if release.automaton is not None:
            message.automaton.CopyFrom(dffa_to_message(release.automaton))
            index = release.automaton.activities.index
            message.waits.extend(
                MeanWait(source=index(wait.source), target=index(wait.target), seconds=wait.seconds)
                for wait in release.waits
            )
            if job.settings.method == "fedcgaspd":
                message.relevance = round(self._terms(turn, release.automaton).relevance, 1)
        return Disclosure(message, release.support, release.held_back)

    def _score(self, turn: Turn, messages: Sequence[Automaton]) -> Summand:
        if not 0 < len(messages) <= MAX_MODELS + turn.members:
            raise RefusalError(Rule.LIMITS)
        models = [self._admit(turn, message) for message in messages]
        # One list a job, so that no question can be shaped by the answer to an earlier one.
        if not self._job.store.pin("scored", hashlib.sha256(turn.question.value).digest()):
            raise RefusalError(Rule.PROTOCOL)
        terms, log = [self._terms(turn, model) for model in models], self._job.log
        fitting, bits = np.array([(one.fitting, one.bits) for one in terms]).T
        shown = self._traces(turn).events
        scores = FrontScores(fitting.astype(np.int64), bits, log.cases, log.events, shown)
        return Summand("model scores", scores, support=log.cases)

    def _own_fit(self, turn: Turn, message: Automaton) -> Disclosure:
        exact = self._terms(turn, self._admit(turn, message))
        self._job.keep_own_scores({"relevance": exact.relevance, "coverage": exact.coverage})
        rounded = Fit(relevance=round(exact.relevance, 1), coverage=round(exact.coverage, 2))
        return Disclosure(rounded, support=self._job.log.cases)

    def _admit(self, turn: Turn, message: Automaton) -> Dffa:
        """Refuse a model that this job cannot have produced."""
        settings = self._job.settings
        shown = settings.shown_activities(turn.vocabulary)
        directly_follows = (len(shown) + 1) ** 2
        largest = settings.max_size
        if settings.method != "best":
            # Each merge adds at most a state and a transition for each node that it unfolds.
            largest += 2 * settings.unfold_nodes * turn.members
        if len(message.stops) + len(message.counts) > max(largest, directly_follows):
            raise RefusalError(Rule.LIMITS)
        try:
            model = dffa_from_message(message)
        except ValueError:
            raise RefusalError(Rule.PROTOCOL) from None
        if not set(model.activities) <= set(shown):
            raise RefusalError(Rule.PROTOCOL)
        return model

    def _terms(self, turn: Turn, model: Dffa) -> RelevanceTerms:
        return relevance_terms(as_written(model), self._traces(turn))

    def _traces(self, turn: Turn) -> Traces:
        if self._variants is None:
            job = self._job
            self._variants = job_traces(job.log, turn.vocabulary, job.settings).variants()
        return self._variants
