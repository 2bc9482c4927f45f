"""The console as an ASGI application."""

from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from fedpm.web.guard import Guard
from fedpm.web.pages import page
from fedpm.web.routes import jobs, monitoring, reports, sign_in, sites, tokens
from fedpm.web.sessions import Sessions
from fedpm_server.deployment.access.roles import ForbiddenError, UnknownCallerError
from fedpm_server.deployment.coordinator import Coordinator
from fedpm_server.deployment.history import NoSuchJobError
from fedpm_shared.errors import FedpmError, InputError

ROUTERS = [module.router for module in (sign_in, monitoring, jobs, reports, sites, tokens)]

_STATUSES = {
    ForbiddenError: HTTPStatus.FORBIDDEN,
    NoSuchJobError: HTTPStatus.NOT_FOUND,
    InputError: HTTPStatus.BAD_REQUEST,
    RequestValidationError: HTTPStatus.BAD_REQUEST,
    ClientDisconnect: HTTPStatus.BAD_REQUEST,
    FedpmError: HTTPStatus.SERVICE_UNAVAILABLE,
}


def console_app(coordinator: Coordinator) -> ASGIApp:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.coordinator, app.state.sessions = coordinator, Sessions(coordinator)
    for router in ROUTERS:
        app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("fedpm.web", "static")]))
    app.add_exception_handler(UnknownCallerError, sign_in.ask_for_token)
    for kind in (HTTPException, *_STATUSES):
        app.add_exception_handler(kind, _explain)
    return Guard(app)


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = HTTPStatus(error.status_code), error.detail
    else:
        status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
        message = str(error) if isinstance(error, FedpmError) else ""
    # An error can name the coordinator's paths.
    if not hasattr(request.state, "visit") or message == status.phrase:
        message = ""
    return page(request, "error.html", status, title=status.phrase, fault=message)
