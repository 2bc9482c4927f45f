"""A note of what the site has spent, sealed and left with the coordinator.

A whole folder that was put back from an older copy agrees with itself. Only the receipt shows it.
"""

import hmac
import os
from typing import Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from pydantic import BaseModel, ConfigDict

from fedpm_client.privacy.budget import Budget
from fedpm_client.privacy.ledger import ANY_LOG
from fedpm_client.privacy.sampling import drawn_samples
from fedpm_shared.masking.identity import Identity
from fedpm_shared.store import Store

_NONCE_BYTES, _PADDED_BYTES = 12, 200


class Receipt(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="strings")

    entries: int
    """The length of the audit log."""
    samples: int
    cost: tuple[float, float]

    @classmethod
    def of(cls, store: Store, entries: int) -> Self:
        samples = len(drawn_samples(store, ANY_LOG))
        return cls(entries=entries, samples=samples, cost=Budget(store, ANY_LOG).spent())

    def seal(self, identity: Identity) -> bytes:
        nonce, text = os.urandom(_NONCE_BYTES), self.model_dump_json().ljust(_PADDED_BYTES)
        return nonce + _cipher(identity).encrypt(nonce, text.encode(), None)

    @classmethod
    def unseal(cls, sealed: bytes, identity: Identity) -> Self | None:
        """None for anything that this site did not seal."""
        nonce, text = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
        try:
            return cls.model_validate_json(_cipher(identity).decrypt(nonce, text, None))
        except InvalidTag, ValueError:
            return None

    def lacking_in(self, store: Store) -> dict[str, bytes]:
        """The entries that bring an older store up to this receipt, against every log."""
        own, name = Receipt.of(store, 0), f"lost-{self.entries}"
        drawn = drawn_samples(store, ANY_LOG)
        lacking = {drawn.key(f"{name}-{n}"): b"" for n in range(own.samples, self.samples)}
        epsilon, delta = (
            spent - known if spent > known else 0
            for spent, known in zip(self.cost, own.cost, strict=True)
        )
        if epsilon or delta:
            lacking |= Budget(store, ANY_LOG).entry(name, (epsilon, delta))
        return lacking


def _cipher(identity: Identity) -> AESGCM:
    secret = identity.private_numbers().private_value.to_bytes(66)
    return AESGCM(hmac.digest(secret, b"fedpm receipt", "sha256"))
