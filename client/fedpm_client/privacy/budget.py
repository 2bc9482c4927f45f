"""The differential privacy that has been spent of one log. Jobs compose by addition."""

import json
import math

from fedpm_client.privacy.ledger import Ledger
from fedpm_client.privacy.policy import Policy
from fedpm_shared.settings.job import DEFAULT_LOG
from fedpm_shared.store import Store
from fedpm_shared.wire.rules import RefusalError, Rule

_ROUNDING = 1 + 1e-9


class Budget:
    def __init__(self, site_store: Store, log: str = DEFAULT_LOG) -> None:
        self._charges = Ledger(site_store, "budget", log)

    def entry(self, job: str, cost: tuple[float, float]) -> dict[str, bytes]:
        """A charge, as it stands in the site's store."""
        return {self._charges.key(job): json.dumps(cost).encode()}

    def charged(self, job: str) -> tuple[float, float] | None:
        """The job's (epsilon, delta)."""
        return None if (charge := self._charges.get(job)) is None else _cost(charge)

    def spent(self) -> tuple[float, float]:
        charges = [*map(_cost, self._charges.values())]
        return math.fsum(cost[0] for cost in charges), math.fsum(cost[1] for cost in charges)

    def charge(self, job: str, cost: tuple[float, float], policy: Policy) -> None:
        """Write down a whole job's cost, once, or raise RefusalError. Nothing is refunded."""
        self.check(job, cost, policy)
        self._charges.pin(job, json.dumps(cost).encode())

    def check(self, job: str, cost: tuple[float, float], policy: Policy) -> None:
        if self._charges.get(job) is not None:
            return
        epsilon, delta = self.spent()
        if (
            epsilon + cost[0] > policy.epsilon_budget * _ROUNDING
            or delta + cost[1] > policy.delta_budget * _ROUNDING
        ):
            raise RefusalError(Rule.BUDGET)


def _cost(charge: bytes) -> tuple[float, float]:
    epsilon, delta = json.loads(charge)
    return float(epsilon), float(delta)
