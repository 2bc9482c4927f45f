"""Who is in a job, and what each site has taken part in."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Self

from pydantic import BaseModel

from fedpm_shared.errors import JobError, TooFewSitesError, TooLittleDataError
from fedpm_shared.store import Store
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

    @classmethod
    def stored(cls, journal: Store) -> Self | None:
        stored = journal.get("attendance")
        return cls.model_validate_json(stored) if stored else None

    def save(self, journal: Store) -> None:
        journal.put("attendance", self.model_dump_json().encode())

    def readmit(self) -> None:
        """Give each site that joined and then left another chance."""
        for site in self.sites.values():
            if site.steps:
                site.left, site.strikes = None, 0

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
    spent = len(names.get(Rule.ONCE.explanation, []))
    is_final = spent > 0 and present + len(why) - spent < needed
    # These are there, and only wait for the others.
    lonely = names.pop(Rule.MIN_SITES.explanation, [])
    present += len(lonely)
    message = f"The job needs {needed} {'site' if needed == 1 else 'sites'}, and has {present}."
    if present >= needed and not lonely:
        message = f"Too many sites dropped out of a masked sum, which leaves {present}."
    elif present >= needed:
        message = (
            f"The job has too few sites ({present}) for the policy of {', '.join(lonely)} "
            "(min_sites_*)."
        )
    message += "".join(f" {', '.join(alike)}: {reason}." for reason, alike in names.items())
    if Rule.MIN_CASES.explanation in names:
        return TooLittleDataError(
            f"{message} Use larger logs, or lower min_cases (--min-cases in a simulation, else "
            "the site's policy)."
        )
    return TooFewSitesError(message, list(why), is_final)
