"""The site's account of differential privacy spent. Jobs compose by addition."""

import json
import math

from fedpm_client.privacy.policy import Policy
from fedpm_shared.store import Store
from fedpm_shared.wire.rules import RefusalError, Rule

_ROUNDING = 1 + 1e-9


class Budget:
    def __init__(self, site_store: Store) -> None:
        self._charges = site_store.within("budget")

    def spent(self) -> tuple[float, float]:
        """The total (epsilon, delta)."""
        charges = [json.loads(charge) for _, charge in self._charges.items()]
        return math.fsum(cost[0] for cost in charges), math.fsum(cost[1] for cost in charges)

    def charge(self, job: str, cost: tuple[float, float], policy: Policy) -> None:
        """Write down a whole job's cost, once, or raise RefusalError. Nothing is refunded."""
        if self._charges.get(job) is None:
            self.check(cost, policy)
            self._charges.put(job, json.dumps(cost).encode())

    def check(self, cost: tuple[float, float], policy: Policy) -> None:
        epsilon, delta = self.spent()
        if (
            epsilon + cost[0] > policy.epsilon_budget * _ROUNDING
            or delta + cost[1] > policy.delta_budget * _ROUNDING
        ):
            raise RefusalError(Rule.BUDGET)
