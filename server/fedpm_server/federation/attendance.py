"""Who is in a job, and what each site has taken part in."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from pydantic import BaseModel

from fedpm_shared.errors import JobError, TooLittleDataError
from fedpm_shared.wire.rules import Rule


class Traffic(BaseModel):
    up: int = 0
    down: int = 0


class SiteAttendance(BaseModel):
    steps: list[str] = []
    missed: dict[str, str] = {}
    left: str | None = None
    strikes: int = 0
    """Failures since its last good step."""
    traffic: dict[str, Traffic] = {}
    """Bytes of requests and replies, by step."""


class Attendance(BaseModel):
    sites: dict[str, SiteAttendance]

    @property
    def members(self) -> list[str]:
        """The sites that are still in the job, by name."""
        return sorted(name for name, site in self.sites.items() if site.left is None)

    def close_step(
        self, step: str, asked: Collection[str], present: Collection[str], why: Mapping[str, str]
    ) -> None:
        for name in asked:
            site = self.sites[name]
            if name not in present:
                site.missed[step] = why[name]
            elif step not in site.steps:
                site.steps.append(step)
                site.strikes = 0

    def traffic(self, step: str) -> dict[str, Traffic]:
        return {
            name: site.traffic[step] for name, site in self.sites.items() if step in site.traffic
        }


def too_few_sites(needed: int, present: int, why: Mapping[str, str]) -> JobError:
    """The error of a job that cannot go on, with each missing site's reason."""
    names = defaultdict(list)
    for name, reason in sorted(why.items()):
        names[reason].append(name)
    reasons = "".join(f" {', '.join(alike)}: {reason}." for reason, alike in names.items())
    message = f"The job needs {needed} {'site' if needed == 1 else 'sites'}, and has {present}."
    if Rule.MIN_CASES.explanation in why.values():
        return TooLittleDataError(
            f"{message}{reasons} Use larger logs, or lower min_cases (--min-cases in a "
            "simulation, else the site's policy)."
        )
    return JobError(f"{message}{reasons}")
