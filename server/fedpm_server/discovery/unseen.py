"""The steps that a model allows and no site reported."""

from collections.abc import Iterable

import numpy as np

from fedpm_server.discovery.releases import pooled_follows
from fedpm_shared.discovery.automata.dffa import Dffa


class Unseen:
    def __init__(self, activities: tuple[str, ...], reported: Iterable[tuple[str, str]]) -> None:
        self._activities = activities
        labels = {name: label for label, name in enumerate(activities)}
        self.pairs = np.ones((len(activities), len(activities)), np.bool_)
        for source, target in reported:
            if source in labels and target in labels:
                self.pairs[labels[source], labels[target]] = False

    def share(self, model: Dffa) -> float:
        """Of the steps that the model expects."""
        steps = pooled_follows([model], self._activities)[:-1, :-1]
        return float(steps[self.pairs].sum() / steps.sum()) if steps.any() else 0
