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

    @staticmethod
    def entry(cost: tuple[float, float]) -> bytes:
        return json.dumps(cost).encode()

    def charges(self) -> dict[str, tuple[float, float]]:
        """The (epsilon, delta) of each job."""
        costs = {job: json.loads(charge) for job, charge in self._charges.items()}
        return {job: (float(epsilon), float(delta)) for job, (epsilon, delta) in costs.items()}

    def spent(self) -> tuple[float, float]:
        charges = self.charges().values()
        return math.fsum(cost[0] for cost in charges), math.fsum(cost[1] for cost in charges)

    def charge(self, job: str, cost: tuple[float, float], policy: Policy) -> None:
        """Write down a whole job's cost, once, or raise RefusalError. Nothing is refunded."""
        self.check(job, cost, policy)
        self._charges.pin(job, self.entry(cost))

    def check(self, job: str, cost: tuple[float, float], policy: Policy) -> None:
        if self._charges.get(job) is not None:
            return
        epsilon, delta = self.spent()
        if (
            epsilon + cost[0] > policy.epsilon_budget * _ROUNDING
            or delta + cost[1] > policy.delta_budget * _ROUNDING
        ):
            raise RefusalError(Rule.BUDGET)
