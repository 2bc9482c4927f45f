"""The operator's API, as operator.proto defines it. It only translates for `Operations`."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import override

import grpc
from grpc import ServicerContext as Call
from pydantic import ValidationError

from fedpm_server.deployment.access.revocations import hashed
from fedpm_server.deployment.access.roles import ForbiddenError, Role, UnknownCallerError
from fedpm_server.deployment.coordinator import Coordinator
from fedpm_server.deployment.operations import Operations
from fedpm_server.deployment.queue import Status
from fedpm_shared.errors import FedpmError, InputError
from fedpm_shared.kinds import settings_from_json
from fedpm_shared.settings.job import Membership
from fedpm_shared.wire import operator_pb2 as api
from fedpm_shared.wire.operator_pb2_grpc import OperatorServicer

_PIECE_BYTES = 2**20
_CODES = {
    UnknownCallerError: grpc.StatusCode.UNAUTHENTICATED,
    ForbiddenError: grpc.StatusCode.PERMISSION_DENIED,
    InputError: grpc.StatusCode.INVALID_ARGUMENT,
    Exception: grpc.StatusCode.FAILED_PRECONDITION,
}


class OperatorService(OperatorServicer):
    def __init__(self, coordinator: Coordinator) -> None:
        self._coordinator = coordinator

    @override
    def Watch(self, request: api.JobName, context: Call) -> Iterator[api.JobStatus]:
        with self._for_caller(context) as operations:
            for status in operations.follow(request.id, context.is_active):
                yield _status(status, operations)

    @override
    def List(self, request: api.Everything, context: Call) -> Iterator[api.JobStatus]:
        with self._for_caller(context) as operations:
            yield from (_status(status, operations) for status in operations.jobs())

    @override
    def Fetch(self, request: api.JobName, context: Call) -> Iterator[api.File]:
        with self._for_caller(context) as operations:
            for name, data in operations.result(request.id).items():
                yield api.File(name=name, data=data)

    @override
    def Connected(self, request: api.Everything, context: Call) -> api.SiteNames:
        with self._for_caller(context) as operations:
            return api.SiteNames(names=operations.connected_sites())

    @override
    def ListSites(self, request: api.Everything, context: Call) -> Iterator[api.SiteStatus]:
        with self._for_caller(context) as operations:
            yield from (api.SiteStatus(**asdict(site)) for site in operations.sites())

    @override
    def SignIn(self, request: api.Everything, context: Call) -> api.Secret:
        with self._for_caller(context) as operations:
            return api.Secret(text=operations.sign_in_link())

    @override
    def Submit(self, request: api.Submission, context: Call) -> api.JobStatus:
        with self._for_caller(context) as operations:
            operations.caller.require(Role.ANALYST)
            try:
                settings = settings_from_json(request.settings)
                membership = Membership.model_validate_json(request.membership or "{}")
            except ValidationError as error:
                fault = error.errors()[0]
                raise InputError(": ".join([*map(str, fault["loc"]), fault["msg"]])) from None
            return _status(operations.submit(settings, membership, request.out), operations)

    @override
    def Cancel(self, request: api.JobName, context: Call) -> api.JobStatus:
        with self._for_caller(context) as operations:
            return _status(operations.cancel(request.id), operations)

    @override
    def Resume(self, request: api.JobName, context: Call) -> api.JobStatus:
        with self._for_caller(context) as operations:
            return _status(operations.resume(request.id), operations)

    @override
    def InviteSite(self, request: api.Invitation, context: Call) -> api.Secret:
        with self._for_caller(context) as operations:
            return api.Secret(text=operations.invite(request.site, request.hours).model_dump_json())

    @override
    def RevokeSite(self, request: api.Name, context: Call) -> api.Done:
        with self._for_caller(context) as operations:
            operations.revoke(request.name)
        return api.Done()

    @override
    def ReadmitSite(self, request: api.Name, context: Call) -> api.Done:
        with self._for_caller(context) as operations:
            operations.readmit(request.name)
        return api.Done()

    @override
    def AddToken(self, request: api.TokenStatus, context: Call) -> api.Secret:
        with self._for_caller(context) as operations:
            return api.Secret(text=operations.add_token(request.name, request.role))

    @override
    def RevokeToken(self, request: api.Name, context: Call) -> api.Done:
        with self._for_caller(context) as operations:
            operations.revoke_token(request.name)
        return api.Done()

    @override
    def ListTokens(self, request: api.Everything, context: Call) -> Iterator[api.TokenStatus]:
        with self._for_caller(context) as operations:
            yield from (api.TokenStatus(**asdict(token)) for token in operations.tokens())

    @override
    def Backup(self, request: api.Everything, context: Call) -> Iterator[api.File]:
        with self._for_caller(context) as operations, tempfile.TemporaryFile() as file:
            operations.backup(file)
            file.seek(0)
            while piece := file.read(_PIECE_BYTES):
                yield api.File(data=piece)

    @contextmanager
    def _for_caller(self, context: Call) -> Iterator[Operations]:
        """Check the token, and pass on any error that the caller can act on."""
        given = str(dict(context.invocation_metadata()).get("authorization"))
        try:
            yield Operations(self._coordinator, hashed(given.removeprefix("Bearer ")))
        except (FedpmError, OSError) as error:
            code = next(code for kind, code in _CODES.items() if isinstance(error, kind))
            context.abort(code, str(error)[:2000])


def _status(status: Status, asked: Operations) -> api.JobStatus:
    entry, progress = status
    return api.JobStatus(
        id=entry.id,
        kind=entry.kind,
        state=api.JobStatus.State.Value(entry.state.upper()),
        submitted=entry.submitted,
        submitter=entry.submitter,
        sites=entry.membership.sites,
        # `job fetch` writes there, so one person's choice must not reach another.
        out=entry.out if entry.submitter == asked.caller.name else "",
        error=entry.error,
        progress=None if progress is None else api.JobProgress(**asdict(progress)),
    )
