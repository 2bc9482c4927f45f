"""A site's side of one masked sum (Bonawitz et al., 2017).

Its secrets are on disk between phases, so it can restart at any point. What it must do at most
once, it writes down before it answers.
"""

import json
import os
from collections.abc import Collection
from dataclasses import dataclass

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from fedpm_shared.masking import shamir
from fedpm_shared.masking.identity import Identity, sign_advert, verify_advert
from fedpm_shared.masking.masks import add_pairwise_masks, agree, keystream, public_key
from fedpm_shared.masking.ring import RingVector
from fedpm_shared.store import Store
from fedpm_shared.wire.federation_pb2 import Advert, Adverts, OpenShares, Request, SealedShares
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
        self._require_enough(self._request.sum.advertise.sites, of=0)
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
        """Give each site a share of our secrets, which only that site can read."""
        secrets, adverts = self._secrets(), self._request.sum.share
        self._require_enough(adverts.of, of=0)
        identities = {member.name: member.identity for member in self._request.agreement.members}
        for site, advert in adverts.of.items():
            verify_advert(identities[site], self._request, site, advert)
        if not self._state.pin("adverts", adverts.SerializeToString(deterministic=True)):
            raise RefusalError(Rule.ONCE)
        if (stored := self._state.get("sealed")) is not None:
            return SealedShares.FromString(stored)

        sites = sorted(adverts.of)
        seeds, keys = (shamir.split(part, len(sites)) for part in (secrets.seed, secrets.mask_key))
        sealed = SealedShares()
        for site, seed, key in zip(sites, seeds, keys, strict=True):
            nonce = os.urandom(shamir.NONCE_BYTES)
            cipher = AESGCM(agree(secrets.seal_key, adverts.of[site].seal_key, b"seal"))
            sealed.of[site] = nonce + cipher.encrypt(nonce, seed + key, _route(self._site, site))
        self._state.put("sealed", sealed.SerializeToString())
        return sealed

    def check_can_mask(self) -> None:
        """Raise RefusalError now, before the work of an answer, if `mask` would."""
        self._require_enough(self._request.sum.mask.of, of=len(self._adverts().of))
        # Two vectors under one mask would give away their difference.
        if self._state.get("received") is not None:
            raise RefusalError(Rule.ONCE)

    def mask(self, vector: RingVector) -> None:
        """Hide `vector` under our own mask and one for each peer."""
        self.check_can_mask()
        secrets, adverts, received = self._secrets(), self._adverts(), self._request.sum.mask
        self._unseal(received)
        self._state.put("received", received.SerializeToString())
        peers = {site: adverts.of[site].mask_key for site in received.of if site != self._site}
        vector.add([keystream(secrets.seed, vector.nbytes)])
        add_pairwise_masks(vector, self._site, secrets.mask_key, peers)

    def unmask(self) -> OpenShares:
        """Help to unmask the sum of the survivors. A step gets this help once, ever."""
        survivors = set(self._request.sum.unmask.sites)
        asked = json.dumps([self._request.sum.attempt.hex(), sorted(survivors)]).encode()
        if (stored := self._opened.get("shares")) is None:
            shares = self._unseal(SealedShares.FromString(self._recall("received")))
            if not survivors <= shares.keys():
                raise RefusalError(Rule.PROTOCOL)
            self._require_enough(survivors, of=len(self._adverts().of))
            cut = shamir.SHARE_BYTES
            opened = {
                site: both[:cut] if site in survivors else both[cut:]
                for site, both in shares.items()
            }
            stored = asked + b"\n" + OpenShares(of=opened).SerializeToString()
            self._opened.put("shares", stored)
            self._attempts.clear()
        answered, _, answer = stored.partition(b"\n")
        if answered != asked:
            raise RefusalError(Rule.ONCE)
        return OpenShares.FromString(answer)

    def _require_enough(self, sites: Collection[str], *, of: int) -> None:
        """We must be among `sites`, and they must satisfy the policy and be a majority `of`."""
        if self._site not in sites:
            raise RefusalError(Rule.PROTOCOL)
        if len(set(sites)) < max(self._min_sites, shamir.majority(of)):
            raise RefusalError(Rule.MIN_SITES)

    def _unseal(self, received: SealedShares) -> dict[str, bytes]:
        secrets, adverts = self._secrets(), self._adverts()
        shares = {}
        for site, sealed in received.of.items():
            if site not in adverts.of:
                raise RefusalError(Rule.PROTOCOL)
            cipher = AESGCM(agree(secrets.seal_key, adverts.of[site].seal_key, b"seal"))
            try:
                shares[site] = cipher.decrypt(
                    sealed[: shamir.NONCE_BYTES],
                    sealed[shamir.NONCE_BYTES :],
                    _route(site, self._site),
                )
            except InvalidTag:
                raise ValueError(f"The shares from {site} were altered.") from None
        return shares

    def _secrets(self) -> _Secrets:
        data, size = self._recall("secrets"), shamir.SECRET_BYTES
        return _Secrets(data[:size], data[size : 2 * size], data[2 * size :])

    def _adverts(self) -> Adverts:
        return Adverts.FromString(self._recall("adverts"))

    def _recall(self, key: str) -> bytes:
        if (stored := self._state.get(key)) is None:
            raise RefusalError(Rule.ONCE)
        return stored


def _route(sender: str, recipient: str) -> bytes:
    return json.dumps([sender, recipient]).encode()
