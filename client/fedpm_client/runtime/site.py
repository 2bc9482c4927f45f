"""A site: it takes a request's bytes, and gives the bytes of its reply."""

import hashlib
import json
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NoReturn

from fedpm_client.privacy import gate
from fedpm_client.privacy.approval import Approvals
from fedpm_client.privacy.audit import Recorder
from fedpm_client.privacy.budget import Budget
from fedpm_client.privacy.masking import MaskedSum
from fedpm_client.privacy.outgoing import Disclosure, Summand
from fedpm_client.privacy.policy import Policy
from fedpm_client.privacy.sampling import Sampler, drawn_samples
from fedpm_client.runtime.introduction import introduce
from fedpm_client.runtime.job_cases import basis_of_samples, job_log, read_where_present
from fedpm_client.runtime.snapshots import Snapshots
from fedpm_client.runtime.source import HeldLog
from fedpm_client.runtime.task import SiteJob, Task, Turn, start_task, task_class
from fedpm_shared.deployment.invite import PERSON_NAME
from fedpm_shared.errors import InputError, StorageError
from fedpm_shared.kinds import settings_from_json
from fedpm_shared.masking.identity import Identity, public_identity
from fedpm_shared.results.outcome import Outcome
from fedpm_shared.results.record import JobRecord
from fedpm_shared.settings.job import DEFAULT_LOG, LOG_NAME, JobSettings
from fedpm_shared.settings.reading import ReadingPlan
from fedpm_shared.stopping import StoppedError
from fedpm_shared.store import Store
from fedpm_shared.wire.federation_pb2 import Introduction, Join, Request
from fedpm_shared.wire.packing import PROTOCOL, decode
from fedpm_shared.wire.rules import RefusalError, Rule

logger = logging.getLogger("fedpm")

# Both become keys in the store and lines in the audit log.
_JOB = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_STEP = re.compile(r"[a-z0-9][a-z0-9/_-]{0,63}")


def log_fault(error: Exception) -> None:
    """Tell the site's own administrator what the coordinator must not learn."""
    logger.error("%s", error, exc_info=None if isinstance(error, InputError) else error)


def raise_fault(error: Exception) -> NoReturn:
    """For a site whose log belongs to the caller."""
    raise error


