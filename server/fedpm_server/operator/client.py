"""The operator's client: what `fedpm job` and `fedpm server` do, from Python."""

from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, Self, cast

import grpc
from google.protobuf.message import Message as Proto

from fedpm_server.deployment.access.tokens import TokenStatus
from fedpm_server.deployment.administration import INVITE_HOURS, SiteStatus
from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.operator.channel import Channel
from fedpm_shared.deployment.invite import Invite
from fedpm_shared.errors import JobError
from fedpm_shared.progress import Progress, SiteState, Watcher, unwatched
from fedpm_shared.results.outcome import Outcome, outcome_from_files
from fedpm_shared.results.record import JobRecord
from fedpm_shared.settings.job import JobSettings, Membership
from fedpm_shared.wire import operator_pb2 as api
from fedpm_shared.wire.operator_pb2 import Everything, JobName, JobStatus

_RESTART_SECONDS = 600


class Operator:
    def __init__(self, folder: str | PathLike[str], *, patience: float = 15) -> None:
        """`folder` is the coordinator's, or holds copies of its server.toml and ca.pem and a token
        in operator.token. A coordinator that is starting gets `patience` seconds to answer."""
        self._channel = Channel(ServerFolder(Path(folder)), patience)
        self._calling = self._channel.calling

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._channel.close()

    def submit(
        self, settings: JobSettings, membership: Membership | None = None, out: Path | None = None
    ) -> str:
        """Queue a job, and give its id. `out` is only remembered."""
        unset = {"seed"} - settings.model_fields_set
        submission = api.Submission(
            settings=settings.model_dump_json(exclude=unset),
            membership=(membership or Membership()).model_dump_json(),
            out=str(out.absolute()) if out else "",
        )
        with self._calling() as stub:
            return stub.Submit(submission).id

    def wait(self, job: str, watcher: Watcher = unwatched) -> None:
        """Follow a job to its end, through restarts of the coordinator. Raises JobError unless
        it finishes."""
        status = None
        while status is None or status.state in (JobStatus.QUEUED, JobStatus.RUNNING):
            with self._calling(None if status is None else _RESTART_SECONDS) as stub:
                try:
                    for status in stub.Watch(JobName(id=job)):
                        if status.state in (JobStatus.QUEUED, JobStatus.RUNNING):
                            watcher(_progress(status))
                except grpc.RpcError as error:
                    if error.code() not in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
                        raise
                    watcher(Progress("Waiting for the coordinator to return"))
        if status.state == JobStatus.CANCELLED:
            raise JobError(f"{job} was cancelled. {status.error}".strip())
        if status.state == JobStatus.FAILED:
            raise JobError(f"{job} failed. {status.error}")

    def jobs(self) -> list[JobStatus]:
        """Every job, oldest first."""
        with self._calling() as stub:
            return list(stub.List(Everything()))

    def cancel(self, job: str) -> None:
        with self._calling() as stub:
            stub.Cancel(JobName(id=job))

    def resume(self, job: str) -> None:
        """Queue a failed job again. It goes on from its last finished step."""
        with self._calling() as stub:
            stub.Resume(JobName(id=job))

    def fetch(self, job: str) -> Outcome[JobRecord]:
        with self._calling() as stub:
            files = {file.name: file.data for file in stub.Fetch(JobName(id=job))}
        return outcome_from_files(files)

    def connected_sites(self) -> list[str]:
        with self._calling() as stub:
            return list(stub.Connected(Everything()).names)

    def sites(self) -> list[SiteStatus]:
        with self._calling() as stub:
            return [SiteStatus(**_fields(site)) for site in stub.ListSites(Everything())]

    def sign_in_link(self) -> str:
        """It opens the console as the holder of this token, once."""
        with self._calling() as stub:
            return stub.SignIn(Everything()).text

    def invite(self, name: str, hours: float = INVITE_HOURS) -> Invite:
        with self._calling() as stub:
            invitation = api.Invitation(site=name, hours=hours)
            return Invite.model_validate_json(stub.InviteSite(invitation).text)

    def revoke(self, name: str) -> None:
        with self._calling() as stub:
            stub.RevokeSite(api.Name(name=name))

    def readmit(self, name: str) -> None:
        with self._calling() as stub:
            stub.ReadmitSite(api.Name(name=name))

    def tokens(self) -> list[TokenStatus]:
        with self._calling() as stub:
            return [TokenStatus(**_fields(token)) for token in stub.ListTokens(Everything())]

    def add_token(self, name: str, role: str) -> str:
        with self._calling() as stub:
            return stub.AddToken(api.TokenStatus(name=name, role=role)).text

    def revoke_token(self, name: str) -> None:
        with self._calling() as stub:
            stub.RevokeToken(api.Name(name=name))

    def backup(self, file: BinaryIO) -> None:
        with self._calling() as stub:
            file.writelines(piece.data for piece in stub.Backup(Everything()))


def _fields(message: Proto) -> dict[str, Any]:
    return {field.name: getattr(message, field.name) for field in message.DESCRIPTOR.fields}


def _progress(status: JobStatus) -> Progress:
    if not status.HasField("progress"):
        return Progress("Queued" if status.state == JobStatus.QUEUED else "Starting")
    told = status.progress
    sites = cast(dict[str, SiteState], dict(told.sites))
    return Progress(told.stage, told.round, told.rounds, sites, told.note)
