"""The overview for people, and health and metrics for machines."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from fedpm.web.pages import page
from fedpm.web.sessions import SignedIn, signed_in
from fedpm_server.deployment.access.revocations import hashed
from fedpm_server.deployment.history import ENDED, OPEN
from fedpm_server.deployment.operations import Operations
from fedpm_server.deployment.upkeep import health

router = APIRouter()

_RECENT_JOBS = 5


@router.get("/")
def overview(request: Request, operations: SignedIn) -> Response:
    return page(
        request,
        "overview.html",
        sites=[site for site in operations.sites() if site.state != "revoked"],
        queue=sorted(operations.jobs(OPEN), key=lambda status: status[0].state != "running"),
        recent=operations.jobs(ENDED, latest=_RECENT_JOBS)[::-1],
    )


@router.get("/health")
def check_health(request: Request) -> Response:
    """It needs no token, and so gives no details."""
    found = health.problems(request.app.state.coordinator)
    checks = {check: "failing" if problem else "ok" for check, problem in found.items()}
    if any(found.values()):
        return JSONResponse({"status": "failing", "checks": checks}, HTTPStatus.SERVICE_UNAVAILABLE)
    return JSONResponse({"status": "ok", "checks": checks})


@router.get("/metrics")
def metrics(request: Request, authorization: Annotated[str, Header()] = "") -> Response:
    coordinator, token = request.app.state.coordinator, authorization.removeprefix("Bearer ")
    operations = Operations(coordinator, hashed(token)) if token else signed_in(request)
    return Response(health.metrics(coordinator, operations), media_type=CONTENT_TYPE_PLAIN_0_0_4)
