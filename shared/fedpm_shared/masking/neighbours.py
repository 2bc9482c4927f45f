"""Whom each site masks with, after Bell et al. (2020), "Secure Single-Server Aggregation with
(Poly)Logarithmic Overhead".

The sites sit on a circle, and each deals shares to those nearest to it. Their order follows from
the fresh keys of all of them, so nobody chooses it, and each site works it out for itself.
"""

import hashlib
import math
import struct
from collections.abc import Collection, Iterable

from fedpm_shared.masking import shamir
from fedpm_shared.wire.federation_pb2 import Adverts

_FEW_SITES = 32
"""Up to so many, every site is a neighbour of every other."""


def reach(sites: int) -> int:
    """How many neighbours a site has on either side."""
    return sites if sites <= _FEW_SITES else math.ceil(2 * math.log2(sites))


class Neighbours:
    def __init__(self, adverts: Adverts) -> None:
        sites = sorted(adverts.of)
        keys = hashlib.shake_256(b"".join(adverts.of[site].mask_key for site in sites))
        lots = struct.unpack(f"<{len(sites)}Q", keys.digest(8 * len(sites)))
        self._circle = [site for _, site in sorted(zip(lots, sites, strict=True))]

    def around(self, site: str) -> list[str]:
        """The site and its neighbours, by name. They hold the shares of its secrets."""
        circle, place = self._circle, self._circle.index(site)
        steps = range(-reach(len(circle)), reach(len(circle)) + 1)
        return sorted({circle[(place + step) % len(circle)] for step in steps})

    def can_open(self, dealers: Iterable[str], present: Collection[str]) -> bool:
        """Whether enough sites are present to open a secret of each dealer."""
        return all(
            sum(site in present for site in holders) >= shamir.majority(len(holders))
            for holders in map(self.around, dealers)
        )
