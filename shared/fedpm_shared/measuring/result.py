"""result.json of a measuring job."""

from typing import Literal, override

from fedpm_shared.measuring.figures import Figures
from fedpm_shared.results.record import JobRecord, SiteRecord, Stored
from fedpm_shared.settings.measuring import MeasureSettings

Subject = Literal["throughput", "time", "wait", "rule", "norm", "activity", "rework"]


class Finding(Stored):
    """A difference from the others that chance does not explain."""

    subject: Subject
    """`throughput` and a step's `wait` are medians, and a step's `time` is the mean for each
    finished case, all in seconds. The others are shares of cases."""
    names: list[str] = []
    """The rule, the activity, or the step's two."""
    own: float
    others: float


class MeasuredSite(SiteRecord):
    own: Figures | None = None
    """In the site's copy and in a simulation, like the next two. The coordinator has them only if
    the site's policy says so."""
    others: Figures | None = None
    findings: list[Finding] = []
    """For each subject, the largest first."""


class Cohort(Stored):
    value: str
    figures: Figures
    others: Figures
    """All other cases, on this cohort's steps."""
    findings: list[Finding]


class MeasureResult(JobRecord):
    kind: Literal["measure"] = "measure"
    settings: MeasureSettings
    sites: list[MeasuredSite]  # type: ignore[assignment]
    all: Figures
    measured_sites: int
    """How many sites `all` adds up."""
    open_cases_by: Literal["rule", "estimate", "rule at some sites, estimate at others"]
    cohorts: list[Cohort] = []

    @override
    def all_cases(self) -> int:
        return self.all.cases
