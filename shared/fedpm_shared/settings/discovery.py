"""The settings of a discovery job."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from fedpm_shared.settings.job import JobSettings

_WIDE = 60
_SHOWN_IF_WIDE = 25


class DiscoverSettings(JobSettings):
    kind: Literal["discover"] = "discover"
    method: Literal["best", "fedgaspd", "fedcgaspd"] = "best"
    """best: refit a whole front of models to the sites' automata. fedgaspd: merge them into one.
    fedcgaspd: merge those that are alike."""
    population: int = Field(default=50, ge=1, le=100_000)
    """Candidates in each generation of the genetic search."""
    generations: int = Field(default=50, ge=0, le=100_000)
    """Generations of the genetic search."""
    parents: int = Field(default=8, ge=1, le=100_000)
    """Parents that each generation picks from the front."""
    unfold_depth: int = Field(default=2, ge=1, le=100_000)
    """How often a state may recur on a path when one automaton is merged into another."""
    max_size: int = Field(default=1000, ge=1, le=100_000)
    """The largest model, in states plus transitions. With fedgaspd and fedcgaspd it bounds each
    site's model, and a merged one may be larger."""
    max_activities: int | None = Field(default=None, ge=1, le=100_000)
    """Show only this many of the most common activities. By default all, or 25 if the sites have
    more than 60."""

    @property
    def release_size(self) -> int:
        """The largest automaton that a site releases. A refit needs more detail than it keeps."""
        return max(3 * self.max_size, 300) if self.method == "best" else self.max_size

    @property
    def unfold_nodes(self) -> int:
        """The most nodes that a merge unfolds one automaton into."""
        return 2 * self.max_size

    def shown_activities(self, vocabulary: Sequence[str]) -> tuple[str, ...]:
        """The activities that the models speak of. If they are not all, logs are projected."""
        default = _SHOWN_IF_WIDE if len(vocabulary) > _WIDE else None
        return tuple(vocabulary[: self.max_activities or default])

    def work(self) -> dict[str, int]:
        candidates = self.population * (self.generations + 1)
        return {"max_candidates": candidates, "max_size": self.release_size}
