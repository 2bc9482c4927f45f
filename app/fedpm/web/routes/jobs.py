"""Listing, submitting, following and cancelling jobs."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from fedpm.web.fields import fields_of, sections, spelled
from fedpm.web.pages import go_to, page
from fedpm.web.sessions import OwnForm, SignedIn, text_of
from fedpm.web.submission import Submission
from fedpm_server.deployment.access.roles import Role
from fedpm_server.deployment.history import JobEntry
from fedpm_server.deployment.operations import Operations
from fedpm_shared.errors import InputError
from fedpm_shared.kinds import KINDS, settings_from_json
from fedpm_shared.settings.job import JobSettings, Membership

router = APIRouter(prefix="/jobs")

PAGE = 50
_EARLIER_JOBS = 200


@router.get("")
def every_job(
    request: Request, operations: SignedIn, skip: Annotated[int, Query(ge=0, le=10**9)] = 0
) -> Response:
    jobs = operations.jobs(latest=PAGE + 1, skip=skip)[::-1]
    older = skip + PAGE if len(jobs) > PAGE else None
    newer = max(skip - PAGE, 0) if skip else None
    return page(request, "jobs.html", jobs=jobs[:PAGE], skip=skip, older=older, newer=newer)


@router.get("/new/{kind}")
def new_job(request: Request, operations: SignedIn, kind: str) -> Response:
    _settings_class(operations, kind)
    return _form(request, operations, kind, {}, {})


@router.post("/new/{kind}")
def submit(request: Request, operations: SignedIn, form: OwnForm, kind: str) -> Response:
    group, submission = _settings_class(operations, kind), Submission(form, operations)
    settings, membership = submission.read(group), submission.read(Membership)
    if settings is not None and membership is not None:
        try:
            return go_to(f"/jobs/{operations.submit(settings, membership)[0].id}")
        except InputError as error:
            submission.faults[""] = str(error)
    typed = {name: text for name in form if (text := text_of(form, name))}
    uploaded = {name: file for name in form if (file := getattr(form[name], "filename", ""))}
    return _form(request, operations, kind, typed, submission.faults, uploaded)


@router.get("/{job}")
def one_job(request: Request, operations: SignedIn, job: str) -> Response:
    entry, progress = operations.job(job)
    return page(request, "job.html", job=entry, progress=progress, settings=_chosen(entry))


@router.post("/{job}/cancel")
def cancel(operations: SignedIn, _: OwnForm, job: str) -> Response:
    return go_to(f"/jobs/{operations.cancel(job)[0].id}")


@router.post("/{job}/resume")
def resume(operations: SignedIn, _: OwnForm, job: str) -> Response:
    return go_to(f"/jobs/{operations.resume(job)[0].id}")


@router.post("/{job}/repeat")
def repeat(operations: SignedIn, _: OwnForm, job: str) -> Response:
    """A new job with the same settings, for those of its sites that are still enrolled."""
    entry = operations.job(job)[0]
    gone = {site.name for site in operations.sites() if site.state == "revoked"}
    sites = tuple(name for name in entry.membership.sites if name not in gone)
    membership = entry.membership.model_copy(update={"sites": sites or entry.membership.sites})
    return go_to(f"/jobs/{operations.submit(settings_from_json(entry.settings), membership)[0].id}")


def _settings_class(operations: Operations, kind: str) -> type[JobSettings]:
    operations.caller.require(Role.ANALYST)
    if kind not in KINDS:
        raise HTTPException(HTTPStatus.NOT_FOUND)
    return KINDS[kind].settings


def _form(
    request: Request,
    operations: Operations,
    kind: str,
    typed: Mapping[str, str],
    faults: Mapping[str, str],
    uploaded: Mapping[str, str] | None = None,
) -> Response:
    finished = operations.jobs(["finished"], latest=_EARLIER_JOBS)
    return page(
        request,
        "new_job.html",
        HTTPStatus.BAD_REQUEST if faults else HTTPStatus.OK,
        kind=kind,
        sections=sections(KINDS[kind].settings),
        typed=typed,
        faults=faults,
        uploaded=uploaded or {},
        earlier=[entry.id for entry, _ in reversed(finished) if entry.kind == kind],
        enrolled=[s.name for s in operations.sites() if s.state in ("connected", "enrolled")],
    )


def _chosen(entry: JobEntry) -> dict[str, str]:
    """The settings that differ from their defaults, by option."""
    values = json.loads(entry.settings) | entry.membership.model_dump(exclude={"sites"})
    chosen = {}
    for field in (*fields_of(KINDS[entry.kind].settings), *fields_of(Membership)):
        value = values.get(field.name)
        if field.widget in ("file", "job"):
            if value:
                chosen[field.option] = "a file" if field.widget == "file" else "an earlier job"
        elif spelled(value) not in ("", field.default):
            chosen[field.option] = spelled(value)
    return chosen
