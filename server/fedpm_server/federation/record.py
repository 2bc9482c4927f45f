"""What result.json says of a job's sites and protections."""

import platform
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from fedpm_server.federation.federation import Federation
from fedpm_server.federation.vocabulary import similar_names, strangers
from fedpm_shared import __version__
from fedpm_shared.results.record import JobRecord, Protections, SharedActivity, SiteRecord

_MANY_TIES = 0.2


def job_record(federation: Federation, notes: Iterable[str] = ()) -> dict[str, Any]:
    """The fields of a JobRecord, which every result begins with."""
    job, introductions = federation.job, federation.introductions
    sites = [_site_record(federation, name) for name in introductions]
    names_of = {site.name: site.activities for site in sites}
    users = Counter(name for names in names_of.values() for name in names)
    similar = similar_names(names_of)
    epsilon, delta = job.settings.privacy_cost() or (None, None)
    record = JobRecord(
        kind=job.settings.kind,
        settings=job.settings.announced(),
        job=job.id,
        log=job.membership.log,
        ended_on=datetime.now(UTC).date(),
        simulated=job.simulated,
        versions={
            "fedpm": __version__,
            "flwr": version("flwr"),
            "python": platform.python_version(),
        },
        protections=Protections(
            min_cases=min(site.min_cases for site in introductions.values()),
            leave_out_share=max(site.leave_out_share for site in introductions.values()),
            secure_aggregation=job.settings.secure_aggregation and len(sites) > 1,
            epsilon=epsilon,
            delta=delta,
        ),
        participants=list(introductions),
        absent={
            name: site.left or ""
            for name, site in federation.attendance.sites.items()
            if name not in introductions
        },
        sites=sites,
        activities=[SharedActivity(name=name, sites=users[name]) for name in federation.vocabulary],
        similar_activities=similar,
        notes=[
            *_threshold_notes(federation),
            *_alignment_notes(federation, sites, similar),
            *notes,
        ],
    )
    return dict(record)


def _site_record(federation: Federation, name: str) -> SiteRecord:
    introduction, attendance = federation.introductions[name], federation.attendance.sites[name]
    profile, known = introduction.profile, introduction.HasField("profile")
    return SiteRecord(
        name=name,
        cases=profile.cases if known else None,
        tie_share=profile.tie_percent / 100 if known else None,
        unnamed_share=profile.unnamed_percent / 100 if known else None,
        activities=list(introduction.activities),
        steps=attendance.steps,
        missed=attendance.missed,
        left=attendance.left,
        bytes_up=sum(traffic.up for traffic in attendance.traffic.values()),
        bytes_down=sum(traffic.down for traffic in attendance.traffic.values()),
    )


def _threshold_notes(federation: Federation) -> Iterator[str]:
    asked = federation.job.settings.min_cases
    if asked and any(site.min_cases > asked for site in federation.introductions.values()):
        yield f"The job's threshold ({asked}) is below a site's own, which applied there."


def _alignment_notes(
    federation: Federation, sites: list[SiteRecord], similar: list[tuple[str, str]]
) -> Iterator[str]:
    if apart := strangers({site.name: site.activities for site in sites}):
        yield (
            f"Almost no activity of {', '.join(apart)} has the same name at another site, so the "
            "result mixes unrelated processes. Map local names to shared ones with --rename."
        )
    if similar:
        first, second = similar[0]
        more = f", like {len(similar) - 1} more pairs" if len(similar) > 1 else ""
        yield (
            f'"{first}" and "{second}" come from different sites and may be one step{more}. '
            "A site can align them with --rename."
        )
    if federation.job.settings.ties == "file" and any(
        (site.tie_share or 0) >= _MANY_TIES for site in sites
    ):
        yield (
            "Many events share a timestamp and keep the order of their file. If the sites export "
            "them in different orders, use --ties name."
        )
