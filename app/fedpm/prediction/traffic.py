"""The bytes of a training job, over all sites or, in a site's copy, of that site."""

from dataclasses import dataclass
from typing import Self

from fedpm_shared.prediction.result import SiteBytes, TrainResult

_NONE = SiteBytes(bytes_up=0, bytes_down=0)


@dataclass(frozen=True)
class Traffic:
    by_round: list[SiteBytes]
    total: int
    """Both ways, like the next."""

    @classmethod
    def of(cls, result: TrainResult) -> Self:
        by_round = [
            one.bytes_by_site.get(result.copy_for, _NONE)
            if result.copy_for
            else SiteBytes(bytes_up=one.bytes_up, bytes_down=one.bytes_down)
            for one in result.rounds
        ]
        return cls(by_round, sum(site.bytes_up + site.bytes_down for site in result.sites))

    @property
    def in_rounds(self) -> int:
        return sum(one.bytes_up + one.bytes_down for one in self.by_round)
