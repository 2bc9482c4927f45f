"""The sites' port: Flower's Fleet router, and our routes for enrolment and results."""

import logging
import time
from http import HTTPStatus

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from flwr.common.serde import message_from_proto
from flwr.proto.fleet_pb2 import PushMessagesRequest
from flwr.supercore.error import http_error_translator
from flwr.supercore.protobuf.constants import PROTOBUF_MEDIA_TYPE
from flwr.supercore.protobuf.translation import ProtobufTranslationMiddleware
from flwr.superlink.routers.fleet.node_auth import NodeAuthMiddleware
from flwr.superlink.routers.fleet.router import router as fleet_router
from google.protobuf.message import Message as Proto
from starlette.concurrency import run_in_threadpool

from fedpm_server.deployment.operations import Operations
from fedpm_server.link.admission import PULL, PUSH, Admission
from fedpm_shared import __version__
from fedpm_shared.deployment.routes import ENDING, ENROL, GREET, POLL_SECONDS
from fedpm_shared.errors import InputError
from fedpm_shared.masking.identity import fingerprint
from fedpm_shared.wire.link_pb2 import EndingQuery, Enrolment, Greeting
from fedpm_shared.wire.packing import PROTOCOL, decode

logger = logging.getLogger("fedpm")


def sites_app(operations: Operations) -> FastAPI:
    links, registry, history = operations.links, operations.registry, operations.history
    app = FastAPI(openapi_url=None)
    app.state.linkstate_factory = links.factory
    app.state.enable_supernode_auth = True

    async def before_flower(request: Request) -> None:
        body = request.state.protobuf_request
        if request.scope["path"] == PULL:
            await links.hold_poll(body.node.node_id, POLL_SECONDS)
        elif request.scope["path"] == PUSH:
            _check_push(body)

    app.include_router(fleet_router, dependencies=[Depends(before_flower)])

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

    @app.post(ENDING)
    async def ending(request: Request) -> Response:
        query, site = await _read(request, EndingQuery), request.state.site
        if query.received:
            await run_in_threadpool(history.mark_told, site, query.received)
        return _respond(await run_in_threadpool(history.next_ending, site, set(query.postponed)))

    # The last one added is the first to see a request.
    app.add_middleware(NodeAuthMiddleware)
    app.add_middleware(ProtobufTranslationMiddleware)
    app.middleware("http")(http_error_translator)
    app.add_middleware(Admission, links=links, registry=registry)
    return app


def _check_push(push: PushMessagesRequest) -> None:
    """Flower authenticates the node that pushes, but believes what a message says of its sender."""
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
