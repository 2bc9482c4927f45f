"""A site's heartbeat, and what the coordinator tells it in return."""

import asyncio
import logging
import time
from contextlib import suppress
from http import HTTPStatus

from fastapi import HTTPException
from starlette.concurrency import run_in_threadpool

from fedpm_server.deployment.access.registry import SiteEntry
from fedpm_server.deployment.coordinator import Coordinator
from fedpm_shared.deployment.routes import MAX_MARKS
from fedpm_shared.errors import StorageError
from fedpm_shared.wire.link_pb2 import CheckIn, Notices

logger = logging.getLogger("fedpm")

_CANNOT_ANSWER = "It cannot write its records, as on a full disk. Its own output says why."
_OLDER_COPY = "Its folder is an older copy. Its own output says what to do."
_RUNS_TWICE = (
    "This site is already running from another copy of its folder. Run only one. For a second "
    "site, ask for an invite of its own."
)


async def check_in(
    coordinator: Coordinator, site: SiteEntry, process: str, told: CheckIn
) -> Notices:
    presence = coordinator.presence
    if told.entries >= 2**63 or len(told.receipt) > 1000:
        raise HTTPException(HTTPStatus.BAD_REQUEST, "The receipt is too large.")
    # One heartbeat of a process can overtake another, so only a newcomer can be behind.
    is_new = not presence.speaks_for(site, process)
    await _await_turn(coordinator, site, process)
    if is_new and told.entries < site.entries:
        presence.release(site)
        presence.note(site, _OLDER_COPY)
        return Notices(later_receipt=site.receipt)
    return await run_in_threadpool(_hear, coordinator, site, told)


async def _await_turn(coordinator: Coordinator, site: SiteEntry, process: str) -> None:
    """A restarted site and a copy of it look alike, until the first process calls or does not."""
    presence, arrived = coordinator.presence, time.monotonic()
    while not presence.claim(site, process):
        if presence.last_heard(site) > arrived:
            logger.warning("A second process has the key of %s, and was turned away.", site.name)
            raise HTTPException(HTTPStatus.FORBIDDEN, _RUNS_TWICE)
        await asyncio.sleep(0.1)


def _hear(coordinator: Coordinator, site: SiteEntry, told: CheckIn) -> Notices:
    records = coordinator.records
    if not records.revocations.marks().keys() >= set(told.marks):
        records.catch_up(told.marks)
    version = "".join(filter(str.isprintable, told.version[:32]))
    if told.entries > site.entries or version != site.version:
        # A full disk here must not make the site look absent. The next heartbeat tries again.
        with suppress(StorageError):
            records.registry.keep_receipt(site, told.entries, told.receipt, version)
    coordinator.presence.note(site, _CANNOT_ANSWER if told.cannot_answer else "")
    coordinator.links.hear(site, is_able=not told.cannot_answer)
    if not told.cannot_answer:
        coordinator.queue.hear_from(site.name, told.undecided)
    named = {told.working_on, *told.undecided} - {""}
    return Notices(
        over=sorted(named - records.history.open_ids()),
        marks=list(records.revocations.marks())[-MAX_MARKS:],
    )
