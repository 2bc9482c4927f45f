"""The protocol of a discovery job, which every method shares."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from google.protobuf.any_pb2 import Any

from fedpm_server.discovery.releases import Released, pooled_directly_follows, read_release
from fedpm_server.discovery.unseen import Unseen
from fedpm_server.federation.federation import Federation, Total
from fedpm_server.federation.strategy import JobStrategy, Question, answer_in
from fedpm_shared.discovery.automata.dffa import Dffa
from fedpm_shared.discovery.automata.formats import dffa_to_message
from fedpm_shared.discovery.scores import FrontScores
from fedpm_shared.errors import TooLittleDataError
from fedpm_shared.flower import ArrayRecord, ConfigRecord, Grid, Message, MetricRecord
from fedpm_shared.progress import Progress
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.wire.discovery_pb2 import Discover, Release, ScoreModels
from fedpm_shared.wire.packing import unpack


@dataclass(frozen=True, eq=False)
class Scored:
    """A model, and how it fits the logs of all the sites that scored it."""

    model: Dffa
    relevance: float
    coverage: float
    unseen_share: float

    @property
    def size(self) -> int:
        return self.model.size


@dataclass(frozen=True)
class Choice:
    models: list[Scored]
    """By growing size."""
    selected: Scored
    notes: Sequence[str] = ()


class DiscoveryStrategy(JobStrategy):
    """One round. To train, each site releases an automaton and the method combines them. To
    evaluate, the sites score the results, and the coordinator learns only the sums."""

    releases: dict[str, Released]
    """Of the sites that had something to release, in order of name."""
    answered: list[str]
    scored: list[Scored]
    scorers: list[str]
    directly_follows: Scored
    shown_share: float

    def __init__(
        self,
        federation: Federation,
        settings: DiscoverSettings,
        reported: Iterable[tuple[str, str]],
    ) -> None:
        """`reported` are the steps that sites measured."""
        super().__init__(federation)
        self.settings = settings
        self.activities = settings.shown_activities(federation.vocabulary)
        self.unseen = Unseen(self.activities, reported)
        self._models: list[Dffa] = []

    @abstractmethod
    def combine(self, releases: Sequence[Released]) -> list[Dffa]:
        """The models for the sites to score."""

    @abstractmethod
    def choose(self, scored: Sequence[Scored]) -> Choice:
        """The models of the result."""

    def configure_train(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> Iterable[Message]:
        self.federation.report(Progress("Discovering at the sites"))
        return [Question(Discover(), self._read)]

    def aggregate_train(
        self, server_round: int, replies: Iterable[Message]
    ) -> tuple[ArrayRecord | None, MetricRecord | None]:
        read: dict[str, Released | None] = answer_in(replies)
        self.answered = list(read)
        self.releases = {site: release for site, release in read.items() if release is not None}
        if not self.releases:
            raise TooLittleDataError(
                "No site could release a model: too few of its cases take the same steps. Lower "
                "--min-cases (or the sites' min_cases), show fewer activities with "
                "--max-activities, or use larger logs."
            )
        self.federation.report(Progress("Combining the sites' models"))
        releases = list(self.releases.values())
        automata = [release.automaton for release in releases]
        self._models = [pooled_directly_follows(automata, self.activities), *self.combine(releases)]
        return None, None

    def configure_evaluate(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> Iterable[Message]:
        self.federation.report(Progress("Scoring at the sites"))
        question = ScoreModels(models=map(dffa_to_message, self._models))
        return [Question(question, FrontScores.zero(len(self._models)))]

    def aggregate_evaluate(
        self, server_round: int, replies: Iterable[Message]
    ) -> MetricRecord | None:
        total: Total[FrontScores] = answer_in(replies)
        scores = total.figures
        self.scorers, self.shown_share = total.sites, scores.shown_events / scores.events
        self.directly_follows, *self.scored = (
            Scored(model, terms.relevance, terms.coverage, round(self.unseen.share(model), 6))
            for model, terms in zip(self._models, scores.terms(), strict=True)
        )
        return None

    def _read(self, site: str, answer: Any) -> Released | None:
        introduction = self.federation.introductions[site]
        named = set(self.activities).intersection(introduction.activities)
        return read_release(
            unpack(Release, answer), named, introduction, self.settings.release_size
        )
