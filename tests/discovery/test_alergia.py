import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fedpm_client.discovery.alergia import Alergia
from fedpm_client.discovery.gaspd import gaspd
from fedpm_shared.discovery.automata.relevance import relevance_terms
from fedpm_shared.discovery.result import Score
from fedpm_shared.discovery.search.fitting import fit, table_of
from fedpm_shared.discovery.search.pareto import pareto_front, select_dffa
from fedpm_shared.settings.discovery import DiscoverSettings
from tests.discovery.examples import LETTERS, automata, small_logs, spelled, traces_of

END = "$"


class State:
    def __init__(self):
        self.counts, self.next = Counter(), {}

    def fold(self, other):
        self.counts += other.counts
        for name, child in list(other.next.items()):
            if name in self.next:
                self.next[name].fold(child)
            else:
                self.next[name] = child

    def is_like(self, other, tolerance):
        n, m = self.counts.total(), other.counts.total()
        bound = tolerance * (1 / math.sqrt(n) + 1 / math.sqrt(m))
        return all(abs(self.counts[a] / n - other.counts[a] / m) < bound for a in (*LETTERS, END))


def plain_alergia(cases, tolerance, threshold):
    root = State()
    for word, weight in cases:
        state = root
        for name in word:
            state.counts[name] += weight
            state = state.next.setdefault(name, State())
        state.counts[END] += weight
    reds = [root]
    while blues := [(r, a) for r in reds for a in sorted(r.next) if r.next[a] not in reds]:
        parent, name = max(blues, key=lambda blue: blue[0].next[blue[1]].counts.total())
        blue = parent.next[name]
        if blue.counts.total() < threshold:
            break
        if red := next((red for red in reds if red.is_like(blue, tolerance)), None):
            parent.next[name] = red
            red.fold(blue)
        else:
            reds.append(blue)
    states, steps = [root], []
    for source, state in enumerate(states):
        for name, target in sorted(state.next.items()):
            states += [] if target in states else [target]
            steps.append((source, name, states.index(target), state.counts[name]))
    return (sum(weight for _, weight in cases), [state.counts[END] for state in states], *steps)


@settings(max_examples=200)
@given(small_logs, st.floats(0.01, 2), st.integers(0, 12), st.data())
def test_the_kernels_agree_with_plain_alergia(cases, tolerance, threshold, data):
    kept = data.draw(st.integers(1, len(cases)))
    variants = traces_of(cases).variants()
    words = [
        "".join(LETTERS[c] for c in run) for run in np.split(variants.codes, variants.offsets[1:-1])
    ]
    assert dict(zip(words, variants.weights, strict=True)) == cases
    assert list(variants.weights) == sorted(cases.values(), reverse=True)
    ranked = [(word, cases[word]) for word in words[:kept]]
    alergia = Alergia(variants, max_size=1000)
    # An earlier candidate must leave nothing behind.
    alergia.learn(len(cases), 1.0, 0)
    learned = fit(alergia.learn(kept, tolerance, threshold), traces_of(dict(ranked)))
    assert spelled(learned.to_dffa()) == plain_alergia(ranked, tolerance, threshold)


@pytest.mark.parametrize("threshold", [0, 10**6], ids=["red states", "unfolded states"])
def test_the_size_limit_is_exact(threshold):
    variants = traces_of({"abcd": 1000})
    assert len(Alergia(variants, max_size=9).learn(1, 0.01, threshold)) == 5
    assert Alergia(variants, max_size=8).learn(1, 0.01, threshold) is None


def plain_release(model, cases, min_cases):
    _, stops, *steps = spelled(model)
    moves = {(p, a): q for p, a, q, _ in steps} | {(q, END): 0 for q in np.flatnonzero(stops)}
    paths = {}
    for word in cases:
        state, path = 0, set()
        for name in word + END:
            path.add((state, name))
            state = moves.get((state, name))
        if state is not None:
            paths[word] = path
    while True:
        support = {step: sum(cases[w] for w in paths if step in paths[w]) for step in moves}
        rare = [word for word in paths if min(map(support.get, paths[word])) < min_cases]
        if not rare:
            return set(paths), min(filter(None, support.values()), default=0)
        del paths[rare[0]]


@settings(max_examples=100)
@given(automata(), small_logs, st.integers(1, 9))
def test_a_release_drops_what_the_plain_rule_drops(model, cases, min_cases):
    released = fit(table_of(model, LETTERS), traces_of(cases), min_cases)
    kept = {word for word, is_kept in zip(cases, released.kept, strict=True) if is_kept}
    assert (kept, released.support) == plain_release(model, cases, min_cases)


@given(small_logs, st.integers(1, 6))
def test_gaspd_gives_a_front_of_releasable_models(cases, min_cases):
    variants = traces_of(cases).variants()
    search = DiscoverSettings(population=8, generations=3, max_size=20)
    front = gaspd(variants, search, min_cases, np.random.default_rng(0))
    assert front == pareto_front(front)
    for model in front:
        dffa = model.to_dffa()
        assert model.size == dffa.size <= 20
        assert model.support >= min_cases
        assert dffa.arrivals.tolist() == dffa.visits.tolist()
        assert model.relevance == pytest.approx(relevance_terms(dffa, variants).relevance)


def test_gaspd_finds_the_process_behind_a_log():
    cases = {"a" + "bc" * loops + "d": 2 ** (9 - loops) for loops in range(1, 9)}
    front = gaspd(traces_of(cases).variants(), DiscoverSettings(), 1, np.random.default_rng(0))
    assert any(model.size == 10 and model.coverage == 1 and model.relevance < 2 for model in front)


def test_selectdffa_minimizes_normalized_size_and_relevance():
    front = [Score(size=s, relevance=r, coverage=1) for s, r in [(10, 50), (30, 20), (100, 18)]]
    assert select_dffa(front).size == 30
