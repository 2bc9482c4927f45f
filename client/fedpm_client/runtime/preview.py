"""What a job would release, found by putting its questions to a copy of the site that keeps no
record and sends nothing."""

from dataclasses import dataclass, replace

from google.protobuf.any_pb2 import Any
from google.protobuf.message import Message as Proto

from fedpm_client.privacy.audit import AuditEntry
from fedpm_client.privacy.budget import Budget
from fedpm_client.runtime.site import Site, raise_fault
from fedpm_client.runtime.task import task_class
from fedpm_shared.settings.job import JobSettings
from fedpm_shared.store import Store
from fedpm_shared.wire.federation_pb2 import Agreement, Introduction, Join, Member, Reply, Request
from fedpm_shared.wire.packing import PROTOCOL, pack, unpack
from fedpm_shared.wire.rules import RefusalError, Rule

_JOB = "preview"


@dataclass(frozen=True)
class Preview:
    introduction: Introduction
    answers: list[Any]
    """What else it would let out, other than in sums."""
    held_back: dict[str, int]


def preview(site: Site, log: str, settings: JobSettings) -> Preview:
    """Raises RefusalError if the site would refuse the job. The other sites' names are not known
    yet, so the site's own stand in for the shared vocabulary."""
    if (held := site.logs(log)) is None:
        raise RefusalError(Rule.NO_LOG)
    policy = held.policy().model_copy(update={"approve_jobs": False, "max_samples": 1})
    if (cost := settings.privacy_cost()) is not None:
        Budget(site.store, log).check(_JOB, cost, policy)
    entries: list[AuditEntry] = []
    copy = replace(
        site,
        logs=lambda _: replace(held, policy=lambda: policy),
        store=Store(),
        record=entries.append,
        on_fault=raise_fault,
        snapshots=None,
    )
    request = Request(protocol=PROTOCOL, job=_JOB, step=_JOB, settings=settings.model_dump_json())

    def ask(question: Proto) -> Any:
        request.question.CopyFrom(pack(question))
        reply = Reply.FromString(copy.respond(request.SerializeToString()))
        if reply.refusal:
            raise RefusalError(Rule(reply.refusal))
        return reply.answer

    introduction = unpack(Introduction, ask(Join()))
    member = Member(name=site.name, identity=introduction.identity)
    request.agreement.CopyFrom(Agreement(vocabulary=introduction.activities, members=[member]))
    answers = [ask(question) for question in task_class(settings).previewed]
    return Preview(introduction, answers, entries[-1].held_back)
