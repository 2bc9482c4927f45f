"""fedpm client: set up and run a site."""

from pathlib import Path
from typing import Annotated

import typer

from fedpm.cli import site_logs
from fedpm.cli.lists import AsJson, show_json
from fedpm.cli.options import new_app, with_settings
from fedpm.cli.preview import preview
from fedpm.cli.service import until_stopped
from fedpm.cli.site_logs import Dir
from fedpm.console import say, show, show_table
from fedpm_shared.errors import InputError
from fedpm_shared.settings.job import log_name
from fedpm_shared.settings.reading import ReadOptions
lazy from fedpm.results import save_outcome
lazy from fedpm_client.deployment.checks import check_site
lazy from fedpm_client.deployment.enrolment import enrol
lazy from fedpm_client.deployment.folder import SiteFolder
lazy from fedpm_client.deployment.serving import run_site
lazy from fedpm_client.privacy.approval import Approvals
lazy from fedpm_shared.deployment.invite import Invite

app = new_app("Set up and run a site.")
app.add_typer(site_logs.app, name="log")


@app.command()
@with_settings
def join(
    invite: Annotated[Path, typer.Argument(help="The file from the coordinator.")],
    folder: Dir,
    log: Annotated[
        list[str], typer.Option(metavar="LOG", help="Its event log: a file, folder or database.")
    ],
    reading: ReadOptions,
    replace: Annotated[
        bool, typer.Option("--replace", help="Enrol anew, keeping the policy and the records.")
    ] = False,
) -> None:
    """Enrol with an invite, and set up the site's folder."""
    if len(log) > 1:
        raise InputError(
            "Give --log once. For files that make one log, give their folder. Add any other log "
            "afterwards, with `fedpm client log add`."
        )
    site, invitation = SiteFolder(folder), Invite.read(invite)
    enrol(site, invitation, log[0], reading, replace=replace)
    say(f"Enrolled as {invitation.site}. Review {site.policy_file}: it says what may leave.")
    say(f"Next: fedpm client start --dir {folder}")


@app.command()
def start(folder: Dir) -> None:
    """Take part in jobs until stopped. It only connects outwards."""
    with until_stopped():
        run_site(SiteFolder(folder), save_outcome)


@app.command()
def check(folder: Dir) -> None:
    """Test the disk, log, policy, address, certificate, clock and version."""
    failed = []
    for finding in check_site(SiteFolder(folder)):
        show(f"{finding.item:<11} {finding.verdict:<8}{finding.detail}")
        if finding.verdict == "FAILED":
            failed.append(finding.item)
    if failed:
        raise InputError(f"The site is not ready. Fix the {' and the '.join(failed)}, as above.")


app.command()(preview)


@app.command()
def waiting(folder: Dir, as_json: AsJson = False) -> None:
    """List the jobs that wait for approval here, and who asked for each."""
    jobs = Approvals(SiteFolder(folder).store()).waiting()
    if as_json:
        show_json(
            {"id": job, **vars(one), "settings": one.settings.model_dump(mode="json")}
            for job, one in jobs.items()
        )
    elif jobs:
        rows = [
            (job, one.submitter, one.log, one.settings.model_dump_json(exclude_defaults=True))
            for job, one in jobs.items()
        ]
        show_table(("Job", "From", "Log", "Its own settings"), rows)
    else:
        say("No job is waiting for approval here.")


@app.command()
def approve(
    folder: Dir,
    job: Annotated[str | None, typer.Argument(help="By default the one job that waits.")] = None,
    decline: Annotated[bool, typer.Option("--decline", help="Refuse the job instead.")] = False,
) -> None:
    """Let a waiting job start, where the policy sets approve_jobs."""
    approvals = Approvals(SiteFolder(folder).store())
    if (job := job or approvals.only_one()) is None:
        raise InputError("No job is waiting for approval here.")
    decided = approvals.decide(job, approve=not decline)
    asked = decided.settings.model_dump_json(exclude_defaults=True)
    verdict = "Declined" if decline else "Approved"
    say(
        f"{verdict} {job} from {decided.submitter}, on the log {decided.log}. Its settings: {asked}"
    )


@app.command()
def repair(folder: Dir) -> None:
    """Go on after the site's records were lost, damaged or put back. Stop the site first."""
    for line in SiteFolder(folder).repair():
        say(line)
    say("The site's records agree, and it will use site.toml and policy.toml as they are now.")


@app.command()
def audit(
    folder: Dir,
    log: Annotated[str | None, typer.Option(metavar="NAME", help="Only those of this log.")] = None,
    as_json: AsJson = False,
) -> None:
    """List every message that has left this site."""
    is_empty = True
    for entry in SiteFolder(folder).audit().entries():
        if isinstance(entry, str):
            say(entry)
        elif log is not None and entry.log != log_name(log):
            continue
        elif as_json:
            typer.echo(entry.model_dump_json())
        else:
            held = ", ".join(f"{what} {count}" for what, count in entry.held_back.items() if count)
            show(
                f"{entry.time.astimezone():%F %T}  {entry.job}  {entry.step:<12}  {entry.kind:<36}"
                f"{entry.size:>11,} bytes  sha256 {entry.sha256[:12]}"
                + (f"  held back: {held}" if held else "")
            )
        is_empty = False
    if is_empty:
        say(f"Nothing has left this site{f' from a log {log}' if log else ''}.")
