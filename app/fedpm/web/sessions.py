"""Who is visiting. A cookie stands for a token, which is checked again on each request."""

import hmac
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request, Response
from starlette.datastructures import FormData

from fedpm_server.deployment.access.passes import Passes
from fedpm_server.deployment.access.roles import ForbiddenError, UnknownCallerError
from fedpm_server.deployment.coordinator import Coordinator
from fedpm_server.deployment.operations import Operations

_SESSION_SECONDS = 12 * 3600
_MAX_FIELDS, _MAX_FILES = 200, 20


@dataclass(frozen=True)
class Visit:
    operations: Operations
    proof: str
    """Each form sends it back. A page of another site cannot know it."""


class Sessions:
    def __init__(self, coordinator: Coordinator) -> None:
        self._coordinator, settings = coordinator, coordinator.settings
        self._passes = Passes(_SESSION_SECONDS)
        self._is_secure = settings.console_address.startswith("https:")
        # The ports of one host share their cookies.
        self._cookie = f"{'__Host-' * self._is_secure}fedpm-{settings.console_endpoint[1]}"

    def begin(self, token_hash: bytes, response: Response) -> None:
        self._coordinator.records.tokens.holder(token_hash)
        session = self._passes.issue(token_hash)
        response.set_cookie(self._cookie, session, secure=self._is_secure, httponly=True)

    def end(self, request: Request, response: Response) -> None:
        self._passes.token_hash(request.cookies[self._cookie], spend=True)
        response.delete_cookie(self._cookie, secure=self._is_secure, httponly=True)

    def visit(self, request: Request) -> Visit:
        session = request.cookies.get(self._cookie, "")
        if not (token_hash := self._passes.token_hash(session)):
            raise UnknownCallerError("Your session has ended." if session else "")
        proof = hmac.digest(session.encode(), b"form", "sha256").hex()
        return Visit(Operations(self._coordinator, token_hash), proof)


def signed_in(request: Request) -> Operations:
    visit: Visit = request.app.state.sessions.visit(request)
    request.state.visit = visit
    return visit.operations


SignedIn = Annotated[Operations, Depends(signed_in)]


async def _own_form(request: Request, _: SignedIn) -> AsyncIterator[FormData]:
    async with request.form(max_fields=_MAX_FIELDS, max_files=_MAX_FILES) as form:
        given = text_of(form, "proof").encode(errors="replace")
        if not hmac.compare_digest(given, request.state.visit.proof.encode()):
            raise ForbiddenError("This form is not from your session. Load its page again.")
        yield form


OwnForm = Annotated[FormData, Depends(_own_form)]
"""What a page of this session has posted. Each route that changes something takes it."""


def text_of(form: FormData, name: str) -> str:
    value = form.get(name, "")
    return value.strip() if isinstance(value, str) else ""
