"""Small logs and automata, written out."""

import numpy as np
import polars as pl
from hypothesis import strategies as st

from fedpm_client.logs.log import EventLog
from fedpm_shared.discovery.automata.dffa import build_dffa
from fedpm_shared.discovery.automata.traces import Traces

LETTERS = tuple("abcd")

words = st.text("".join(LETTERS), max_size=7)
small_logs = st.dictionaries(words, st.integers(1, 9), min_size=1, max_size=14)


def traces_of(cases, activities=LETTERS):
    """From {"ab": 4}: four cases with the trace a, b."""
    return Traces(
        tuple(activities),
        np.cumsum([0, *map(len, cases)]),
        np.array([activities.index(name) for word in cases for name in word], np.int32),
        np.array(list(cases.values()), np.int64),
    )


def log_of(words):
    """One case for each word."""
    activities = tuple(sorted({name for word in words for name in word}))
    return EventLog(
        case_ids=pl.Series([f"case-{number}" for number in range(len(words))]),
        offsets=np.cumsum([0, *map(len, words)]),
        activities=activities,
        codes=np.array([activities.index(name) for word in words for name in word], np.int32),
        times=None,
        finished=np.ones(len(words), bool),
        attributes=pl.DataFrame(),
    )


def automaton(starts, stops, *transitions):
    """Each transition is (source, activity, target, count)."""
    names = sorted({step[1] for step in transitions})
    sources, labels, targets, counts = zip(*transitions, strict=True) if transitions else [()] * 4
    labels = [names.index(label) for label in labels]
    return build_dffa(names, starts, stops, sources, labels, targets, counts)


def spelled(dffa):
    """The reverse of `automaton`."""
    columns = (dffa.sources, dffa.labels, dffa.targets, dffa.counts)
    steps = [(p, dffa.activities[a], q, n) for p, a, q, n in zip(*columns, strict=True)]
    return (dffa.starts, dffa.stops.tolist(), *steps)


@st.composite
def automata(draw, acyclic=False):
    """The counts of a random log on a random structure, so always consistent."""
    cases = draw(small_logs)
    states = 8 if acyclic else draw(st.integers(1, 4))
    stops, targets, counts = [0] * states, {}, {}
    for word, weight in cases.items():
        state = 0
        for depth, name in enumerate(word, start=1):
            step = state, name
            if step not in targets:
                targets[step] = depth if acyclic else draw(st.integers(0, states - 1))
            counts[step] = counts.get(step, 0) + weight
            state = targets[step]
        stops[state] += weight
    steps = [(*step, targets[step], count) for step, count in counts.items()]
    return automaton(sum(cases.values()), stops, *steps)
