"""result.json of a discovery job."""

from typing import Literal, Self, override

from fedpm_shared.measuring.figures import Figures
from fedpm_shared.results.record import JobRecord, Stored
from fedpm_shared.settings.discovery import DiscoverSettings


class Score(Stored):
    size: int
    relevance: float
    coverage: float
    unseen_share: float | None = None
    """Of its expected steps, those between two activities that no site reported as a step."""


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
    observed: Figures | None = None
    """Measured on every activity. Results of 0.1.0 have none."""
    shown_steps: list[tuple[str, str]] | None = None
    """The steps that sites reported for the projected logs, if they were projected."""
    waits: list[Wait] = []
    """Measured, between the activities that the models speak of."""

    def reported_steps(self) -> set[tuple[str, str]] | None:
        """Those that a model's steps are checked against."""
        if self.shown_steps is not None:
            return set(self.shown_steps)
        return {(s.source, s.target) for s in self.observed.steps} if self.observed else None

    @override
    def all_cases(self) -> int | None:
        return self.observed.cases if self.observed else super().all_cases()

    @property
    def selected_model(self) -> ScoredModel:
        return next(model for model in self.models if model.file == self.selected)

    def for_site(self, name: str) -> Self:
        own = {site: fit for site, fit in self.site_fits.items() if site == name}
        return super().for_site(name).model_copy(update={"site_fits": own})
