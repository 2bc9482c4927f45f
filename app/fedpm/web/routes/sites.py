"""Listing, inviting and revoking sites."""

from fastapi import APIRouter, Request, Response

from fedpm.web.pages import download, go_to, page
from fedpm.web.sessions import OwnForm, SignedIn, text_of
from fedpm_server.deployment.administration import INVITE_HOURS, MAX_INVITE_HOURS

router = APIRouter(prefix="/sites")


@router.get("")
def every_site(request: Request, operations: SignedIn) -> Response:
    hours = {"default": INVITE_HOURS, "most": MAX_INVITE_HOURS}
    return page(request, "sites.html", sites=operations.sites(), hours=hours)


@router.post("/invite")
def invite(operations: SignedIn, form: OwnForm) -> Response:
    try:
        hours = float(text_of(form, "hours") or INVITE_HOURS)
    except ValueError:
        hours = 0
    made = operations.invite(text_of(form, "name"), hours)
    return download(f"{made.site}.invite", made.to_toml())


@router.post("/revoke")
def revoke(operations: SignedIn, form: OwnForm) -> Response:
    operations.revoke(text_of(form, "name"))
    return go_to("/sites")


@router.post("/readmit")
def readmit(operations: SignedIn, form: OwnForm) -> Response:
    operations.readmit(text_of(form, "name"))
    return go_to("/sites")
