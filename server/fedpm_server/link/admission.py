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

from fedpm_server.deployment.registry import Registry
from fedpm_server.link.state import SiteLinks
from fedpm_shared.deployment.routes import ENDING, ENROL, GREET, MAX_BODY_BYTES
from fedpm_shared.masking.identity import public_identity

PULL = "/v1/fleet/pull-messages"
PUSH = "/v1/fleet/push-messages"

_SMALL_BODY_BYTES = 2**16

ROUTES = {
    GREET: _SMALL_BODY_BYTES,
    ENROL: _SMALL_BODY_BYTES,
    ENDING: _SMALL_BODY_BYTES,
    "/v1/fleet/activate-node": _SMALL_BODY_BYTES,
    "/v1/fleet/deactivate-node": _SMALL_BODY_BYTES,
    "/v1/fleet/send-node-heartbeat": _SMALL_BODY_BYTES,
    PULL: _SMALL_BODY_BYTES,
    PUSH: MAX_BODY_BYTES,
}
"""Every route that answers, and the most bytes that it takes."""


class Admission:
    """Leaves the caller's key in `request.state.identity`, and its site in `request.state.site`."""

    def __init__(self, app: ASGIApp, links: SiteLinks, registry: Registry) -> None:
        self._app = app
        self._links = links
        self._registry = registry

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            self._admit(Request(scope))
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code)
            await response(scope, receive, send)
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
        if path == ENROL:
            return
        site = request.state.site = self._registry.holder(request.state.identity)
        if site is None or site.state != "enrolled":
            standing = "is not enrolled" if site is None else "has been revoked"
            raise HTTPException(
                HTTPStatus.FORBIDDEN,
                f"This site's key {standing}. Ask the coordinator's operator for a new invite.",
            )
        self._links.admit(site, public_key)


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
