"""The first step of a job: wait for the sites, and hear which activities each may name."""

import time

from google.protobuf.any_pb2 import Any

from fedpm_server.federation.attendance import too_few_sites
from fedpm_server.federation.quorum import willing
from fedpm_server.federation.site_requests import SiteRequests
from fedpm_server.job import Job
from fedpm_shared.progress import Progress
from fedpm_shared.wire.federation_pb2 import Introduction, Join, Request
from fedpm_shared.wire.packing import pack, unpack
from fedpm_shared.wire.rules import Rule

JOIN_STEP = "join"
APPROVAL_SINCE = "approval_since"
MAX_NAMES = 100_000

# Each try is a line in a waiting site's audit log, so tries thin out.
_LONGEST_PAUSE = 60.0


def gather_introductions(requests: SiteRequests) -> dict[str, Introduction]:
    """Every site that has not joined when this returns is out of the job."""
    membership, attendance = requests.job.membership, requests.attendance
    requests.report(Progress("Waiting for sites"))
    request = Request(step=JOIN_STEP, question=pack(Join()))
    joined: dict[str, Introduction] = {}
    started = time.monotonic()
    while True:
        pending = [site for site in attendance.members if site not in joined]
        joined |= requests.exchange(dict.fromkeys(pending, request), _read_introduction)
        pending = [site for site in attendance.members if site not in joined]
        approving = [s for s in pending if requests.why[s] == Rule.AWAITING_APPROVAL.explanation]
        waited = time.monotonic() - started
        left = membership.wait - waited if len(pending) > len(approving) else 0
        if len(attendance.members) < requests.job.min_sites:
            break
        if approving and (until := _end_of_approval(requests.job)) > time.time():
            requests.job.awaiting_approval(approving, until)
            left = until - time.time()
        if left <= 0:
            break
        requests.pause(min(max(waited / 10, 0.1), _LONGEST_PAUSE if approving else 1, left))

    for site in pending:
        requests.dismiss(site, requests.why[site])
    # Membership only shrinks, so a site that needs more must not release anything.
    for site in joined.keys() - willing({name: one.min_sites for name, one in joined.items()}):
        requests.dismiss(site, Rule.MIN_SITES.explanation)
        del joined[site]
    if len(joined) < requests.job.min_sites:
        why = {name: site.left for name, site in attendance.sites.items() if site.left}
        raise too_few_sites(requests.job.min_sites, len(joined), why)
    attendance.close_step(JOIN_STEP, joined, joined, {})
    return dict(sorted(joined.items()))


def _end_of_approval(job: Job) -> float:
    """It is journaled, since the wait outlasts restarts and other jobs."""
    job.journal.pin(APPROVAL_SINCE, repr(now := time.time()).encode())
    return float(job.journal.get(APPROVAL_SINCE) or now) + job.membership.approval_wait


def _read_introduction(_: str, answer: Any) -> Introduction:
    introduction = unpack(Introduction, answer)
    names, profile = introduction.activities, introduction.profile
    if len(names) > MAX_NAMES or len(set(names)) < len(names) or "" in names:
        raise ValueError("too many, empty or repeated activity names")
    if introduction.HasField("profile") and not 0 < profile.cases < 2**40:
        raise ValueError("an impossible number of cases")
    if not 0 <= introduction.leave_out_share <= 0.5:
        raise ValueError("an impossible share of cases left out")
    if max(profile.tie_percent, profile.unnamed_percent) > 100 or len(introduction.identity) > 256:
        raise ValueError("an impossible profile")
    return introduction
