"""Going on with enough sites: below that, wait and try again, then fail clearly."""

import time
from collections.abc import Callable, Collection, Mapping

from fedpm_server.federation.attendance import too_few_sites
from fedpm_server.federation.site_requests import NOT_CONNECTED, Reader, SiteRequests
from fedpm_shared.wire.federation_pb2 import Request

_LONGEST_PAUSE = 5.0


class Patience:
    """The wait for missing sites. It starts when too few have first answered."""

    def __init__(self, requests: SiteRequests, sites: Collection[str], needed: int) -> None:
        self._requests = requests
        self._sites = sites
        self._needed = needed
        self._end: float | None = None
        self._pause = 0.05

    def wait(self, present: Collection[str]) -> None:
        """Pause before the next try, or raise JobError if there is to be none."""
        requests, attendance = self._requests, self._requests.attendance
        if self._end is None:
            self._end = time.monotonic() + requests.job.membership.wait
        hopeful = {*present, *(set(self._sites) & set(attendance.members))}
        if len(hopeful) < self._needed or time.monotonic() >= self._end:
            why = {name: site.left for name, site in attendance.sites.items() if site.left}
            missing = set(self._sites) - {*present, *why}
            why |= {name: requests.why.get(name, NOT_CONNECTED) for name in missing}
            raise too_few_sites(self._needed, len(present), why)
        requests.pause(self._pause)
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)


def gather[T](
    requests: SiteRequests,
    sites: Collection[str],
    request: Request,
    read: Reader[T],
    needed: int,
    will_do: Callable[[Collection[str]], bool] = lambda _: True,
) -> dict[str, T]:
    """Ask `sites`, and again those that did not answer, until `needed` have and they `will_do`."""
    patience = Patience(requests, sites, needed)
    answers: dict[str, T] = {}
    while True:
        members = requests.attendance.members
        pending = [site for site in sites if site in members and site not in answers]
        answers |= requests.exchange(dict.fromkeys(pending, request), read)
        if len(answers) >= needed and will_do(answers):
            return dict(sorted(answers.items()))
        patience.wait(answers)


def willing(min_sites: Mapping[str, int]) -> list[str]:
    """The most of these sites whose policies all accept a sum over just them."""
    sites = sorted(min_sites, key=min_sites.__getitem__)
    while sites and min_sites[sites[-1]] > len(sites):
        sites.pop()
    return sorted(sites)
