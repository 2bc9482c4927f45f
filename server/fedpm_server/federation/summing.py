"""The coordinator's side of a sum over sites, masked as in Bonawitz et al. (2017).

Keys are advertised, shares of them dealt, masked vectors collected and the masks removed. An
attempt that loses too many sites before the last phase is dropped, and nothing of it can ever
be read. Once unmasking begins, that attempt is the only one: it is journaled first, and a
restart takes it up again.
"""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from google.protobuf.any_pb2 import Any

from fedpm_server.federation.quorum import Patience, gather, willing
from fedpm_server.federation.site_requests import Reader, SiteRequests
from fedpm_shared.masking import shamir
from fedpm_shared.masking.identity import verify_advert
from fedpm_shared.masking.masks import add_pairwise_masks, keystream
from fedpm_shared.masking.neighbours import Neighbours
from fedpm_shared.masking.ring import RingVector
from fedpm_shared.masking.shamir import SEALED_BYTES, SHARE_BYTES
from fedpm_shared.store import Store
from fedpm_shared.wire.federation_pb2 import (
    Advert,
    Adverts,
    Cohort,
    Collected,
    OpenShares,
    Part,
    Request,
    SealedShares,
    Sum,
    Vector,
)
from fedpm_shared.wire.packing import unpack
from fedpm_shared.wire.rules import Rule

_Attempted = tuple[Collection[str], Collected | None]
"""The sites that lasted, and their sum if they are enough."""


class SampleLostError(Exception):
    """Too few of the sampled sites are left, but others could take their place. Nothing was
    unmasked, so the step may be asked again."""


