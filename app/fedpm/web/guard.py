"""What every request to the console meets first, and what every answer carries."""

from http import HTTPStatus

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fedpm_shared.deployment.routes import MAX_SUBMISSION_BYTES

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = None if scope["method"] in ("GET", "HEAD") else _refusal(Headers(scope=scope))
        await (refusal or self._app)(scope, receive, send_with_headers)


def _refusal(headers: Headers) -> PlainTextResponse | None:
    """Decided on the headers alone, before the body is read."""
    if _is_from_elsewhere(headers):
        return PlainTextResponse("Another site sent this form.", HTTPStatus.FORBIDDEN)
    length = headers.get("content-length", "")
    if not length.isdecimal() or "transfer-encoding" in headers:
        return PlainTextResponse("The form must state its size.", HTTPStatus.LENGTH_REQUIRED)
    if int(length) > MAX_SUBMISSION_BYTES:
        fault = f"A form with its files may have at most {MAX_SUBMISSION_BYTES // 2**20} MiB."
        return PlainTextResponse(fault, HTTPStatus.CONTENT_TOO_LARGE)
    return None


def _is_from_elsewhere(headers: Headers) -> bool:
    """Another port of this host is the same site to a cookie, and so must be told apart here."""
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] != "same-origin"
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")
