"""Work that is left with the sites, while the job goes on with those that are done."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from fedpm_server.federation.quorum import Patience, willing
from fedpm_server.federation.site_requests import SiteRequests
from fedpm_shared.wire.federation_pb2 import Request

_GRACE = 0.5
"""Once enough are done, the others get this share of the time so far. Sites of about one speed
then stay together."""
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.002, 0.5


@dataclass(frozen=True)
class _Errand:
    message: str
    request: Request
    due: float


class Errands:
    """Nothing here is journaled. A site that is asked again says at once that it is done."""

    def __init__(self, requests: SiteRequests, min_sites: Mapping[str, int]) -> None:
        self._requests, self._min_sites = requests, min_sites
        self._out: dict[str, _Errand] = {}
        self._done: dict[str, object] = {}

    def first_done(self, request: Request, sites: Collection[str], enough: int) -> list[str]:
        """Ask those of `sites` that are free. Gives the sites that are done, once they are `enough`
        or no more can be, and accept a sum over one another."""
        requests, needed = self._requests, self._requests.job.min_sites
        started, closing = time.monotonic(), float("inf")
        patience = Patience(requests, requests.attendance.members, needed)
        self._send(request, sites)
        while True:
            self._collect()
            now = time.monotonic()
            done = willing({s: self._min_sites[s] for s in requests.able() & self._done.keys()})
            if len(done) >= max(needed, enough):
                closing = min(closing, now + _GRACE * (now - started))
            if len(done) >= needed and (now >= closing or not self._out):
                self._done = {site: None for site in self._done if site not in done}
                return done
            if self._out:
                requests.pause(min(max((now - started) / 50, _SHORTEST_PAUSE), _LONGEST_PAUSE))
            else:
                patience.wait(done)
                self._send(request, requests.attendance.members)

    def _send(self, request: Request, sites: Collection[str]) -> None:
        free = [site for site in sites if site not in self._out and site not in self._done]
        due = time.monotonic() + self._requests.job.membership.deadline
        for site, message in self._requests.addressed(dict.fromkeys(free, request)).items():
            for sent in filter(None, self._requests.grid.push_messages([message])):
                self._out[site] = _Errand(sent, request, due)

    def _collect(self) -> None:
        requests = self._requests
        for site, errand in list(self._out.items()):
            replies = list(requests.grid.pull_messages([errand.message]))
            if replies or time.monotonic() > errand.due:
                del self._out[site]
                heard = (
                    requests.receive(reply, site, errand.request, lambda *_: None, self._done)
                    for reply in replies
                )
                if not any(heard):
                    requests.give_up(site)
