import json
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given

from fedpm_shared.discovery.automata.formats import (
    dffa_from_bytes,
    dffa_to_bytes,
    dffa_to_message,
    from_sdfa,
    to_sdfa,
)
from fedpm_shared.discovery.automata.relevance import replay
from fedpm_shared.discovery.automata.views import directly_follows
from fedpm_shared.errors import InputError
from tests.discovery.examples import automata, automaton, spelled, traces_of

MODEL = automaton(6, [0, 0, 6], (0, "a", 1, 6), (1, "b", 2, 6), (2, "b", 2, 2))


@given(automata())
def test_a_dffa_file_gives_the_same_automaton_back(model):
    assert spelled(dffa_from_bytes(dffa_to_bytes(model))) == spelled(model)


@pytest.mark.parametrize(
    ("field", "value", "complaint"),
    [
        ("counts", [6, 6, math.nan], "not a positive number"),
        ("counts", [6, 6, math.inf], "not a positive number"),
        ("counts", [6, 6, -2], "not a positive number"),
        ("counts", [6, 6], "incomplete"),
        ("counts", [6, 5, 2], "differ"),
        ("targets", [1, 2, 3], "no state"),
        ("targets", [1, 1, 2], "cannot be reached"),
        ("sources", [0, 1, 1], "two transitions"),
        ("stops", [6, 0, 0], "no case can end"),
        ("stops", [], "no state"),
        ("labels", [0, 1, 2], "not those of its transitions"),
        ("activities", ["a", "b", "unused"], "not those of its transitions"),
        ("activities", ["a", "b", "a"], "twice"),
    ],
)
def test_a_damaged_automaton_is_refused(field, value, complaint):
    message = dffa_to_message(MODEL)
    getattr(message, field)[:] = value
    with pytest.raises(InputError, match=complaint):
        dffa_from_bytes(message.SerializeToString())


@pytest.mark.parametrize("data", [b"", b"not protobuf", b"\x08\x02"])
def test_other_bytes_are_refused(data):
    with pytest.raises(InputError, match="Cannot read"):
        dffa_from_bytes(data)


@given(automata())
def test_written_chances_leave_a_stop_only_where_there_is_one(model):
    left = [Fraction(1)] * model.states
    for step in json.loads(to_sdfa(model), parse_float=Fraction)["transitions"]:
        left[step["from"]] -= step["prob"]
    assert [np.sign(share) for share in left] == np.sign(model.stops).tolist()


def test_no_chance_is_rounded_to_zero():
    model = automaton(1e12 + 2, [1, 1e12 + 1], (0, "a", 1, 1e12), (0, "b", 1, 1))
    assert replay(from_sdfa(to_sdfa(model)), traces_of({"": 1, "a": 1, "b": 1})).fits.all()


@given(automata())
def test_an_sdfa_file_gives_the_counts_of_one_case(model):
    read = from_sdfa(to_sdfa(model))
    assert read.counts * model.starts == pytest.approx(model.counts, rel=1e-4)
    assert read.stops * model.starts == pytest.approx(model.stops, rel=1e-4)


def sdfa(*steps, initial=0):
    rows = [dict(zip(("from", "label", "to", "prob"), step, strict=True)) for step in steps]
    return json.dumps({"initialState": initial, "transitions": rows})


def test_fractions_and_any_initial_state_are_read():
    model = from_sdfa(sdfa((7, "a", 3, "1/4"), (7, "b", 3, "0.75"), (9, "c", 3, 1), initial=7))
    assert spelled(model) == (1, [0, 1], (0, "a", 1, 0.25), (0, "b", 1, 0.75))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "[" * 100_000,
        '{"initialState": 0}',
        sdfa((0, "a", 1, 1.5)),
        sdfa((0, "a", 1, -0.5)),
        sdfa((0, "a", 1, "1/0")),
        sdfa((0, "a", 1, "often")),
        sdfa((0, "a", 1, math.nan)),
        sdfa((0, "a", 0, 1)),
        sdfa((0, "a", 1, 0.5), (0, "a", 2, 0.5)),
    ],
    ids=lambda text: text[-40:],
)
def test_a_bad_sdfa_file_is_refused(text):
    with pytest.raises(InputError, match="Cannot read"):
        from_sdfa(text)


def test_joining_equal_labels_gives_the_directly_follows_graph():
    joined = automaton(6, [0, 0, 6], (0, "a", 1, 6), (1, "b", 2, 6), (2, "b", 2, 6))
    chain = automaton(6, [0, 0, 0, 6], (0, "a", 1, 6), (1, "b", 2, 6), (2, "b", 3, 6))
    assert spelled(directly_follows(chain)) == spelled(joined)
