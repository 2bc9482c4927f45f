"""What the sites released, checked, and what follows from it without a search."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fedpm_shared.arrays import Floats
from fedpm_shared.discovery.automata.dffa import Dffa
from fedpm_shared.discovery.automata.formats import dffa_from_message
from fedpm_shared.discovery.automata.views import follow_counts, graph_of_follows
from fedpm_shared.wire.discovery_pb2 import Release
from fedpm_shared.wire.federation_pb2 import Introduction

_MAX_TRACE_LENGTH = 1e7
_CHANCE_CASES = 50


@dataclass(frozen=True, eq=False)
class Released:
    automaton: Dffa
    relevance: float

    @property
    def size(self) -> int:
        return self.automaton.size


def read_release(
    message: Release, activities: Collection[str], site: Introduction, max_size: int
) -> Released | None:
    """None if the site had nothing to release. Raises ValueError for what this site, which
    named these activities, cannot have counted."""
    if not message.HasField("automaton"):
        return None
    if len(message.automaton.stops) + len(message.automaton.counts) > max_size:
        raise ValueError("its automaton is too large")
    automaton = dffa_from_message(message.automaton)
    if not set(automaton.activities) <= set(activities):
        raise ValueError("its automaton has an activity outside the vocabulary")
    whole = np.concatenate((automaton.stops, automaton.counts, [automaton.starts])) % 1 == 0
    if not (whole.all() and np.array_equal(automaton.arrivals, automaton.visits)):
        raise ValueError("its counts are not those of whole cases")
    # Its number of cases comes from another sample, so the two may differ by chance.
    cases = site.profile.cases
    most = 2 * cases + _CHANCE_CASES if site.leave_out_share else cases
    if automaton.starts > most or automaton.counts.sum() > _MAX_TRACE_LENGTH * automaton.starts:
        raise ValueError("its automaton counts more than its log can hold")
    if not 0 <= message.relevance < math.inf:
        raise ValueError("its relevance is not a number of bits")
    scale = 1 / (1 - site.leave_out_share)
    counts = {name: scale * getattr(automaton, name) for name in ("starts", "stops", "counts")}
    return Released(replace(automaton, **counts), message.relevance)


def pooled_directly_follows(automata: Sequence[Dffa], activities: tuple[str, ...]) -> Dffa:
    return graph_of_follows(activities, pooled_follows(automata, activities))


def pooled_follows(automata: Sequence[Dffa], activities: tuple[str, ...]) -> Floats:
    follows = np.zeros((len(activities) + 1, len(activities) + 1))
    for automaton in automata:
        places = [*map(activities.index, automaton.activities), len(activities)]
        follows[np.ix_(places, places)] += follow_counts(automaton)
    return follows
