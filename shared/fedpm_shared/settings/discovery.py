"""The settings of a discovery job."""

from typing import Literal

from pydantic import Field

from fedpm_shared.settings.job import JobSettings


class DiscoverSettings(JobSettings):
    kind: Literal["discover"] = "discover"
    population: int = Field(default=50, ge=1)
    """Candidates in each generation of the genetic search."""
    generations: int = Field(default=50, ge=0)
    """Generations of the genetic search."""
    max_size: int = Field(default=1000, ge=1)
    """The largest model, in states plus transitions."""

    def work(self) -> dict[str, int]:
        candidates = self.population * (self.generations + 1)
        return {"max_candidates": candidates, "max_size": self.max_size}
