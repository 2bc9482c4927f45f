"""The routes."""

import json
from http import HTTPStatus
from importlib.resources import files
from typing import Any

import polars as pl
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from jinja2 import Template

from fedpm.serving.current_model import CurrentModel, Served
from fedpm.serving.guard import MAX_REQUEST_BYTES
from fedpm.serving.schema import MAX_EVENTS, MAX_EXPLAINED_EVENTS, Answer, Fault, Health, Question
from fedpm_shared import __version__
from fedpm_shared.errors import InputError

_FAULTS = {
    HTTPStatus.UNAUTHORIZED: "The server has a token, and the request does not show it.",
    HTTPStatus.CONTENT_TOO_LARGE: f"The request has over {MAX_REQUEST_BYTES // 2**20} MiB.",
    HTTPStatus.UNPROCESSABLE_CONTENT: f"The events cannot be read, or are over {MAX_EVENTS:,}.",
}
_PAGE_POLICY = {"content-security-policy": "default-src 'none'; style-src 'unsafe-inline'"}


def prediction_app(model: CurrentModel) -> FastAPI:
    # FastAPI's own pages would load their scripts from the internet.
    app = FastAPI(title="fedpm predictions", version=__version__, docs_url=None, redoc_url=None)
    for kind in (InputError, RequestValidationError):
        app.add_exception_handler(kind, _explain)

    @app.post(
        "/predict",
        response_model=Answer,
        responses={int(n): {"model": Fault, "description": why} for n, why in _FAULTS.items()},
        openapi_extra={"security": [{}, {"token": []}]},
    )
    def predict(question: Question) -> Response:
        """What happens next in each case, when, and how long is left."""
        return Response(_answer(model.get(), question), media_type="application/json")

    @app.get("/health")
    def health() -> Health:
        """Whether the server is up, and with which model. It needs no token."""
        served = model.get()
        return Health(status="stale" if model.is_stale else "ok", model=served.version)

    document = app.openapi()
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    page = Template((files(__package__) / "docs.html").read_text("utf-8"), autoescape=True)
    for path in ("/", "/docs"):
        app.add_route(path, lambda _: HTMLResponse(page.render(document), headers=_PAGE_POLICY))
    return app


def _answer(served: Served, question: Question) -> str:
    if question.explain and len(question.events) > MAX_EXPLAINED_EVENTS:
        raise InputError(f"With explain, send at most {MAX_EXPLAINED_EVENTS:,} events.")
    options: dict[str, Any] = dict(question)
    table, notes = pl.DataFrame(), list[str]()
    if events := options.pop("events"):
        table, notes = served.predictor.predict_with_notes(events, **options)
    rest = json.dumps({"notes": notes, "model": served.version})
    return f'{{"predictions": {table.write_json()}, {rest[1:]}'


def _explain(_: Request, error: Exception) -> Response:
    """FastAPI's own answer would send the whole request back."""
    detail = str(error)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        detail = f"{'.'.join(map(str, first['loc'][:4]))}: {first['msg']}."
    body = json.dumps({"detail": detail})
    return Response(body, HTTPStatus.UNPROCESSABLE_CONTENT, media_type="application/json")
