import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedpm_client.logs.cases.rules import Judge
from fedpm_shared.settings.rules import CaseRule, rules_in
from tests.federation.rig import frame_of
from tests.prediction.samples import log_of

TRACES = st.lists(st.text("abcz", min_size=1, max_size=7), min_size=1, max_size=8)


def verdicts(traces, min_cases=1, **rule):
    """One letter a case: met, broken or not counted. Cases that end in z are finished."""
    log = log_of(frame_of([*traces, "z"]), complete_when="z")
    found = Judge(log, min_cases).verdicts(CaseRule(name="r", **rule))
    return "".join(np.where(found.met, "m", np.where(found.broken, "b", "-")))[:-1]


@given(TRACES, st.integers(1, 40))
def test_a_deadline_agrees_with_a_plain_reading(traces, hours):
    def plainly(case, trace):
        if "a" not in trace:
            return "-"
        start = trace.index("a")
        if "b" in trace[start + 1 :]:
            return "m" if trace.index("b", start + 1) - start <= hours else "b"
        waited = 24 * (len(traces) - case) - start
        return "b" if trace.endswith("z") or waited > hours else "-"

    expected = "".join(plainly(*pair) for pair in enumerate(traces))
    assert verdicts(traces, after="a", expect="B", within=f"{hours}h") == expected


@pytest.mark.parametrize(
    ("rule", "traces", "expected"),
    [
        ({"expect": "b"}, ["bz", "az", "a", "ab"], "mb-m"),
        ({"after": "a", "expect": "a"}, ["aaz", "az"], "mb"),
        ({"within": "2 hours"}, ["abz", "abcz", "a"], "mbb"),
        ({"after": "b", "within": "1h"}, ["abz", "bcz", "az"], "mb-"),
        ({"never": "b"}, ["az", "ab", "a"], "mb-"),
        ({"after": "a", "never": "b"}, ["baz", "abz", "bz", "a"], "mb--"),
        ({"after": "a", "never": "b", "within": "1h"}, ["acbz", "abz", "a"], "mbm"),
        ({"activity": "b", "only_after": "a"}, ["ab", "bab", "az", "bz"], "mb-b"),
        ({"activity": "b", "at_most": 1}, ["bz", "bab", "b", "az"], "mb--"),
    ],
)
def test_each_form_of_rule(rule, traces, expected):
    assert verdicts(traces, **rule) == expected


def test_a_rare_activity_counts_as_absent():
    traces = ["abz"] * 2 + ["az"] * 3
    assert verdicts(traces, 3, after="a", expect="b") == verdicts(traces, 3, after="a", expect="x")
    assert verdicts(traces, 2, after="a", expect="b") == "mmbbb"


@pytest.mark.parametrize(
    ("pair", "met", "broken"),
    [("ab", [1, 0, 0, 0], [0, 1, 0, 0]), ("aa", [0, 1, 0, 0], [0, 0, 0, 1])],
)
def test_different_people(pair, met, broken):
    people = pl.Series(["ann", "bob", "ann", "bob", "bob", "ann", None, "eve", "eve"])
    frame = frame_of(["ab", "aab", "ab", "aa"]).with_columns(resource=people)
    rule = CaseRule(name="r", different_people=tuple(pair))
    found = Judge(log_of(frame, attributes=rule.attributes)).verdicts(rule)
    assert (found.met.tolist(), found.broken.tolist()) == (met, broken)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("1h", 3600),
        ("90 Min", 5400),
        ("1h30m", 5400),
        ("1.5 days", 129600),
        ("30s", 30),
        ("2 weeks", 1209600),
    ],
)
def test_times_as_people_type_them(text, seconds):
    assert CaseRule(name="r", within=text).seconds == seconds


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[rule]\nname = "r"', r"\[\[rule\]\]"),
        ('[[rule]]\nname = "r"\nwithin = 60', "rule 1: within: give a time with its unit"),
        ('[[rule]]\nname = "r"\nwithin = "5 ms"', "unit"),
        ('[[rule]]\nname = "r"\nexpects = "a"', "expects"),
        ('[[rule]]\nname = "r"\nafter = "a"', "give expect"),
        ('[[rule]]\nname = "r"\nexpect = "a"\nnever = "b"', "give expect"),
    ],
)
def test_a_mistake_names_the_rule(text, message):
    with pytest.raises(ValueError, match=message):
        rules_in(text)


def test_the_sepsis_rule(data):
    rule = CaseRule(name="r", after="ER Sepsis Triage", expect="IV Antibiotics", within="1h")
    found = Judge(log_of(data / "logs" / "sepsis.xes.gz")).verdicts(rule)
    assert (found.applies.sum(), found.met.sum()) == (1049, 342)
    assert round(np.nanmedian(found.seconds) / 60) == 92
