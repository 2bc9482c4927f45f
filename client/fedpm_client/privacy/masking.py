"""A site's side of one masked sum (Bonawitz et al., 2017).

Its secrets are on disk between phases, so it can restart at any point. What it must do at most
once, it writes down before it answers.
"""

import hashlib
import json
import os
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from fedpm_shared.masking import shamir
from fedpm_shared.masking.identity import Identity, sign_advert, verify_advert
from fedpm_shared.masking.masks import add_pairwise_masks, agree, keystream, public_key
from fedpm_shared.masking.neighbours import Neighbours
from fedpm_shared.masking.ring import RingVector
from fedpm_shared.store import Store
from fedpm_shared.wire.federation_pb2 import (
    Advert,
    Adverts,
    Dealt,
    OpenShares,
    Request,
    SealedShares,
)
from fedpm_shared.wire.rules import RefusalError, Rule


@dataclass(frozen=True)
class _Secrets:
    seal_key: bytes
    mask_key: bytes
    seed: bytes


class MaskedSum:
    """The four phases of the sum that `request` belongs to."""

    def __init__(
        self, request: Request, site: str, identity: Identity, job_store: Store, min_sites: int
    ) -> None:
        self._request = request
        self._site = site
        self._identity = identity
        self._min_sites = min_sites
        self._attempts = job_store.within("attempts")
        self._state = self._attempts.within(f"{request.step}/{request.sum.attempt.hex()}")
        self._opened = job_store.within(f"opened/{request.step}")

    def advertise(self) -> Advert:
        """Make fresh keys. The secrets of any earlier attempt are destroyed."""
        if self._opened.get("shares") is not None:
            raise RefusalError(Rule.ONCE)
        self._require_enough(self._request.sum.advertise.sites)
        if self._state.get("secrets") is None:
            self._attempts.clear()
            self._state.put("secrets", os.urandom(3 * shamir.SECRET_BYTES))
        secrets = self._secrets()
        advert = Advert(
            seal_key=public_key(secrets.seal_key), mask_key=public_key(secrets.mask_key)
        )
        sign_advert(self._identity, self._request, self._site, advert)
        return advert

    def share(self) -> SealedShares:
        """Give each neighbour a share of our secrets, which only that site can read."""
        secrets, adverts = self._secrets(), self._request.sum.share
        self._require_enough(adverts.of)
        if not self._state.pin("adverts", adverts.SerializeToString(deterministic=True)):
            raise RefusalError(Rule.ONCE)
        if (stored := self._state.get("dealt")) is not None:
            return Dealt.FromString(stored).sealed

        holders = Neighbours(adverts).around(self._site)
        members = self._request.agreement.members
        identities = {member.name: member.identity for member in members}
        if not identities.keys() >= set(adverts.of):
            raise RefusalError(Rule.PROTOCOL)
        for site in holders:
            verify_advert(identities[site], self._request, site, adverts.of[site])
        dealt = Dealt(
            sites=len(adverts.of),
            seal_keys=agree(
                secrets.seal_key, {s: adverts.of[s].seal_key for s in holders}, b"seal"
            ),
            mask_keys={site: adverts.of[site].mask_key for site in holders},
        )
        seeds, keys = (
            shamir.split(part, len(holders)) for part in (secrets.seed, secrets.mask_key)
        )
        for site, seed, key in zip(holders, seeds, keys, strict=True):
            nonce, cipher = os.urandom(shamir.NONCE_BYTES), AESGCM(dealt.seal_keys[site])
            dealt.sealed.of[site] = nonce + cipher.encrypt(
                nonce, seed + key, _route(self._site, site)
            )
        self._state.put("dealt", dealt.SerializeToString())
        return dealt.sealed

    def cohort(self) -> int:
        """How many sites the sum can still have. Raises RefusalError if `mask` would, so call it
        before the work of an answer."""
        dealt, dealers = self._dealt, set(self._request.sum.mask.of)
        if not dealers <= set(dealt.seal_keys):
            raise RefusalError(Rule.PROTOCOL)
        self._require_majority(dealers)
        if (cohort := dealt.sites - len(dealt.seal_keys) + len(dealers)) < self._min_sites:
            raise RefusalError(Rule.MIN_SITES)
        if (stored := self._state.get("masked")) and not stored.startswith(self._asked):
            raise RefusalError(Rule.ONCE)
        return cohort

    def mask(self, vector: RingVector) -> None:
        """Hide `vector` under our own mask and one for each neighbour."""
        self.cohort()
        # Two vectors under one mask would give away their difference, so the first is sent again.
        if (stored := self._state.get("masked")) is not None:
            vector.subtract([bytes(vector)])
            vector.add([stored[-vector.nbytes :]])
            return
        secrets, shares = self._secrets(), self._unseal(self._request.sum.mask)
        peers = {site: self._dealt.mask_keys[site] for site in shares if site != self._site}
        vector.add([keystream(secrets.seed, vector.nbytes)])
        add_pairwise_masks(vector, self._site, secrets.mask_key, peers)
        with self._state.together():
            self._state.put("received", OpenShares(of=shares).SerializeToString())
            self._state.put("masked", self._asked + bytes(vector))

    def unmask(self) -> OpenShares:
        """Help to unmask the sum of the survivors. A step gets this help once, ever."""
        survivors = set(self._request.sum.unmask.sites)
        asked = json.dumps([self._request.sum.attempt.hex(), sorted(survivors)])
        digest = hashlib.sha256(asked.encode()).hexdigest().encode()
        if (stored := self._opened.get("shares")) is None:
            shares = OpenShares.FromString(self._recall("received")).of
            advertised = set(Adverts.FromString(self._recall("adverts")).of)
            if not survivors <= (advertised - set(self._dealt.seal_keys)) | set(shares):
                raise RefusalError(Rule.PROTOCOL)
            self._require_enough(survivors)
            self._require_majority(survivors.intersection(shares))
            cut = shamir.SHARE_BYTES
            opened = {
                site: both[:cut] if site in survivors else both[cut:]
                for site, both in shares.items()
            }
            stored = digest + b"\n" + OpenShares(of=opened).SerializeToString()
            self._opened.put("shares", stored)
            self._attempts.clear()
        answered, _, answer = stored.partition(b"\n")
        if answered != digest:
            raise RefusalError(Rule.ONCE)
        return OpenShares.FromString(answer)

    @cached_property
    def _asked(self) -> bytes:
        return hashlib.sha256(self._request.SerializeToString(deterministic=True)).digest()

    def _require_enough(self, sites: Collection[str]) -> None:
        if self._site not in sites:
            raise RefusalError(Rule.PROTOCOL)
        if len(set(sites)) < self._min_sites:
            raise RefusalError(Rule.MIN_SITES)

    def _require_majority(self, neighbours: Collection[str]) -> None:
        if self._site not in neighbours:
            raise RefusalError(Rule.PROTOCOL)
        if len(neighbours) < shamir.majority(len(self._dealt.seal_keys)):
            raise RefusalError(Rule.MIN_SITES)

    def _unseal(self, received: SealedShares) -> dict[str, bytes]:
        shares, cut = {}, shamir.NONCE_BYTES
        for site, sealed in received.of.items():
            try:
                cipher = AESGCM(self._dealt.seal_keys[site])
                shares[site] = cipher.decrypt(sealed[:cut], sealed[cut:], _route(site, self._site))
            except InvalidTag:
                raise ValueError(f"The shares from {site} were altered.") from None
        return shares

    def _secrets(self) -> _Secrets:
        data, size = self._recall("secrets"), shamir.SECRET_BYTES
        return _Secrets(data[:size], data[size : 2 * size], data[2 * size :])

    @cached_property
    def _dealt(self) -> Dealt:
        return Dealt.FromString(self._recall("dealt"))

    def _recall(self, key: str) -> bytes:
        if (stored := self._state.get(key)) is None:
            raise RefusalError(Rule.ONCE)
        return stored


def _route(sender: str, recipient: str) -> bytes:
    return json.dumps([sender, recipient]).encode()
