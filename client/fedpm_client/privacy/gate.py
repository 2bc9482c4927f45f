"""The one way out of a site: a reply is cleared against the policy, recorded, and then sent."""

import hashlib
from dataclasses import dataclass, field
from datetime import UTC, datetime

from fedpm_client.privacy.audit import AuditEntry, Recorder
from fedpm_client.privacy.masking import MaskedSum
from fedpm_client.privacy.outgoing import Disclosure, Summand
from fedpm_client.privacy.sampling import Support
from fedpm_shared.masking.ring import RingVector, allowance
from fedpm_shared.settings.job import DEFAULT_LOG
from fedpm_shared.wire.federation_pb2 import Reply, Request, Vector
from fedpm_shared.wire.packing import PROTOCOL, pack
from fedpm_shared.wire.rules import RefusalError, Rule


@dataclass(frozen=True)
class Cleared:
    """A reply that the policy allows, and what the audit log says of it."""

    reply: Reply
    kind: str
    support: Support | None = None
    held_back: dict[str, int] = field(default_factory=dict)
    cost: tuple[float, float] | None = None


def clear_disclosure(disclosure: Disclosure, min_cases: int) -> Cleared:
    _require_support(disclosure.support, min_cases)
    message = disclosure.message
    return Cleared(
        Reply(answer=pack(message)),
        message.DESCRIPTOR.name,
        disclosure.support,
        disclosure.held_back,
    )


def clear_summand(
    summand: Summand, min_cases: int, request: Request, cohort: int, masks: MaskedSum | None
) -> Cleared:
    """The coordinator cannot check what is masked, so its shape and range are checked here."""
    _require_support(summand.support, min_cases)
    if summand.totals.layout() != list(request.sum.layout):
        raise ValueError(f"The {summand.kind} does not have the layout that was asked for.")
    if summand.cell_cases is not None:
        behind = summand.cell_cases.arrays()
        for name, values in summand.totals.arrays().items():
            if ((values != 0) & (behind[name] < min_cases)).any():
                raise RefusalError(Rule.MIN_CASES)
    vector = RingVector(request.sum.layout)
    for slot, values in zip(vector.parts, summand.totals.parts().values(), strict=True):
        largest = max(int(values.max(initial=0)), -int(values.min(initial=0)))
        if largest > allowance(8 * slot.itemsize, summand.share or 1 / cohort):
            raise ValueError(f"The {summand.kind} could overflow the sum.")
        slot[:] = values
    vector.seal()
    if masks is not None:
        masks.mask(vector)
    return Cleared(
        Reply(answer=pack(Vector(data=bytes(vector)))),
        f"{summand.kind} ({'not masked' if masks is None else 'masked'})",
        summand.support,
    )


def clear_refusal(rule: Rule) -> Cleared:
    return Cleared(Reply(refusal=rule), f"Refusal ({rule})")


def send(cleared: Cleared, request: Request, record: Recorder) -> bytes:
    """The bytes that leave. If `record` raises, there are none."""
    reply = cleared.reply
    reply.protocol, reply.job, reply.step = PROTOCOL, request.job, request.step
    reply.attempt = request.sum.attempt
    data = reply.SerializeToString(deterministic=True)
    support = cleared.support
    record(
        AuditEntry(
            time=datetime.now(UTC),
            job=request.job,
            submitter=request.submitter,
            log=request.log or DEFAULT_LOG,
            step=request.step,
            kind=cleared.kind,
            size=len(data),
            sha256=hashlib.sha256(data).hexdigest(),
            fewest_cases=support.cases if support else None,
            sample=support.sample if support else "",
            cost=cleared.cost,
            held_back=cleared.held_back,
        )
    )
    return data


def _require_support(support: Support | None, min_cases: int) -> None:
    if support is not None and support.cases < min_cases:
        raise RefusalError(Rule.MIN_CASES)
