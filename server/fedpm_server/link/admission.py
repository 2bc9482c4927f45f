"""The first thing that a request to the sites' port meets. It decides on the headers alone."""

from base64 import b64decode
from http import HTTPStatus

from cryptography.exceptions import UnsupportedAlgorithm
from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from flwr.proto.fleet_pb2 import ActivateNodeRequest
from flwr.supercore.constant import FLEET_HTTP_PUBLIC_KEY_HEADER
from flwr.supercore.primitives.asymmetric import bytes_to_public_key
from flwr.superlink.routers.fleet.node_auth import authenticate_node
from starlette.types import ASGIApp, Receive, Scope, Send

from fedpm_server.deployment.access.registry import SiteEntry
from fedpm_server.deployment.coordinator import Coordinator
from fedpm_shared import __version__
from fedpm_shared.deployment.routes import (
    CHECK_IN,
    ENDING,
    ENROL,
    GREET,
    MAX_BODY_BYTES,
    PROCESS_HEADER,
    PROTOCOL_HEADER,
)
from fedpm_shared.errors import StorageError
from fedpm_shared.masking.identity import public_identity
from fedpm_shared.wire.packing import PROTOCOL

ACTIVATE = "/v1/fleet/activate-node"
DEACTIVATE = "/v1/fleet/deactivate-node"
PULL = "/v1/fleet/pull-messages"
PUSH = "/v1/fleet/push-messages"

_SMALL_BODY_BYTES = 2**16

ROUTES = {
    GREET: _SMALL_BODY_BYTES,
    ENROL: _SMALL_BODY_BYTES,
    ENDING: _SMALL_BODY_BYTES,
    CHECK_IN: _SMALL_BODY_BYTES,
    ACTIVATE: _SMALL_BODY_BYTES,
    DEACTIVATE: _SMALL_BODY_BYTES,
    PULL: _SMALL_BODY_BYTES,
    PUSH: MAX_BODY_BYTES,
}
"""Every route that answers, and the most bytes that it takes."""


class Admission:
    """Leaves the caller's key in `request.state.identity`, and its site in `request.state.site`."""

    def __init__(self, app: ASGIApp, coordinator: Coordinator) -> None:
        self._app = app
        self._links, self._presence = coordinator.links, coordinator.presence
        self._registry = coordinator.records.registry

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            self._admit(Request(scope))
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code)
            await response(scope, receive, send)
        except StorageError:
            await unable_to_store()(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _admit(self, request: Request) -> None:
        path = request.scope["path"]
        if request.method != "POST" or path not in ROUTES:
            raise HTTPException(HTTPStatus.NOT_FOUND)
        length = request.headers.get("content-length", "")
        if not length.isdecimal() or "transfer-encoding" in request.headers:
            raise HTTPException(HTTPStatus.LENGTH_REQUIRED)
        if int(length) > ROUTES[path]:
            raise HTTPException(413, f"This route takes at most {ROUTES[path]} bytes.")
        if path == GREET:
            return
        public_key, request.state.identity = _signer(request)
        site = request.state.site = self._registry.holder(request.state.identity)
        self._check_release(request, site)
        if path == ENROL:
            return
        if site is not None and site.state == "on hold":
            raise HTTPException(
                HTTPStatus.SERVICE_UNAVAILABLE,
                "It was restored from a backup. Ask its operator to readmit this site.",
            )
        if site is None or site.state != "enrolled":
            standing = "is not enrolled" if site is None else "has been revoked"
            raise HTTPException(
                HTTPStatus.FORBIDDEN,
                f"This site's key {standing}. Ask the coordinator's operator for a new invite.",
            )
        self._links.admit(site, public_key)
        process = request.state.process = request.headers.get(PROCESS_HEADER, "")
        if path not in (CHECK_IN, ENDING) and not self._presence.speaks_for(site, process):
            raise HTTPException(HTTPStatus.UNAUTHORIZED, "Check in first.")

    def _check_release(self, request: Request, site: SiteEntry | None) -> None:
        """The sites of 0.1.0 name no protocol, and print the text of this refusal."""
        if request.headers.get(PROTOCOL_HEADER) == str(PROTOCOL):
            return
        if site is not None:
            self._presence.note(site, "It runs another release of fedpm, and must be upgraded.")
        raise HTTPException(
            HTTPStatus.FORBIDDEN,
            f"This site runs another release of fedpm than the coordinator, which has "
            f"{__version__} with protocol {PROTOCOL}. Upgrade fedpm here, and try again. The "
            "site's folder and invite stay valid.",
        )


def unable_to_store() -> JSONResponse:
    """The coordinator's paths are no business of a site."""
    detail = "It cannot use its database, as on a full disk. Tell its operator."
    return JSONResponse({"detail": detail}, HTTPStatus.INSUFFICIENT_STORAGE)


def _signer(request: Request) -> tuple[bytes, bytes]:
    """The key that signed the request, as Flower spells it and as DER."""
    try:
        public_key = b64decode(request.headers[FLEET_HTTP_PUBLIC_KEY_HEADER])
        # Flower checks a signature only beside a parsed body. This one claims just the key.
        request.state.protobuf_request = ActivateNodeRequest(public_key=public_key)
        authenticate_node(request)
        return public_key, public_identity(bytes_to_public_key(public_key))
    except KeyError, ValueError, AttributeError, UnsupportedAlgorithm:
        raise HTTPException(HTTPStatus.UNAUTHORIZED) from None
