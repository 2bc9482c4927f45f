"""Whether a site is ready to take part, item by item."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from fedpm_client.deployment.folder import SiteFolder
from fedpm_client.deployment.serving import connect
from fedpm_client.link.connection import Connection
from fedpm_client.link.failures import CertificateError
from fedpm_client.logs.cases.preparation import prepare
from fedpm_client.logs.names import counted
from fedpm_client.logs.raw import RawLog
from fedpm_client.privacy.budget import Budget
from fedpm_client.privacy.ledger import ANY_LOG
from fedpm_client.privacy.never_name import check_never_name
from fedpm_client.privacy.policy import Policy
from fedpm_client.privacy.sampling import drawn_samples
from fedpm_shared.errors import InputError
from fedpm_shared.files import check_room
from fedpm_shared.masking.identity import fingerprint, public_identity
from fedpm_shared.settings.job import DEFAULT_LOG
from fedpm_shared.settings.preparation import Preparation

_OF_THE_LINK = ("address", "certificate", "version", "clock", "enrolment")


@dataclass(frozen=True)
class Finding:
    item: str
    verdict: Literal["ok", "FAILED", "skipped"]
    detail: str
    """For a failure, the cause and the fix."""


def check_site(folder: SiteFolder) -> Iterator[Finding]:
    """Sends nothing of the log, and does not disturb a running site."""
    folder.settings()
    yield _attempt("disk", lambda: _disk(folder))
    yield (records := _attempt("records", lambda: _records(folder)))
    if records.verdict == "ok":
        for name in sorted(folder.settings().logs, key=lambda name: name != DEFAULT_LOG):
            yield from _of_log(folder, name)
    yield _attempt("key", lambda: fingerprint(public_identity(folder.identity().public_key())))
    findings = list(_link(folder))
    yield from findings
    for item in _OF_THE_LINK[len(findings) :]:
        yield Finding(item, "skipped", "It depends on the failure above.")


def _of_log(folder: SiteFolder, name: str) -> Iterator[Finding]:
    @cache
    def events() -> RawLog:
        held = folder.log(name)
        assert held is not None
        return held.source.load(())

    of = "" if name == DEFAULT_LOG else f" {name}"
    yield _attempt(f"log{of}", lambda: _log(events()))
    yield _attempt(f"policy{of}", lambda: _policy(folder.policy(name), events))
    yield _attempt(f"budget{of}", lambda: _budget(folder, name))


def _attempt(item: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(item, "ok", check())
    except (InputError, OSError) as error:
        return Finding(item, "FAILED", str(error))


def _disk(folder: SiteFolder) -> str:
    check_room(folder.path)
    return f"can be written; {shutil.disk_usage(folder.path).free // 10**6:,} MB free"


def _log(events: RawLog) -> str:
    log = prepare(events, Preparation())
    return f"{log.cases:,} cases, {log.events:,} events, {len(log.activities):,} activities"


def _records(folder: SiteFolder) -> str:
    drawn = len(drawn_samples(folder.store(), ANY_LOG))
    return f"site.db agrees with the audit log; {counted(drawn, 'sample')} drawn"


def _policy(policy: Policy, events: Callable[[], RawLog]) -> str:
    if policy.never_name:
        check_never_name(policy, events())
    approval = ", each after approval" if policy.approve_jobs else ""
    return f"allows {', '.join(policy.jobs) or 'no jobs'}{approval}; min_cases {policy.min_cases}"


def _budget(folder: SiteFolder, log: str) -> str:
    epsilon, delta = Budget(folder.store(), log).spent()
    try:
        policy = folder.policy(log)
    except InputError:
        return f"spent epsilon {epsilon:g} and delta {delta:g}"
    return (
        f"spent epsilon {epsilon:g} of {policy.epsilon_budget:g}, "
        f"and delta {delta:g} of {policy.delta_budget:g}"
    )


def _link(folder: SiteFolder) -> Iterator[Finding]:
    """The findings in the order of _OF_THE_LINK, as far as they can be had."""
    try:
        with connect(folder) as connection:
            connection.greet()
            yield Finding("address", "ok", f"{connection.address} answers")
            yield Finding("certificate", "ok", "valid, and from the CA that the invite pinned")
            yield (version := _attempt("version", connection.check_release))
            yield (clock := _attempt("clock", lambda: _clock(connection)))
            if clock.verdict == version.verdict == "ok":
                yield _attempt("enrolment", lambda: _enrolment(connection, folder))
    except CertificateError as error:
        yield Finding("address", "ok", "something answers")
        yield Finding("certificate", "FAILED", str(error))
    except (InputError, OSError) as error:
        yield Finding("address", "FAILED", str(error))


def _clock(connection: Connection) -> str:
    connection.check_clock()
    return "agrees with the coordinator's"


def _enrolment(connection: Connection, folder: SiteFolder) -> str:
    # Asking without confirming anything leaves the coordinator as it was.
    connection.next_ending()
    return f"enrolled as {folder.settings().site}"
