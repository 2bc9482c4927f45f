from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedpm.maps.of_model import paths_of, probability_map, wait_map
from fedpm.maps.process_map import END, START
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
    drawn = paths_of(dffa, spare_arcs=spare_arcs)
    for trace in traces:
        assert chance_on_map(drawn, trace) == pytest.approx(chance_in_model(dffa, trace))
    for number, node in enumerate(drawn.nodes[1:], start=1):
        entering = sum(arc.frequency for arc in drawn.arcs if arc.target == number)
        assert entering == pytest.approx(node.frequency)


def test_a_crowded_state_becomes_a_junction():
    flower = automaton([[f"a{number}" for number in range(100)]], memory=0)
    drawn = paths_of(flower)
    assert [node.kind for node in drawn.nodes].count("junction") == 1
    assert len(drawn.arcs) == 2 * flower.size


def test_an_activity_repeats_only_where_history_matters():
    def places(memory):
        return [node.activity for node in paths_of(automaton(ORDERS, memory)).nodes].count("Bill")

    assert (places(1), places(2)) == (1, 2)


def named(drawn, arc):
    return tuple(drawn.nodes[end].activity or drawn.nodes[end].kind for end in arc[:2])


def test_a_small_model_shows_each_wait_between_its_two_activities():
    waits = dict.fromkeys(product("abc", repeat=2), 10.0) | {("a", "c"): 60.0}
    drawn = wait_map(automaton([list("aaabc")], memory=0), waits)
    texts = {named(drawn, arc): arc.text for arc in drawn.arcs}
    assert (texts["a", "c"], texts["b", "c"], texts["start", "c"]) == ("1 min", "10 s", "")


def test_no_wait_lies_at_a_junction():
    names = [f"a{number}" for number in range(20)]
    drawn = wait_map(automaton([names], memory=0), dict.fromkeys(product(names, repeat=2), 10.0))
    assert all("junction" in named(drawn, arc) and not arc.text for arc in drawn.arcs)


def test_an_unseen_step_through_a_junction_marks_its_rarer_arc():
    reported = set(product("abc", repeat=2)) - {("c", "a")}
    drawn = probability_map(automaton([list("aaaaabbc")], memory=0), reported)
    (marked,) = (arc for arc in drawn.arcs if arc.is_unseen)
    assert named(drawn, marked) == ("c", "junction")
    assert ("No site reported", "c → a") in marked.facts
