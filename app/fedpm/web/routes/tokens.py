"""Giving people tokens, and revoking them."""

from fastapi import APIRouter, Request, Response

from fedpm.web.pages import go_to, page
from fedpm.web.sessions import OwnForm, SignedIn, text_of

router = APIRouter(prefix="/tokens")


@router.get("")
def every_token(request: Request, operations: SignedIn) -> Response:
    return page(request, "tokens.html", tokens=operations.tokens(), new=None)


@router.post("")
def add(request: Request, operations: SignedIn, form: OwnForm) -> Response:
    token = operations.add_token(name := text_of(form, "name"), text_of(form, "role"))
    return page(request, "tokens.html", tokens=operations.tokens(), new=(name, token))


@router.post("/revoke")
def revoke(operations: SignedIn, form: OwnForm) -> Response:
    operations.revoke_token(text_of(form, "name"))
    return go_to("/tokens")