@dataclass(frozen=True)
class Summation:
    requests: SiteRequests
    step: str
    question: Any
    layout: Sequence[Part]
    sites: Collection[str]
    needed: int
    min_sites: Mapping[str, int]
    """For each site, the smallest sum that its policy lets it be part of."""

    def run(self, journal: Store) -> Collected:
        """The sum of the sites' answers, with no mask left on it unless a reply was corrupt."""
        if not self.requests.job.settings.secure_aggregation:
            return self._persist(self._attempt_plainly)
        if (stored := journal.get("masked")) is None:
            masked = self._persist(self._attempt_masked)
            journal.put("masked", masked.SerializeToString())
        else:
            masked = Collected.FromString(stored)
        return self._unmask(masked)

    def _persist(self, attempt: Callable[[], _Attempted]) -> Collected:
        """Attempt the sum until enough sites last through it."""
        patience = Patience(self.requests, self.sites, self.needed)
        while True:
            present, collected = attempt()
            if collected is not None:
                return collected
            everyone = self._willing(self.requests.able())
            if len(everyone) >= self.needed > len(self._cohort()):
                raise SampleLostError
            patience.wait(present)

    def _attempt_plainly(self) -> _Attempted:
        if len(cohort := self._cohort()) < self.needed:
            return cohort, None
        request = self._request(Sum(plain=Cohort(sites=cohort)), asking=True)
        vectors = self._exchange(dict.fromkeys(cohort, request), self._read_vector)
        if len(vectors) < self.needed:
            return vectors, None
        return vectors, Collected(total=self._add(vectors), survivors=vectors)

    def _attempt_masked(self) -> _Attempted:
        attempt, exchange = os.urandom(16), self._exchange
        if len(cohort := self._cohort()) < self.needed:
            return cohort, None
        request = self._request(Sum(attempt=attempt, advertise=Cohort(sites=cohort)))
        adverts = exchange(
            dict.fromkeys(cohort, request),
            lambda site, answer: self._read_advert(site, answer, attempt),
        )
        if len(adverts) < self.needed:
            return adverts, None

        neighbours = Neighbours(Adverts(of=adverts))
        request = self._request(Sum(attempt=attempt, share=Adverts(of=adverts)))
        dealt = exchange(
            dict.fromkeys(adverts, request),
            lambda site, answer: _for_each(
                neighbours.around(site), unpack(SealedShares, answer).of, SEALED_BYTES
            ),
        )
        if len(dealt) < self.needed or not neighbours.can_open(dealt, dealt):
            return dealt, None

        asked = {}
        for site in dealt:
            senders = dealt.keys() & neighbours.around(site)
            shares = SealedShares(of={sender: dealt[sender][site] for sender in senders})
            asked[site] = self._request(Sum(attempt=attempt, mask=shares), asking=True)
        vectors = exchange(asked, self._read_vector)
        if len(vectors) < self.needed or not neighbours.can_open(dealt, vectors):
            return vectors, None
        return vectors, Collected(
            attempt=attempt,
            adverts=Adverts(of=adverts),
            dealers=dealt,
            survivors=vectors,
            total=self._add(vectors),
        )

    def _cohort(self) -> list[str]:
        """The sites that were asked, are there, and accept a sum over one another."""
        return self._willing(self.requests.able().intersection(self.sites))

    def _exchange[T](self, asked: Mapping[str, Request], read: Reader[T]) -> dict[str, T]:
        answers = self.requests.exchange(asked, read)
        return {site: answers[site] for site in self._willing(answers)}

    def _willing(self, sites: Collection[str]) -> list[str]:
        accepting = willing({site: self.min_sites[site] for site in sites})
        self.requests.why |= dict.fromkeys(set(sites) - set(accepting), Rule.MIN_SITES.explanation)
        return accepting

    def _unmask(self, masked: Collected) -> Collected:
        neighbours, survivors = Neighbours(masked.adverts), list(masked.survivors)
        dealers = set(masked.dealers)
        opened = gather(
            self.requests,
            survivors,
            self._request(Sum(attempt=masked.attempt, unmask=Cohort(sites=survivors))),
            lambda site, answer: _for_each(
                dealers.intersection(neighbours.around(site)),
                unpack(OpenShares, answer).of,
                SHARE_BYTES,
            ),
            shamir.majority(len(neighbours.around(survivors[0]))),
            lambda helpers: neighbours.can_open(dealers, helpers),
        )
        total = RingVector(self.layout, masked.total)
        for dealer in dealers:
            holders = neighbours.around(dealer)
            shares = ((n, opened[site][dealer]) for n, site in enumerate(holders) if site in opened)
            secret = shamir.combine(dict(islice(shares, shamir.majority(len(holders)))))
            if dealer in survivors:
                total.subtract([keystream(secret, total.nbytes)])
            else:
                # Add the masks that the lost site would have, to cancel its neighbours'.
                peers = {s: masked.adverts.of[s].mask_key for s in holders if s in survivors}
                add_pairwise_masks(total, dealer, secret, peers)
        return Collected(total=bytes(total), survivors=survivors)

    def _request(self, phase: Sum, *, asking: bool = False) -> Request:
        if not asking:
            return Request(step=self.step, sum=phase)
        phase.layout.extend(self.layout)
        return Request(step=self.step, sum=phase, question=self.question)

    def _read_advert(self, site: str, answer: Any, attempt: bytes) -> Advert:
        advert = unpack(Advert, answer)
        members = self.requests.agreement.members if self.requests.agreement else ()
        identity = next(member.identity for member in members if member.name == site)
        signed = Request(job=self.requests.job.id, step=self.step, sum=Sum(attempt=attempt))
        verify_advert(identity, signed, site, advert)
        return advert

    def _read_vector(self, _: str, answer: Any) -> bytes:
        return bytes(RingVector(self.layout, unpack(Vector, answer).data))

    def _add(self, vectors: Mapping[str, bytes]) -> bytes:
        total = RingVector(self.layout)
        total.add(vectors.values())
        return bytes(total)


def _for_each(sites: Collection[str], shares: Mapping[str, bytes], size: int) -> dict[str, bytes]:
    if set(shares) != set(sites) or any(len(share) != size for share in shares.values()):
        raise ValueError("not one share for each site")
    return dict(shares)
