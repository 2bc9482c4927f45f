"""The deterministic frequency finite automaton (DFFA): a process model with counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Dffa:
    """State 0 is the initial one, and every state is reachable. Transition i leads from
    `sources[i]` to `targets[i]` on `activities[labels[i]]`, and was taken `counts[i]` times.
    Counts are fractional after a merge."""

    activities: tuple[str, ...]
    starts: float
    stops: NDArray[np.float64]
    sources: NDArray[np.int32]
    labels: NDArray[np.int32]
    targets: NDArray[np.int32]
    counts: NDArray[np.float64]

    @property
    def states(self) -> int:
        return len(self.stops)

    @property
    def size(self) -> int:
        return self.states + len(self.counts)

    @property
    def visits(self) -> NDArray[np.float64]:
        """For each state, its stops plus its outgoing counts."""
        return self.stops + np.bincount(self.sources, self.counts, minlength=self.states)

    @property
    def probabilities(self) -> NDArray[np.float64]:
        """For each transition, the chance of taking it from its source."""
        return self.counts / self.visits[self.sources]
