from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedpm.maps.process_map import END, START, map_of
from tests.maps.samples import ORDERS, automaton, random_traces


def chance_in_model(dffa, trace):
    state, chance = 0, 1.0
    for name in trace:
        (step,) = [i for i in dffa.outgoing()[state] if dffa.activities[dffa.labels[i]] == name]
        state, chance = dffa.targets[step], chance * dffa.probabilities[step]
    return chance * dffa.stops[state] / dffa.visits[state]


def chance_on_map(drawn, trace, here=START):
    if here == END:
        return float(not trace)
    total = 0.0
    for arc in (arc for arc in drawn.arcs if arc.source == here):
        name = drawn.nodes[arc.target].activity
        if not name or trace[:1] == [name]:
            rest = chance_on_map(drawn, trace[1:] if name else trace, arc.target)
            total += rest * arc.frequency / drawn.nodes[here].frequency
    return total


@given(random_traces, st.integers(0, 2), st.sampled_from([-1, 1, 1000]))
def test_the_map_gives_each_trace_the_chance_that_the_model_does(traces, memory, spare_arcs):
    dffa = automaton(traces, memory)
    drawn = map_of(dffa, spare_arcs=spare_arcs)
    for trace in traces:
        assert chance_on_map(drawn, trace) == pytest.approx(chance_in_model(dffa, trace))
    for number, node in enumerate(drawn.nodes[1:], start=1):
        entering = sum(arc.frequency for arc in drawn.arcs if arc.target == number)
        assert entering == pytest.approx(node.frequency)


def test_a_crowded_state_becomes_a_junction():
    flower = automaton([[f"a{number}" for number in range(100)]], memory=0)
    drawn = map_of(flower)
    assert [node.kind for node in drawn.nodes].count("junction") == 1
    assert len(drawn.arcs) == 2 * flower.size


def test_an_activity_repeats_only_where_history_matters():
    def places(memory):
        return [node.activity for node in map_of(automaton(ORDERS, memory)).nodes].count("Bill")

    assert (places(1), places(2)) == (1, 2)


def test_the_wait_after_a_junction_is_weighted_by_the_ways_in():
    traces = [["a", "a", "a", "b", "c"]]
    waits = dict.fromkeys(product("abc", repeat=2), 10.0) | {("a", "c"): 60.0}
    drawn = map_of(automaton(traces, memory=0), waits)
    (into_c,) = [arc for arc in drawn.arcs if drawn.nodes[arc.target].activity == "c"]
    assert into_c.wait == pytest.approx((3 * 60 + 10 + 10) / 5)
