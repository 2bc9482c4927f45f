"""Shamir's sharing of 32-byte secrets."""

import math
import secrets
from collections.abc import Mapping
from functools import lru_cache

SECRET_BYTES = 32
SHARE_BYTES = 33
NONCE_BYTES = 12
SEALED_BYTES = NONCE_BYTES + 2 * SHARE_BYTES + 16
"""Two shares under AES-GCM, with its nonce and its tag."""
_PRIME = 2**256 + 297


def majority(sites: int) -> int:
    """The number of shares that open a secret. Two disjoint groups can never both reach it."""
    return sites // 2 + 1


def split(secret: bytes, holders: int) -> list[bytes]:
    """One share for each holder, of which any majority gives the secret."""
    coefficients = [secrets.randbelow(_PRIME) for _ in range(majority(holders) - 1)]
    coefficients.append(int.from_bytes(secret))
    shares = []
    for point in range(1, holders + 1):
        value = 0
        for coefficient in coefficients:
            value = value * point + coefficient
        shares.append((value % _PRIME).to_bytes(SHARE_BYTES))
    return shares


def combine(shares: Mapping[int, bytes]) -> bytes:
    """The secret, from shares by their index in the list that `split` gave."""
    weighed = zip(shares.values(), _weights(tuple(shares)), strict=True)
    secret = sum(int.from_bytes(share) * weight for share, weight in weighed)
    # Corrupt shares can give 33 bytes. The check word of the sum then shows it.
    return (secret % _PRIME).to_bytes(SHARE_BYTES)[-SECRET_BYTES:]


@lru_cache(maxsize=256)
def _weights(holders: tuple[int, ...]) -> list[int]:
    """Lagrange's, for the value at zero."""
    return [
        math.prod(other + 1 for other in holders if other != holder)
        * pow(math.prod(other - holder for other in holders if other != holder), -1, _PRIME)
        for holder in holders
    ]
