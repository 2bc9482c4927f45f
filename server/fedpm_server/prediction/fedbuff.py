"""Asynchronous rounds, after FedBuff (Nguyen et al., 2022). The buffer is at the sites: each holds
its update until enough others have one, and only then are they masked and summed."""

from functools import cached_property
from typing import override

from fedpm_server.prediction.strategy import SecureFedAvg
from fedpm_shared.wire.prediction_pb2 import TrainAhead, TrainRound


class SecureFedBuff(SecureFedAvg):
    @override
    def _call_on_sites(self, number: int) -> tuple[list[str], TrainRound]:
        federation, settings, pace = self.federation, self._settings, self._pace
        drawn = federation.sample(settings.site_share, number)
        # Work that would outlast the rounds would only hold up the last one, which waits for all.
        sites = [site for site in drawn if number + pace.lags.get(site, 0) <= settings.rounds]
        share = settings.site_share / 2 if number < settings.rounds else 1
        ahead = TrainAhead(
            round=number,
            model=self._model_for(sites),
            workload=self._work,
            attributes=self._attributes,
        )
        enough = len(federation.sample(share, number))
        ready = federation.first_done(f"{number}/ahead", ahead, sites, enough)
        pace.note(number, sites, ready)
        return ready, TrainRound(round=number)

    @cached_property
    def _pace(self) -> _Pace:
        return _Pace()


class _Pace:
    """After a restart it is learned anew."""

    def __init__(self) -> None:
        self.lags: dict[str, int] = {}
        """How many rounds each site's last update missed."""
        self._busy_since: dict[str, int] = {}

    def note(self, number: int, asked: list[str], ready: list[str]) -> None:
        self._busy_since = dict.fromkeys(asked, number) | self._busy_since
        self.lags |= {site: number - self._busy_since.pop(site, number) for site in ready}
