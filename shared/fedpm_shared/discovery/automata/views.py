"""An automaton as a directly-follows graph."""

import numpy as np

from fedpm_shared.arrays import Floats
from fedpm_shared.discovery.automata.dffa import Dffa, build_dffa


def follow_counts(dffa: Dffa) -> Floats:
    """How often each activity is expected directly after each other. The last row is the start
    of a case, and the last column its end."""
    width = len(dffa.activities) + 1
    entering, leaving = np.zeros((2, dffa.states, width))
    np.add.at(entering, (dffa.targets, dffa.labels), dffa.counts)
    entering[0, -1] = dffa.starts
    leaving[dffa.sources, dffa.labels] = dffa.counts
    leaving[:, -1] = dffa.stops
    follows: Floats = np.einsum("qa,qb->ab", entering, leaving / dffa.visits[:, None])
    return follows


def graph_of_follows(activities: tuple[str, ...], follows: Floats) -> Dffa:
    """The automaton with a state for the start and one for each last activity."""
    start_first = np.roll(follows, 1, axis=0)
    sources, labels = np.nonzero(start_first[:, :-1])
    counts = start_first[sources, labels]
    starts = follows[-1].sum()
    return build_dffa(activities, starts, start_first[:, -1], sources, labels, labels + 1, counts)


def directly_follows(dffa: Dffa) -> Dffa:
    """Join all steps with one label. This changes the language."""
    return graph_of_follows(dffa.activities, follow_counts(dffa))
