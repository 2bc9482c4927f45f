"""result.json of a discovery job."""

from typing import Literal, Self

from fedpm_shared.results.record import JobRecord, Stored
from fedpm_shared.settings.discovery import DiscoverSettings


class Score(Stored):
    size: int
    relevance: float
    coverage: float


class ScoredModel(Score):
    file: str
    """The `.sdfa` file. The DFFA, with its counts, lies beside it as `.dffa`."""


class SiteFit(Stored):
    """How the selected model fits one site, rounded."""

    relevance: float
    coverage: float
    released_share: float
    """The share of the site's cases that its released automaton counts."""


class Wait(Stored):
    """The mean time between two activities that directly follow each other."""

    source: str
    target: str
    seconds: float


class DiscoverResult(JobRecord):
    kind: Literal["discover"] = "discover"
    settings: DiscoverSettings
    selected: str
    models: list[ScoredModel]
    """By growing size."""
    directly_follows: Score | None = None
    """The plain directly-follows graph, for comparison."""
    shown_activities: list[str]
    """The activities that the models speak of: fewer than all where the logs were projected."""
    shown_share: float
    """The share of events that the projection keeps."""
    site_fits: dict[str, SiteFit] = {}
    waits: list[Wait] = []

    @property
    def selected_model(self) -> ScoredModel:
        return next(model for model in self.models if model.file == self.selected)

    def for_site(self, name: str) -> Self:
        own = {site: fit for site, fit in self.site_fits.items() if site == name}
        return super().for_site(name).model_copy(update={"site_fits": own})
