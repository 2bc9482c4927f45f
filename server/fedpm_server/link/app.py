"""The sites' port: Flower's Fleet router, and our routes for enrolment, heartbeats and results."""

import logging
import time
from collections.abc import AsyncIterator
from http import HTTPStatus

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from flwr.common.serde import message_from_proto
from flwr.proto.fleet_pb2 import PushMessagesRequest
from flwr.supercore.error import http_error_translator
from flwr.supercore.protobuf.constants import PROTOBUF_MEDIA_TYPE
from flwr.supercore.protobuf.translation import ProtobufTranslationMiddleware
from flwr.superlink.routers.fleet.router import router as fleet_router
from google.protobuf.message import Message as Proto
from starlette.concurrency import run_in_threadpool
from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import ClientDisconnect

from fedpm_server.deployment.coordinator import Coordinator
from fedpm_server.link.admission import ACTIVATE, DEACTIVATE, PULL, PUSH, Admission, unable_to_store
from fedpm_server.link.check_in import check_in
from fedpm_shared import __version__
from fedpm_shared.deployment.routes import CHECK_IN, ENDING, ENROL, GREET, POLL_SECONDS
from fedpm_shared.errors import InputError, StorageError
from fedpm_shared.masking.identity import fingerprint
from fedpm_shared.wire.link_pb2 import CheckIn, EndingQuery, Enrolment, Greeting
from fedpm_shared.wire.packing import PROTOCOL, decode

logger = logging.getLogger("fedpm")


def sites_app(coordinator: Coordinator) -> FastAPI:
    links, presence = coordinator.links, coordinator.presence
    registry, history = coordinator.records.registry, coordinator.records.history
    # Flower has a line for every message.
    logging.getLogger("flwr").setLevel(logging.ERROR)
    app = FastAPI(openapi_url=None)
    app.state.linkstate_factory = links.factory
    app.state.enable_supernode_auth = True

    async def around_flower(request: Request) -> AsyncIterator[None]:
        body, path, site = request.state.protobuf_request, request.scope["path"], request.state.site
        # Flower's own check would test the signature's age again, after an upload of any length.
        if path == ACTIVATE:
            claimed = links.get_node_id_by_public_key(body.public_key)
        else:
            claimed = body.node_id if path == DEACTIVATE else body.node.node_id
        if claimed is None or claimed != links.node_of(site):
            raise HTTPException(HTTPStatus.UNAUTHORIZED)
        if path == PULL:
            await links.hold_poll(claimed, POLL_SECONDS)
        elif path == PUSH:
            _check_push(body)
        yield
        if path == DEACTIVATE:
            presence.release(site)
        if path in (ACTIVATE, DEACTIVATE):
            await run_in_threadpool(presence.announce)

    app.include_router(fleet_router, dependencies=[Depends(around_flower, scope="function")])

    @app.post(GREET)
    async def greet() -> Response:
        return _respond(Greeting(version=__version__, protocol=PROTOCOL, time=time.time()))

    @app.post(ENROL)
    async def enrol(request: Request) -> Response:
        enrolment, identity = await _read(request, Enrolment), request.state.identity
        try:
            name = await run_in_threadpool(registry.enrol, enrolment.secret, identity)
        except InputError as error:
            raise HTTPException(HTTPStatus.FORBIDDEN, str(error)) from None
        logger.info("%s has enrolled the key %s.", name, fingerprint(identity))
        return Response()

    @app.post(CHECK_IN)
    async def heartbeat(request: Request) -> Response:
        told, state = await _read(request, CheckIn), request.state
        return _respond(await check_in(coordinator, state.site, state.process, told))

    @app.post(ENDING)
    async def ending(request: Request) -> Response:
        query, site = await _read(request, EndingQuery), request.state.site
        if query.received:
            await run_in_threadpool(history.mark_told, site, query.received)
        return _respond(await run_in_threadpool(history.next_ending, site, set(query.postponed)))

    # The last one added is the first to see a request.
    app.add_middleware(ProtobufTranslationMiddleware)
    app.middleware("http")(_expect_accidents)
    app.middleware("http")(http_error_translator)
    app.add_middleware(Admission, coordinator=coordinator)
    return app


async def _expect_accidents(request: Request, call_next: RequestResponseEndpoint) -> Response:
    """Flower would log a traceback for each."""
    try:
        return await call_next(request)
    except ClientDisconnect:
        return Response(status_code=HTTPStatus.BAD_REQUEST)
    except StorageError:
        return unable_to_store()


def _check_push(push: PushMessagesRequest) -> None:
    """One well-formed message, in the name of the node that pushes it."""
    try:
        (message,), (_,) = push.messages_list, push.message_object_trees
        sender = message_from_proto(message).metadata.src_node_id
    except ValueError, TypeError, KeyError:
        raise HTTPException(HTTPStatus.BAD_REQUEST, "Push one well-formed message.") from None
    if sender != push.node.node_id:
        raise HTTPException(HTTPStatus.BAD_REQUEST, "A site can speak only for itself.")


async def _read[Kind: Proto](request: Request, kind: type[Kind]) -> Kind:
    try:
        return decode(kind, await request.body())
    except ValueError as error:
        raise HTTPException(HTTPStatus.BAD_REQUEST, str(error)) from None


def _respond(message: Proto) -> Response:
    return Response(message.SerializeToString(), media_type=PROTOBUF_MEDIA_TYPE)
