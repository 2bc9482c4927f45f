"""`fedpm client preview`."""

from pathlib import Path
from typing import Annotated

import typer

from fedpm.cli.site_logs import Dir
from fedpm.console import show, show_table
from fedpm_shared.errors import InputError
from fedpm_shared.kinds import KINDS
from fedpm_shared.settings.job import DEFAULT_LOG, JobSettings, log_name
lazy from fedpm.discovery.preview import show_release
lazy from fedpm.measuring.preview import show_cells
lazy from fedpm_client.deployment.folder import SiteFolder
lazy from fedpm_client.deployment.logs import check_has_log
lazy from fedpm_client.privacy.approval import Approvals
lazy from fedpm_client.runtime.preview import Preview
lazy from fedpm_client.runtime.preview import preview as dry_run
lazy from fedpm_client.runtime.site import Site
lazy from fedpm_shared.wire.discovery_pb2 import Release
lazy from fedpm_shared.wire.measuring_pb2 import NamedCells
lazy from fedpm_shared.wire.packing import unpack
lazy from fedpm_shared.wire.rules import RefusalError


def preview(
    folder: Dir,
    job: Annotated[
        str | None,
        typer.Argument(
            help="A waiting job, or a kind of job for a default one. By default the job that "
            "waits, else discover."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.dffa", help="Save the automaton that would leave.")
    ] = None,
    log: Annotated[
        str | None, typer.Option(metavar="NAME", help="The log for a kind of job.")
    ] = None,
) -> None:
    """Show what a job would release from this log. Nothing is sent."""
    site = SiteFolder(folder).site()
    title, log, settings = _choose(site, job, log and log_name(log))
    check_has_log(SiteFolder(folder), log)
    title += "" if log == DEFAULT_LOG else f" on the log {log}"
    show(f"{title}: {settings.kind} {settings.model_dump_json(exclude_defaults=True)}")
    try:
        seen = dry_run(site, log, settings)
    except RefusalError as refusal:
        show(f"This site would refuse, because {refusal}. Only the rule's name would leave.")
        if out is not None:
            raise InputError(f"There is no release to write to {out}.") from None
        return
    _show_introduction(seen)
    for answer in seen.answers:
        if answer.Is(Release.DESCRIPTOR):
            show_release(unpack(Release, answer), folder / "preview.svg", out)
        else:
            show_cells(unpack(NamedCells, answer))
    if out is not None and not any(answer.Is(Release.DESCRIPTOR) for answer in seen.answers):
        raise InputError("This job releases no automaton. Leave out --out.")
    if settings.privacy_cost():
        show("With noise, and only inside sums over sites: model updates and totals of scores.")
    else:
        show(f"Only inside sums over sites: its {KINDS[settings.kind].summed}.")
    if not settings.privacy_cost() and settings.kind != "measure":
        show("At the end, rounded: its own scores of any model that the job selects.")
    if not settings.secure_aggregation:
        show("This job turns masking off: the coordinator would see this site's part of each sum.")
    if held := ", ".join(f"{count:,} {what}" for what, count in seen.held_back.items() if count):
        show(f"Held back: {held}.")
    show("Nothing was sent.")


def _choose(site: Site, job: str | None, log: str | None) -> tuple[str, str, JobSettings]:
    approvals = Approvals(site.store)
    waiting, job = approvals.waiting(), job or (not log and approvals.only_one()) or "discover"
    if asked := waiting.get(job):
        if log not in (None, asked.log):
            raise InputError(f"{job} is about the log {asked.log}. Leave out --log.")
        return f"Job {job} from {asked.submitter}", asked.log, asked.settings
    if job not in KINDS:
        choices = ", ".join([*waiting, *KINDS])
        raise InputError(f"No job {job!r} is waiting here. Name one of: {choices}.")
    return "A default job", log or DEFAULT_LOG, KINDS[job].settings.parse({})


def _show_introduction(seen: Preview) -> None:
    introduction = seen.introduction
    if not introduction.HasField("profile"):
        show("Under differential privacy this site would name no activity, and give no count.")
        return
    profile, about = introduction.profile, "about " if introduction.leave_out_share else ""
    show(
        f"This site would say that it has {about}{profile.cases:,} cases "
        f"{'with' if profile.timed else 'without'} timestamps, that {profile.tie_percent}% of its "
        f"events tie and that {profile.unnamed_percent}% have an activity that it does not name."
    )
    show(f"It would name these, each in at least {introduction.min_cases} cases:")
    show_table(("Rank", "Activity"), enumerate(introduction.activities, start=1), numeric=("Rank",))
