"""Rendering a page of the console. Every value is escaped."""

import time
from datetime import UTC, datetime
from http import HTTPStatus
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fedpm import wording
from fedpm_server.deployment.access.roles import Role
from fedpm_server.deployment.upkeep.health import problems
from fedpm_shared import __version__
from fedpm_shared.kinds import KINDS

_JUST_NOW_SECONDS = 10


def _moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%F %R} UTC"


def _ago(seconds: float) -> str:
    since = time.time() - seconds
    if since < _JUST_NOW_SECONDS:
        return "just now"
    unit, length = next(pair for pair in wording.TIME_UNITS if since >= pair[1])
    return f"{since // length:.0f} {unit} ago"


def _message(text: str) -> Markup:
    """Messages are written for a terminal, with commands in backticks."""
    parts = wording.printable(text).split("`")
    code = Markup("<code>{}</code>").format
    return Markup().join(code(part) if place % 2 else part for place, part in enumerate(parts))


_TEMPLATES = Environment(
    loader=PackageLoader("fedpm.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "moment": _moment,
    "ago": _ago,
    "message": _message,
    "printable": wording.printable,
}
_TEMPLATES.globals |= {"Role": Role, "kinds": KINDS, "version": __version__}


def page(
    request: Request, template: str, status: int = HTTPStatus.OK, /, **context: object
) -> Response:
    visit, coordinator = getattr(request.state, "visit", None), request.app.state.coordinator
    text = _TEMPLATES.get_template(template).render(
        context,
        path=request.url.path,
        me=visit and visit.operations.caller,
        proof=visit and visit.proof,
        host=coordinator.settings.host if visit else "",
        problems=list(filter(None, problems(coordinator).values())) if visit else [],
    )
    return HTMLResponse(text.encode(errors="backslashreplace"), status)


def go_to(path: str) -> Response:
    return RedirectResponse(path, HTTPStatus.SEE_OTHER)


def download(name: str, data: bytes) -> Response:
    headers = {"content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(data, headers=headers, media_type="application/octet-stream")
