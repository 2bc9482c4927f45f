import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fedpm
from fedpm.demo.generator import generate_sites
from fedpm_server.discovery.mixture import Mixture
from fedpm_shared.arrays import NONE
from fedpm_shared.discovery.automata.formats import dffa_from_bytes, dffa_to_bytes
from fedpm_shared.discovery.automata.traces import Traces
from fedpm_shared.discovery.automata.views import follow_counts
from fedpm_shared.discovery.search.fitting import fit
from fedpm_shared.discovery.search.moves import sweep
from fedpm_shared.discovery.search.pruning import Pruning
from fedpm_shared.discovery.search.refining import (
    _N_LOG_N,
    Search,
    falling_prices,
    grow,
    trace_front,
)
from fedpm_shared.discovery.search.replaying import Prices
from tests.federation.rig import frame_of

ALPHABET = tuple("abcdxy")
logs = st.dictionaries(st.text("abcd", max_size=8), st.integers(1, 30), min_size=1, max_size=15)


def traces_of(log):
    codes = np.array([ALPHABET.index(letter) for trace in log for letter in trace], np.int32)
    offsets = np.cumsum([0, *map(len, log)])
    return Traces(ALPHABET, offsets, codes, np.array(list(log.values()), np.int64)).variants()


def plain_counts(table, log):
    counts = Counter()
    for trace, cases in log.items():
        state = 0
        for symbol in [*map(ALPHABET.index, trace), len(ALPHABET)]:
            counts[state, symbol] += cases
            state = table[state, symbol]
    return counts


def plain_cost(counts, prices):
    visits = Counter()
    for (state, _), count in counts.items():
        visits[state] += count
    cost = sum(min(prices.element, n * prices.case) for n in visits.values())
    for (state, symbol), count in counts.items():
        cost -= count * math.log2(count / visits[state])
        if count < prices.min_cases:
            cost += count * prices.case
        elif symbol < len(ALPHABET):
            cost += min(prices.element, count * prices.case)
    return cost


@given(logs, st.lists(st.floats(0.5, 60), min_size=1, max_size=6), st.integers(1, 4))
def test_each_sweep_keeps_true_counts_and_lowers_the_true_cost(log, price_list, min_cases):
    search = Search(traces_of(log), max_size=60)
    grid = search._log.grid
    for price in price_list:
        prices = Prices(price, 9.0, min_cases, _N_LOG_N)
        before = plain_cost(plain_counts(grid["target"], log), prices)
        moves = sweep(search._log, prices, search._scratch)
        counts = plain_counts(grid["target"], log)
        kept = grid["count"][:, :-1]
        assert counts == {tuple(cell): kept[tuple(cell)] for cell in np.argwhere(kept).tolist()}
        assert np.array_equal(grid["count"][:, -1], kept.sum(axis=1))
        after = plain_cost(counts, prices)
        assert after < before if moves else after == before


def test_a_choice_is_remembered_over_steps_that_look_alike():
    traces = traces_of({"abcdx": 50, "bbcdy": 50})
    model = grow(traces, falling_prices(traces, 0.7, 1), 100, 1, None)
    assert model.relevance == pytest.approx(1)


def test_rare_paths_join_so_that_their_cases_stay():
    # No whole path has five cases, and no step after a given activity either.
    traces = traces_of({first + second: 2 for first in "abc" for second in "dxy"})
    model = grow(traces, falling_prices(traces, 0.7, 1), 100, 5, None)
    assert (model.coverage, model.support) == (1, 6)


@given(logs)
def test_a_front_has_its_sizes_and_improves_with_each(log):
    traces, sizes = traces_of(log), [5, 10, 20, 40]
    front = trace_front(traces, falling_prices(traces, 0.6, 1), sizes)
    assert all(model.size <= 40 and model.to_dffa().size == model.size for model in front)
    relevances = [model.relevance for model in front]
    assert relevances == sorted(set(relevances), reverse=True)


@given(logs, st.integers(1, 40))
def test_pruning_stays_within_its_size(log, size):
    model = Search(traces_of(log), 100).settle(0.5)
    assert all(pruned.size <= size for pruned in Pruning(model).at_sizes([size]))


def tree_of(log):
    prefixes = sorted({trace[:end] for trace in log for end in range(len(trace) + 1)})
    table = np.full((len(prefixes), len(ALPHABET) + 1), NONE, np.int32)
    for state, prefix in enumerate(prefixes[1:], start=1):
        table[prefixes.index(prefix[:-1]), ALPHABET.index(prefix[-1])] = state
    table[:, -1] = 0
    return fit(table, traces_of(log)).to_dffa()


@given(logs, logs, st.integers(0, 2**32))
def test_expected_counts_on_prefix_trees_are_the_logs_own(one, other, seed):
    table = np.random.default_rng(seed).integers(NONE, 5, (5, len(ALPHABET) + 1)).astype(np.int32)
    table[:, -1] = np.minimum(table[:, -1], 0)
    counted = Mixture([tree_of(one), tree_of(other)], ALPHABET).counted(table)
    pooled = fit(table, traces_of(Counter(one) + Counter(other)))
    if not pooled.cases:
        assert counted is None
        return
    expected, counted = pooled.to_dffa(), dffa_from_bytes(dffa_to_bytes(counted))
    assert counted.counts == pytest.approx(expected.counts)
    assert counted.stops == pytest.approx(expected.stops)


def test_a_sample_follows_the_releases_in_proportion_to_their_cases():
    mixture = Mixture([tree_of({"ab": 30, "ac": 10}), tree_of({"x": 60})], ALPHABET)
    sample = mixture.sample(10, np.random.default_rng(0))
    assert sample.weights == pytest.approx([600, 300, 100], abs=2)
    assert sample.codes.tolist() == [ALPHABET.index(letter) for letter in "xabac"]


def test_the_demos_selected_map_beats_the_plain_graph_at_a_smaller_size():
    found = fedpm.discover(generate_sites(), progress=False)
    plain = found.result.directly_follows
    assert found.selected.size < plain.size
    assert found.selected.relevance < plain.relevance
    assert found.selected.coverage > 0.95


def test_a_front_that_misses_the_floor_on_coverage_says_so():
    traces = [[f"step {case % 10}"] for case in range(100)]
    found = fedpm.discover(frame_of(traces), max_size=5, progress=False)
    assert found.selected.size <= 5
    assert any("No model covers 80%" in note for note in found.result.notes)


def test_sepsis_beats_the_pooled_directly_follows_graph_under_the_default_policy(data):
    found = fedpm.discover(data / "logs/sepsis.xes.gz", split=4, lifecycle="all", progress=False)
    assert min(model.relevance for model in found.models if model.size <= 200) < 29.869


def test_open_cases_do_not_blur_an_ending():
    model = fedpm.discover(generate_sites(), progress=False).selected.dffa
    rejected = follow_counts(model)[model.activities.index("Reject requisition")]
    assert rejected[-1] > 0.95 * rejected.sum()
