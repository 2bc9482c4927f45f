"""fedpm job: start and follow jobs on a running coordinator."""

from collections.abc import Container
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from google.protobuf.json_format import MessageToDict

from fedpm.cli.lists import AsJson, iso, show_json
from fedpm.cli.main import INTERRUPTED
from fedpm.cli.options import for_each_kind, new_app
from fedpm.console import say, show, show_table
from fedpm.progress import missing_sites, watching
from fedpm_server.operator.client import Operator
from fedpm_shared.errors import InputError
from fedpm_shared.results.folder import check_writable
from fedpm_shared.settings.job import JobSettings, Membership
from fedpm_shared.wire.operator_pb2 import JobStatus
lazy from fedpm.cli.summary import show_summary
lazy from fedpm.results import finished

app = new_app("Start and follow jobs on a running coordinator.")

Dir = Annotated[
    Path,
    typer.Option("--dir", metavar="DIR", help="The coordinator's folder, or one that reaches it."),
]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The folder for the result.")]
Detach = Annotated[bool, typer.Option("--detach", help="Print the job's id, and do not wait.")]
Id = Annotated[str | None, typer.Argument(metavar="[JOB]", help="By default the latest one.")]

_OPEN = (JobStatus.QUEUED, JobStatus.RUNNING)


@for_each_kind(app)
def submit(
    folder: Dir,
    membership: Membership,
    settings: JobSettings,
    out: Out = None,
    detach: Detach = False,
) -> None:
    if out is not None:
        check_writable(out)
    elif not detach:
        raise InputError("Give --out, the folder for the result, or --detach.")
    with Operator(folder) as operator:
        job = operator.submit(settings, membership, out)
        if detach:
            show(job)
            say(f"Next: fedpm job watch {job} --dir {folder}")
        else:
            say(f"Submitted {job}.")
            _follow(operator, folder, job, out)


@app.command("list")
def list_jobs(folder: Dir, as_json: AsJson = False) -> None:
    """List every job, oldest first."""
    with Operator(folder) as operator:
        jobs = operator.jobs()
    if as_json:
        show_json(map(_as_object, jobs))
        return
    rows = [
        (
            job.id,
            JobStatus.State.Name(job.state).lower(),
            f"{datetime.fromtimestamp(job.submitted):%F %R}",
            job.submitter,
            len(job.sites),
            job.error or "; ".join([job.progress.stage, *missing_sites(job.progress.sites)]),
        )
        for job in jobs
    ]
    show_table(("Job", "State", "Submitted", "By", "Sites", "Note"), rows, numeric=["Sites"])


@app.command()
def watch(folder: Dir, job: Id = None, out: Out = None) -> None:
    """Follow a job to its end. With --out, save its result too."""
    if out is not None:
        check_writable(out)
    with Operator(folder) as operator:
        _follow(operator, folder, job or _latest(operator, JobStatus.State.values(), "job"), out)


@app.command()
def cancel(
    folder: Dir,
    job: Annotated[str | None, typer.Argument(help="By default the one unfinished job.")] = None,
) -> None:
    """Stop a job for good."""
    with Operator(folder) as operator:
        if job is None:
            unfinished = [status.id for status in operator.jobs() if status.state in _OPEN]
            if len(unfinished) != 1:
                raise InputError(f"Name the job. Unfinished: {', '.join(unfinished) or 'none'}.")
            (job,) = unfinished
        operator.cancel(job)
    say(f"{job} is cancelled.")


@app.command()
def resume(folder: Dir, job: Id = None, out: Out = None) -> None:
    """Run a failed job again, from its last finished step."""
    if out is not None:
        check_writable(out)
    with Operator(folder) as operator:
        job = job or _latest(operator, [JobStatus.FAILED], "failed job")
        operator.resume(job)
        _follow(operator, folder, job, out)


@app.command()
def fetch(folder: Dir, job: Id = None, out: Out = None) -> None:
    """Save a finished job's result.

    Without --out it goes where you asked on submitting it, or else into a folder named after the
    job.
    """
    with Operator(folder) as operator:
        job = job or _latest(operator, JobStatus.State.values(), "job")
        if out is None:
            wanted = {status.id: status.out for status in operator.jobs()}
            out = Path(wanted.get(job) or job)
        _save(operator, job, out)


def _as_object(job: JobStatus) -> dict[str, object]:
    fields = MessageToDict(job, always_print_fields_with_no_presence=True)
    return {"progress": None, **fields, "state": fields["state"].lower()} | {
        "submitted": iso(job.submitted)
    }


def _follow(operator: Operator, folder: Path, job: str, out: Path | None) -> None:
    try:
        with watching() as watcher:
            operator.wait(job, watcher)
    except KeyboardInterrupt:
        say(f"{job} goes on. To stop it: fedpm job cancel {job} --dir {folder}")
        raise typer.Exit(INTERRUPTED) from None
    if out is None:
        say(f"{job} is finished. Next: fedpm job fetch {job} --dir {folder}")
    else:
        _save(operator, job, out)


def _save(operator: Operator, job: str, out: Path) -> None:
    result = finished(operator.fetch(job))
    result.save(out)
    show_summary(result, out)


def _latest(operator: Operator, states: Container[int], description: str) -> str:
    matching = [status.id for status in operator.jobs() if status.state in states]
    if not matching:
        raise InputError(f"The coordinator has no {description}.")
    return matching[-1]
