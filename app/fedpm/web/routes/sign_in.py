"""Signing in, with a link from `fedpm server console` or with a token."""

import re
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from fedpm.web.pages import go_to, page
from fedpm.web.sessions import OwnForm
from fedpm_server.deployment.access.revocations import hashed
from fedpm_server.deployment.access.roles import UnknownCallerError

router = APIRouter()


@router.get("/sign-in")
def with_link(request: Request, code: str = "") -> Response:
    if not (token_hash := request.app.state.coordinator.sign_ins.token_hash(code, spend=True)):
        raise UnknownCallerError("That link has been used, or has run out." if code else "")
    request.app.state.sessions.begin(token_hash, response := go_to("/"))
    return response


@router.post("/sign-in")
def with_token(
    request: Request, token: Annotated[str, Form()] = "", then: Annotated[str, Form()] = "/"
) -> Response:
    request.app.state.sessions.begin(hashed(token.strip()), response := go_to(_own_page(then)))
    return response


@router.post("/sign-out")
def sign_out(request: Request, _: OwnForm) -> Response:
    request.app.state.sessions.end(request, response := go_to("/"))
    return response


def ask_for_token(request: Request, error: Exception) -> Response:
    then = _own_page(request.url.path) if request.method == "GET" else "/"
    response = page(request, "sign_in.html", HTTPStatus.UNAUTHORIZED, fault=str(error), then=then)
    response.headers["www-authenticate"] = "Bearer"
    return response


def _own_page(path: str) -> str:
    return path if re.fullmatch(r"(/[a-z0-9-]+)+", path) and path != "/sign-in" else "/"
