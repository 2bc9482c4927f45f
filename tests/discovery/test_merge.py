import math
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedpm_server.discovery.merge import merge, merge_all, unfold
from fedpm_shared.discovery.automata.formats import dffa_from_bytes, dffa_to_bytes
from tests.discovery.examples import automata, automaton, spelled


def simulates(one, other):
    """Whether `one` can follow every move of `other`."""
    ours = {(p, a): q for p, a, q, _ in spelled(one)[2:]}
    pairs = [(0, 0)]
    for state, followed in pairs:
        for source, name, target, _ in spelled(other)[2:]:
            if source == followed:
                if (state, name) not in ours:
                    return False
                if (pair := (ours[state, name], target)) not in pairs:
                    pairs.append(pair)
    return True


def test_a_loop_unfolds_as_in_the_worked_example():
    loop = automaton(8, [8], (0, "a", 0, 8))
    assert spelled(unfold(loop, 2, math.inf)) == (8, [4, 4], (0, "a", 1, 4))


def test_a_tree_merges_as_in_the_worked_example():
    loop = automaton(10, [10], (0, "a", 0, 5))
    tree = automaton(30, [0, 10, 0, 20], (0, "b", 1, 10), (0, "a", 2, 20), (2, "b", 3, 20))
    merged = merge_all([loop, tree], 2, 100)
    assert spelled(merged) == (40, [10, 30], (0, "a", 0, 25), (0, "b", 1, 30))
    assert not simulates(loop, tree)


@given(automata(), automata(), st.integers(1, 3), st.integers(1, 200))
def test_a_merge_is_consistent_and_simulates_its_target(one, other, depth, max_nodes):
    merged = merge_all([one, other], depth, max_nodes)
    assert merged.starts == one.starts + other.starts
    assert merged.arrivals == pytest.approx(merged.visits)
    assert simulates(merged, one)
    dffa_from_bytes(dffa_to_bytes(merged))


@given(automata(), automata(acyclic=True), st.integers(1, 2))
def test_a_merge_simulates_an_acyclic_automaton(one, acyclic, depth):
    assert simulates(merge(one, unfold(acyclic, depth, math.inf, mass_floor=0)), acyclic)


def test_the_heaviest_branches_grow_first():
    fork = automaton(10, [0, 10], (0, "a", 1, 1), (0, "b", 1, 9))
    assert spelled(unfold(fork, 2, max_nodes=2)) == (10, [1, 9], (0, "b", 1, 9))


def test_dense_cycles_merge_within_the_node_limit():
    """Each unfolding would have more than 40! nodes."""
    steps = [(p, f"a{q}", q, 10**9) for p, q in product(range(40), repeat=2)]
    dense = automaton(10**9, [10**9] + [0] * 39, *steps)
    assert unfold(dense, 5, max_nodes=2000).states == 2000
    merged = merge_all([automaton(1, [1]), dense, dense], 5, 2000)
    assert merged.states <= 4000
    assert merged.arrivals == pytest.approx(merged.visits)
