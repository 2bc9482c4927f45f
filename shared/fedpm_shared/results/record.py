"""The part of result.json that every kind of job has: who took part, and under what rules."""

from datetime import date
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from fedpm_shared.settings.job import DEFAULT_LOG, JobSettings


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class SiteRecord(Stored):
    name: str
    cases: int | None
    """None under differential privacy, like the two shares."""
    tie_share: float | None
    """The share of adjacent events with one timestamp, to the nearest percent."""
    unnamed_share: float | None
    """The share of events whose activity the site held back, to the nearest percent."""
    activities: list[str]
    """The names that it released, most common first."""
    steps: list[str] = []
    """The steps of the job that it took part in."""
    missed: dict[str, str] = {}
    """The steps that went on without it, and why."""
    left: str | None = None
    """Why it left the job, if it did."""
    bytes_up: int = 0
    bytes_down: int = 0


class SharedActivity(Stored):
    name: str
    sites: int
    """How many sites released this name."""


class Protections(Stored):
    min_cases: int
    """The lowest that any site applied."""
    leave_out_share: float = 0
    """The highest that any site applied. Above 0, every figure that left a site is an estimate."""
    secure_aggregation: bool
    epsilon: float | None = None
    delta: float | None = None


class JobRecord(Stored):
    format: Literal[1] = 1
    kind: str
    settings: JobSettings
    job: str
    log: str = DEFAULT_LOG
    """Which of each site's logs."""
    ended_on: date | None = None
    """In UTC."""
    simulated: bool
    versions: dict[str, str]
    protections: Protections
    participants: list[str]
    absent: dict[str, str]
    """The sites that were asked and never joined, and why."""
    sites: list[SiteRecord]
    activities: list[SharedActivity]
    """The shared vocabulary, most common first."""
    similar_activities: list[tuple[str, str]]
    """Names from different sites that may mean the same step."""
    notes: list[str]
    """What a reader should know before trusting the result, a sentence each."""
    copy_for: str | None = None
    """The site whose copy this is, or None for the coordinator's."""
    own_scores: dict[str, float] = {}
    """In a site's copy: its exact scores, which it added itself."""

    def all_cases(self) -> int | None:
        """None where some site's number is not known here."""
        cases = [site.cases for site in self.sites if site.cases is not None]
        return sum(cases) if len(cases) == len(self.participants) else None

    def for_site(self, name: str) -> Self:
        """The copy that a site receives: the global result, and no other site's figures."""
        own = [site for site in self.sites if site.name == name]
        return self.model_copy(update={"copy_for": name, "sites": own, "absent": {}})