@dataclass
class Site:
    name: str
    logs: Callable[[str], HeldLog | None]
    """By name."""
    identity: Identity
    secret: bytes
    """Decides which cases each sample leaves out."""
    store: Store
    record: Recorder
    on_fault: Callable[[Exception], None] = log_fault
    start_task: Callable[[SiteJob[JobSettings]], Task] = start_task
    snapshots: Snapshots | None = None
    """For logs that can change."""
    _running: tuple[str, SiteJob[JobSettings], Task] | None = field(default=None, init=False)

    def respond(self, data: bytes) -> bytes:
        """Raises only if the reply cannot be recorded, or is no longer wanted. Nothing may be
        sent then."""
        request = Request()
        try:
            request = _read_request(data)
            cleared = self._answer(request)
        except RefusalError as refusal:
            cleared = gate.clear_refusal(refusal.rule)
        except StorageError, StoppedError:
            raise
        except Exception as error:
            self.on_fault(error)
            cleared = gate.clear_refusal(Rule.LOG if isinstance(error, InputError) else Rule.FAULT)
        return gate.send(cleared, request, self.record)

    def was_asked(self, job: str) -> bool:
        return bool(_JOB.fullmatch(job)) and self._job_store(job).get("settings") is not None

    def add_own_part(self, job: str, outcome: Outcome[JobRecord]) -> Outcome[JobRecord]:
        store = self._job_store(job)
        outcome = task_class(outcome.result.settings).add_own_part(outcome, self.name, store)
        if (plan := store.get("plan")) is None:
            return outcome
        own = {self.name: ReadingPlan.model_validate_json(plan)}
        return replace(outcome, plans={**outcome.plans, **own})

    def finish(self, job: str) -> None:
        """Forget the working state of a job that has ended. What was released stays on record."""
        if self._running is not None and self._running[0] == job:
            self._running = None
        Approvals(self.store).withdraw(job)
        if self.snapshots:
            self.snapshots.drop(job)
        for passing in ("attempts", "scratch"):
            self._job_store(job).within(passing).clear()

    def _answer(self, request: Request) -> gate.Cleared:
        try:
            policy = self._held(request).policy()
        except InputError as error:
            self.on_fault(error)
            raise RefusalError(Rule.POLICY) from None
        settings = self._admit(request, policy)
        min_cases = policy.min_cases_for(settings)
        if request.question.Is(Join.DESCRIPTOR):
            return gate.clear_disclosure(self._introduce(request, settings, policy), min_cases)

        self._accept_agreement(request, policy)
        phase = request.sum.WhichOneof("phase")
        if phase is None:
            disclosure = self._ask_task(request, settings, policy, cohort=1)
            if not isinstance(disclosure, Disclosure):
                raise RefusalError(Rule.SECURE_AGGREGATION)
            return gate.clear_disclosure(disclosure, min_cases)

        min_sites = policy.min_sites_for(settings)
        masks = None
        if phase == "plain":
            cohort = len(set(request.sum.plain.sites))
            if settings.secure_aggregation:
                raise RefusalError(Rule.SECURE_AGGREGATION)
            if cohort < min_sites:
                raise RefusalError(Rule.MIN_SITES)
        else:
            store = self._job_store(request.job)
            masks = MaskedSum(request, self.name, self.identity, store, min_sites)
            if phase != "mask":
                keys = {"advertise": masks.advertise, "share": masks.share, "unmask": masks.unmask}
                return gate.clear_disclosure(Disclosure(keys[phase](), support=None), min_cases)
            cohort = masks.cohort()
        summand = self._ask_task(request, settings, policy, cohort)
        if not isinstance(summand, Summand):
            raise RefusalError(Rule.PROTOCOL)
        cleared = gate.clear_summand(summand, min_cases, request, cohort, masks)
        return replace(cleared, cost=settings.privacy_cost())

    def _admit(self, request: Request, policy: Policy) -> JobSettings:
        """Check the job against the policy, and that nothing has changed since it began."""
        try:
            settings = settings_from_json(request.settings)
        except ValueError:
            raise RefusalError(Rule.PROTOCOL) from None
        policy.admit(settings)
        store = self._job_store(request.job)
        asked = {"log": request.log, "settings": request.settings}
        if not all(store.pin(key, text.encode()) for key, text in asked.items()):
            raise RefusalError(Rule.PROTOCOL)
        rules = [policy.min_cases_for(settings), policy.never_name, policy.leave_out_share]
        rules += [list(filter(policy.shares, settings.optional_attributes()))]
        basis = json.dumps(rules).encode()
        if request.question.Is(Join.DESCRIPTOR) and store.get("basis") not in (None, basis):
            self._begin_anew(request.job)
        # Only a job's start counts, so that its own samples do not hold it up halfway.
        is_new = store.get("basis") is None
        if policy.approve_jobs or (is_new and self._is_past_limit(request, settings, policy)):
            Approvals(self.store).require(request)
        if not store.pin("basis", basis):
            raise RefusalError(Rule.CHANGED)
        if (cost := settings.privacy_cost()) is not None:
            Budget(self.store, request.log).check(request.job, cost, policy)
        return settings

    def _begin_anew(self, job: str) -> None:
        """A job can wait for days before it starts, and the policy need not wait with it."""
        store = self._job_store(job)
        if store.get("agreement") is None:
            self._running = None
            store.within("once").clear()
            store.delete("basis")

    def _is_past_limit(self, request: Request, settings: JobSettings, policy: Policy) -> bool:
        drawn = len(drawn_samples(self.store, request.log))
        return policy.leave_out_share_for(settings) > 0 and drawn >= policy.max_samples

    def _accept_agreement(self, request: Request, policy: Policy) -> None:
        agreement = request.agreement
        peers = {member.name: member.identity for member in agreement.members}
        if peers.pop(self.name, None) != public_identity(self.identity.public_key()):
            raise RefusalError(Rule.PROTOCOL)
        if len(agreement.vocabulary) > policy.max_vocabulary:
            raise RefusalError(Rule.LIMITS)
        policy.admit_peers(peers.values())
        digest = hashlib.sha256(agreement.SerializeToString(deterministic=True)).digest()
        if not self._job_store(request.job).pin("agreement", digest):
            raise RefusalError(Rule.PROTOCOL)

    def _introduce(self, request: Request, settings: JobSettings, policy: Policy) -> Disclosure:
        job, task = self._start(request, settings, policy)
        terms = Introduction(
            leave_out_share=policy.leave_out_share_for(settings),
            identity=public_identity(self.identity.public_key()),
            min_cases=job.min_cases,
            min_sites=policy.min_sites_for(settings),
        )
        if settings.privacy_cost() is not None:
            return Disclosure(terms, support=None)
        return job.once(Introduction, lambda: introduce(job, task.named_cases(), terms))

    def _ask_task(
        self, request: Request, settings: JobSettings, policy: Policy, cohort: int
    ) -> Disclosure | Summand:
        _, task = self._start(request, settings, policy)
        if (cost := settings.privacy_cost()) is not None:
            Budget(self.store, request.log).charge(request.job, cost, policy)
        vocabulary, members = tuple(request.agreement.vocabulary), len(request.agreement.members)
        allows_spread = policy.allows_spread(settings, cohort)
        return task.answer(Turn(request.question, vocabulary, members, cohort, allows_spread))

    def _start(
        self, request: Request, settings: JobSettings, policy: Policy
    ) -> tuple[SiteJob[JobSettings], Task]:
        if self._running is None or self._running[0] != request.job:
            self._running = None  # Frees the last job's memory before this one takes its own.
            store = self._job_store(request.job)
            wanted = settings.attributes(), settings.optional_attributes()
            read = partial(read_where_present, self._held(request).source.load, *wanted)
            raw = self.snapshots.of(request.job, store, read) if self.snapshots else read()
            store.pin("plan", raw.plan.model_dump_json(exclude_unset=True).encode())
            sampler = Sampler(
                self.secret,
                policy.leave_out_share_for(settings),
                basis_of_samples(raw, settings, policy),
                drawn_samples(self.store, request.log),
            )
            log, min_cases = job_log(raw, settings, policy), policy.min_cases_for(settings)
            job = SiteJob(self.name, settings, min_cases, log, sampler, policy, store)
            self._running = request.job, job, self.start_task(job)
        return self._running[1:]

    def _held(self, request: Request) -> HeldLog:
        if (held := self.logs(request.log)) is None:
            raise RefusalError(Rule.NO_LOG)
        return held

    def _job_store(self, job: str) -> Store:
        return self.store.within(f"jobs/{job}")


def _read_request(data: bytes) -> Request:
    try:
        request = decode(Request, data)
    except ValueError:
        raise RefusalError(Rule.PROTOCOL) from None
    request.log = request.log or DEFAULT_LOG
    names = (_JOB, request.job), (_STEP, request.step), (LOG_NAME, request.log)
    named = all(re.fullmatch(pattern, name) for pattern, name in names)
    is_signed = not request.submitter or re.fullmatch(PERSON_NAME, request.submitter)
    if request.protocol != PROTOCOL or not named or not is_signed:
        raise RefusalError(Rule.PROTOCOL)
    return request
