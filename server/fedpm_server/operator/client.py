"""The operator's client: what `fedpm job` does, from Python."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Self, cast

import grpc

from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.settings import LOOPBACK, as_ip
from fedpm_shared.deployment.routes import address
from fedpm_shared.errors import FedpmError, InputError, JobError
from fedpm_shared.progress import Progress, SiteState, Watcher, unwatched
from fedpm_shared.results.outcome import Outcome, outcome_from_files
from fedpm_shared.results.record import JobRecord
from fedpm_shared.settings.job import JobSettings, Membership
from fedpm_shared.wire.operator_pb2 import Everything, JobName, JobStatus, Submission
from fedpm_shared.wire.operator_pb2_grpc import OperatorStub

_RESTART_SECONDS = 600


class UnreachableError(InputError):
    """No coordinator answers."""


class Operator:
    def __init__(self, folder: str | PathLike[str], *, patience: float = 15) -> None:
        """`folder` is the coordinator's, or holds copies of its server.toml, ca.pem and
        operator.token. A coordinator that is starting gets `patience` seconds to answer."""
        self._folder = ServerFolder(Path(folder))
        self._patience = patience
        settings = self._folder.settings()
        host, port = settings.operator_endpoint
        is_local = self._folder.database_file.exists()
        if (ip := as_ip(host)) is not None and ip.is_unspecified:
            host = LOOPBACK if is_local else settings.host
        self._address = address(host, port)
        credentials = grpc.composite_channel_credentials(
            grpc.ssl_channel_credentials(self._folder.authority_file.read_bytes()),
            grpc.access_token_call_credentials(self._folder.token()),
        )
        options = {
            "grpc.ssl_target_name_override": settings.host,
            "grpc.enable_http_proxy": int(not is_local and host != LOOPBACK),
            "grpc.max_receive_message_length": -1,
            "grpc.initial_reconnect_backoff_ms": 200,
            "grpc.max_reconnect_backoff_ms": 1000,
        }
        self._channel = grpc.secure_channel(self._address, credentials, list(options.items()))
        self._stub = OperatorStub(self._channel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._channel.close()

    def submit(
        self, settings: JobSettings, membership: Membership | None = None, out: Path | None = None
    ) -> str:
        """Queue a job, and give its id. `out` is only remembered."""
        unset = {"seed"} - settings.model_fields_set
        submission = Submission(
            settings=settings.model_dump_json(exclude=unset),
            membership=(membership or Membership()).model_dump_json(),
            out=str(out.absolute()) if out else "",
        )
        with self._calling():
            return self._stub.Submit(submission).id

    def wait(self, job: str, watcher: Watcher = unwatched) -> None:
        """Follow a job to its end, through restarts of the coordinator. Raises JobError unless
        it finishes."""
        status = None
        while status is None or status.state in (JobStatus.QUEUED, JobStatus.RUNNING):
            with self._calling(None if status is None else _RESTART_SECONDS):
                try:
                    for status in self._stub.Watch(JobName(id=job)):
                        if status.state in (JobStatus.QUEUED, JobStatus.RUNNING):
                            watcher(_progress(status))
                except grpc.RpcError as error:
                    if error.code() not in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
                        raise
                    watcher(Progress("Waiting for the coordinator to return"))
        if status.state == JobStatus.CANCELLED:
            raise JobError(f"{job} was cancelled.")
        if status.state == JobStatus.FAILED:
            raise JobError(f"{job} failed. {status.error}")

    def jobs(self) -> list[JobStatus]:
        """Every job, oldest first."""
        with self._calling():
            return list(self._stub.List(Everything()))

    def cancel(self, job: str) -> None:
        with self._calling():
            self._stub.Cancel(JobName(id=job))

    def resume(self, job: str) -> None:
        """Queue a failed job again. It goes on from its last finished step."""
        with self._calling():
            self._stub.Resume(JobName(id=job))

    def fetch(self, job: str) -> Outcome[JobRecord]:
        with self._calling():
            files = {file.name: file.data for file in self._stub.Fetch(JobName(id=job))}
        return outcome_from_files(files)

    def connected_sites(self) -> list[str]:
        with self._calling():
            return list(self._stub.Connected(Everything()).names)

    @contextmanager
    def _calling(self, patience: float | None = None) -> Iterator[None]:
        try:
            self._reach(self._patience if patience is None else patience)
            yield
        except grpc.RpcError as error:
            raise self._explain(error) from None

    def _reach(self, patience: float) -> None:
        """Only this harmless call is ever repeated, so no job is submitted twice."""
        end = time.monotonic() + patience
        while True:
            try:
                self._stub.Connected(Everything(), timeout=60)
                return
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNAVAILABLE or time.monotonic() >= end:
                    raise
            time.sleep(0.1)

    def _explain(self, error: grpc.RpcError) -> FedpmError:
        code, details = error.code(), error.details() or ""
        if code == grpc.StatusCode.INVALID_ARGUMENT:
            return InputError(details)
        if code == grpc.StatusCode.UNAUTHENTICATED:
            return InputError(f"{details} Copy the coordinator's own to {self._folder.token_file}.")
        if code not in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
            return FedpmError(f"The coordinator could not answer: {details}")
        if "handshake" in details.lower():
            return UnreachableError(
                f"What answers at {self._address} is not the coordinator of "
                f"{self._folder.authority_file}. Check --dir, and who uses that port."
            )
        return UnreachableError(
            f"No coordinator answers at {self._address}. Start it with "
            f"`fedpm server start --dir {self._folder.path}`."
        )


def _progress(status: JobStatus) -> Progress:
    if not status.HasField("progress"):
        return Progress("Queued" if status.state == JobStatus.QUEUED else "Starting")
    told = status.progress
    sites = cast(dict[str, SiteState], dict(told.sites))
    return Progress(told.stage, told.round, told.rounds, sites, told.note)
