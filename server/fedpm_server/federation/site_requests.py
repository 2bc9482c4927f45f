"""One exchange over a Grid: send requests, wait until the deadline, check each reply."""

import dataclasses
import time
from collections.abc import Callable, Mapping

from google.protobuf.any_pb2 import Any

from fedpm_server.federation.attendance import Attendance, SiteAttendance, Traffic
from fedpm_server.job import Job
from fedpm_shared.flower import Grid, Message, MessageType
from fedpm_shared.progress import Progress, SiteState
from fedpm_shared.wire.envelope import unwrap, wrap
from fedpm_shared.wire.federation_pb2 import Agreement, Reply, Request
from fedpm_shared.wire.packing import PROTOCOL, decode
from fedpm_shared.wire.rules import RefusalError, Rule

type Reader[T] = Callable[[str, Any], T]
"""Reads one site's answer, and raises ValueError if it is bad."""

NOT_CONNECTED = "it was not connected"
_SILENT = "it did not answer in time"
_MAX_STRIKES = 3


class SiteRequests:
    def __init__(self, grid: Grid, job: Job) -> None:
        self.grid = grid
        self.job = job
        self.agreement: Agreement | None = None
        self.attendance = Attendance.stored(job.journal) or Attendance(
            sites={name: SiteAttendance() for name in job.membership.sites}
        )
        self.why: dict[str, str] = {}
        """For each site, why its latest request brought no answer."""
        self._settings = job.settings.announced().model_dump_json()
        self._progress = Progress("Starting")
        self._states: dict[str, SiteState] = {}

    def exchange[T](self, requests: Mapping[str, Request], read: Reader[T]) -> dict[str, T]:
        """The good answers, in order of site name. `why` explains each that is missing."""
        messages = self.addressed(requests)
        asked = {message.metadata.dst_node_id: site for site, message in messages.items()}
        answers: dict[str, T] = {}
        deadline = self.job.membership.deadline
        replies = (
            self.grid.send_and_receive([*messages.values()], timeout=deadline) if asked else ()
        )
        for reply in replies:
            site = asked.get(node := reply.metadata.src_node_id)
            if site is not None and self.receive(reply, site, requests[site], read, answers):
                del asked[node]
        for site in asked.values():
            self.give_up(site)
        return dict(sorted(answers.items()))

    def addressed(self, requests: Mapping[str, Request]) -> dict[str, Message]:
        """The message for each of these sites that is connected."""
        nodes = self.connected()
        for name in requests:
            self.why[name] = _SILENT if name in nodes else NOT_CONNECTED
            if name not in nodes:
                self._states[name] = "away"
            elif self._states.get(name) != "awaiting approval":
                self._states[name] = "working"
        self.report()
        return {s: self._address(nodes[s], s, one) for s, one in requests.items() if s in nodes}

    def receive[T](
        self, reply: Message, site: str, request: Request, read: Reader[T], answers: dict[str, T]
    ) -> bool:
        """Add a good answer to `answers`. False if this is not the site's reply to the request."""
        try:
            if reply.has_error() or (answer := self._open(reply, site, request)) is None:
                return False
            answers[site] = read(site, answer)
            del self.why[site]
            self._states[site] = "done"
        except RefusalError as refusal:
            self._note_refusal(site, refusal.rule)
        except ValueError as error:
            self._strike(site, f"its reply was bad ({error})")
        self.report()
        return True

    def give_up(self, site: str) -> None:
        """No reply has come."""
        if site in self.connected():
            self._strike(site, _SILENT)
        else:
            self.why[site], self._states[site] = NOT_CONNECTED, "away"

    def able(self) -> set[str]:
        """The members that are connected."""
        return self.connected().keys() & self.attendance.members

    def connected(self) -> dict[str, int]:
        # The nodes of a stock Flower federation have no names.
        return {node.name or str(node.node_id): node.node_id for node in self.grid.get_nodes()}

    def dismiss(self, site: str, reason: str) -> None:
        self.attendance.sites[site].left = self.why[site] = reason
        self._states[site] = "left"

    def pause(self, seconds: float) -> None:
        """Sleep, while the watcher keeps its chance to cancel."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self.report()
            time.sleep(min(left, 0.5))

    def report(self, progress: Progress | None = None) -> None:
        self._progress = progress or self._progress
        self.job.watcher(dataclasses.replace(self._progress, sites=dict(self._states)))

    def _address(self, node: int, site: str, request: Request) -> Message:
        # Protobuf merges messages that are joined, so a large question is not copied again.
        header = Request(
            protocol=PROTOCOL,
            job=self.job.id,
            submitter=self.job.submitter,
            log=self.job.membership.log,
            settings=self._settings,
            agreement=self.agreement,
        )
        data = header.SerializeToString() + request.SerializeToString(deterministic=True)
        self._traffic(site, request).down += len(data)
        # A site may still finish a late answer; it is ignored when it comes.
        ttl = 2 * self.job.membership.deadline + 60
        return Message(wrap(data), node, MessageType.QUERY, group_id=self.job.id, ttl=ttl)

    def _open(self, message: Message, site: str, request: Request) -> Any | None:
        """The answer in a reply, or None if the reply is to an earlier request."""
        data = unwrap(message)
        reply = decode(Reply, data)
        if reply.protocol != PROTOCOL:
            raise ValueError(f"protocol version {reply.protocol}, not {PROTOCOL}")
        expected = (self.job.id, request.step, request.sum.attempt)
        # A site that cannot read a request cannot say which one it refuses.
        if reply.job and (reply.job, reply.step, reply.attempt) != expected:
            return None
        self._traffic(site, request).up += len(data)
        if reply.WhichOneof("content") == "refusal":
            raise RefusalError(Rule(reply.refusal) if reply.refusal in [*Rule] else Rule.PROTOCOL)
        return reply.answer

    def _note_refusal(self, site: str, rule: Rule) -> None:
        if rule.is_final:
            self.dismiss(site, rule.explanation)
        elif rule is Rule.AWAITING_APPROVAL:
            self.why[site] = rule.explanation
            self._states[site] = "awaiting approval"
        else:
            self._strike(site, rule.explanation)

    def _strike(self, site: str, reason: str) -> None:
        """A site that keeps failing leaves, or each round would wait for it."""
        self.why[site] = reason
        self._states[site] = "missed the step"
        attendance = self.attendance.sites[site]
        attendance.strikes += 1
        needed = len(self.attendance.members) <= self.job.min_sites
        if attendance.strikes >= _MAX_STRIKES and not (needed and reason == _SILENT):
            self.dismiss(site, reason)

    def _traffic(self, site: str, request: Request) -> Traffic:
        return self.attendance.sites[site].traffic.setdefault(request.step, Traffic())
