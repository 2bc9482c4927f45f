"""What a request must pass before any of it is parsed."""

import hmac
import ipaddress
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fedpm_shared.errors import InputError

MAX_REQUEST_BYTES = 16 * 2**20
SHORTEST_TOKEN = 16

_TOO_LARGE = f"A request may have at most {MAX_REQUEST_BYTES // 2**20} MiB. Send fewer cases."


def read_token(path: Path) -> bytes:
    if len(token := path.read_bytes().strip()) < SHORTEST_TOKEN:
        raise InputError(f"The secret in {path} must have at least {SHORTEST_TOKEN} characters.")
    return token


class Guard:
    def __init__(self, app: ASGIApp, token: bytes | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def receive_within_limit() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > MAX_REQUEST_BYTES:
                raise HTTPException(HTTPStatus.CONTENT_TOO_LARGE, _TOO_LARGE)
            return message

        await (self._refusal(scope) or self._app)(scope, receive_within_limit, send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        if self._token is None:
            # A web page can point a name of its own at 127.0.0.1, and then read the answers.
            if not _is_this_machine(headers.get("host", "")):
                fault = "Without --token-file, only localhost may be asked."
                return JSONResponse({"detail": fault}, HTTPStatus.FORBIDDEN)
        elif scope["method"] != "GET" and not _shows(headers, self._token):
            fault, ask = "Send the token as Authorization: Bearer.", {"www-authenticate": "Bearer"}
            return JSONResponse({"detail": fault}, HTTPStatus.UNAUTHORIZED, ask)
        if int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            return JSONResponse({"detail": _TOO_LARGE}, HTTPStatus.CONTENT_TOO_LARGE)
        return None


def _shows(headers: Headers, token: bytes) -> bool:
    scheme, _, shown = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(shown.encode("latin-1"), token)


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    return False
