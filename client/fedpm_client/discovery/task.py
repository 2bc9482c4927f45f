"""A site's answers in a discovery job: what it measured, its release, and its scores."""

import hashlib
from collections.abc import Sequence

import numpy as np

from fedpm_client.discovery.projection import case_traces, job_traces
from fedpm_client.discovery.release import make_release
from fedpm_client.logs.log import EventLog
from fedpm_client.measuring.measurer import Measurer, is_measuring
from fedpm_client.privacy.outgoing import Disclosure, Summand
from fedpm_client.runtime.task import Task, Turn
from fedpm_shared.cores import side_by_side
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
    Release,
    ScoreModels,
    ScoreSelected,
)
from fedpm_shared.wire.measuring_pb2 import NameCells
from fedpm_shared.wire.rules import RefusalError, Rule


class DiscoveryTask(Task[DiscoverSettings]):
    previewed = (NameCells(), Discover())
    _measurer: Measurer | None = None

    def answer(self, turn: Turn) -> Disclosure | Summand:
        if is_measuring(turn):
            onto = self._projection(turn)
            self._measurer = self._measurer or Measurer(self._job, turn.vocabulary, onto)
            return self._measurer.answer(turn)
        self._measurer = None
        if turn.question.Is(Discover.DESCRIPTOR):
            return self._job.once(Release, lambda: self._release(turn))
        if turn.question.Is(ScoreModels.DESCRIPTOR):
            return self._score(turn, turn.read(ScoreModels).models)
        selected = turn.read(ScoreSelected).model
        return self._job.once(Fit, lambda: self._own_fit(turn, selected))

    def _projection(self, turn: Turn) -> list[str]:
        shown = self._job.settings.shown_activities(turn.vocabulary)
        return sorted(shown) if len(shown) < len(turn.vocabulary) else []

    def _release(self, turn: Turn) -> Disclosure:
        job = self._job
        # Unless logs are projected, nothing here depends on the other sites. So a preview is exact.
        shown, onto = job.settings.shown_activities(turn.vocabulary), self._projection(turn)
        named = job.introduced.log.common_activities(job.min_cases)
        names = [name for name in named if name in shown]
        sample = job.sample("release", [*names, *onto])
        cases = case_traces(sample.log, names, onto)
        random = np.random.default_rng([job.seed, *job.site.encode()])
        release = make_release(random, sample.log, cases, job.settings, job.min_cases)
        message = Release()
        if release.automaton is not None:
            message.automaton.CopyFrom(dffa_to_message(release.automaton))
            if job.settings.method == "fedcgaspd":
                message.relevance = round(
                    _terms(release.automaton, self._traces(turn, sample.log)).relevance, 1
                )
        return Disclosure(
            message,
            None if release.support is None else sample.support(release.support),
            release.held_back,
        )

    def _score(self, turn: Turn, messages: Sequence[Automaton]) -> Summand:
        if not 0 < len(messages) <= MAX_MODELS + turn.members:
            raise RefusalError(Rule.LIMITS)
        models = [self._admit(turn, message) for message in messages]
        # One list a job, so that no question can be shaped by the answer to an earlier one.
        if not self._job.store.pin("scored", hashlib.sha256(turn.question.value).digest()):
            raise RefusalError(Rule.PROTOCOL)
        sample = self._job.sample("scores", turn.vocabulary)
        traces, scale = self._traces(turn, sample.log), 1 / sample.share
        terms = side_by_side(lambda model: _terms(model, traces), models)
        # Two similar models would otherwise tell the one case that fits only one of them.
        misfits = [
            sample.blurred(
                int(one.cases - one.fitting), self._job.min_cases, model.SerializeToString()
            )
            for one, model in zip(terms, messages, strict=True)
        ]
        scores = FrontScores(
            fitting=scale * (traces.cases - np.array(misfits)).clip(0),
            bits=scale * np.array([one.bits for one in terms]),
            cases=scale * traces.cases,
            events=scale * sample.log.events,
            shown_events=scale * traces.events,
        )
        return Summand("model scores", scores, sample.support())

    def _own_fit(self, turn: Turn, message: Automaton) -> Disclosure:
        model, sample = self._admit(turn, message), self._job.sample("fit", turn.vocabulary)
        exact = _terms(model, self._traces(turn, self._job.own_log))
        self._job.keep_own_scores({"relevance": exact.relevance, "coverage": exact.coverage})
        if not sample.log.cases:
            raise RefusalError(Rule.MIN_CASES)
        told = exact if sample.share == 1 else _terms(model, self._traces(turn, sample.log))
        rounded = Fit(relevance=round(told.relevance, 1), coverage=round(told.coverage, 2))
        return Disclosure(rounded, sample.support())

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

    def _traces(self, turn: Turn, log: EventLog) -> Traces:
        return job_traces(log, turn.vocabulary, self._job.settings).variants()


def _terms(model: Dffa, traces: Traces) -> RelevanceTerms:
    return relevance_terms(as_written(model), traces)
