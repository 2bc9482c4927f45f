"""Renaming by a dict, and by patterns."""

import pytest

import fedpm
from fedpm_client.logs.reading import read_log
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import ReadingPlan
from tests.logs.samples import frame_of_traces, read, traces_of


def renamed(names, **options):
    return traces_of(frame_of_traces([names]), **options)[0]


def test_exact_names_win_and_then_the_pattern_that_spells_out_most(save):
    table = {
        "*": "other",
        "01_H_1*": "intake",
        "01_h_19*": "late",
        "01_H_195": "own",
        "*[x]?": "odd",
    }
    names = ["01_H_110", "01_H_190", "01_H_195", "02_H_1", "a[x]?", "ax1"]
    expected = ["intake", "late", "own", "other", "odd", "other"]
    assert renamed(names, rename=table) == expected
    assert renamed(names, rename=save("\n".join(map(",".join, table.items())))) == expected
    assert renamed(names, rename_activity=list(map("=".join, table.items()))) == expected


def test_a_star_in_a_name_of_the_log_is_no_pattern_nor_becomes_one_under_its_plan():
    log = read(frame_of_traces([["Pay*", "Pay later"]]), rename={"pay*": "x"})
    assert traces_of(log) == [["x", "Pay later"]]
    plan = ReadingPlan.model_validate_json(log.plan.model_dump_json())
    assert traces_of(read_log(frame_of_traces([["Pay later"]]), plan)) == [["Pay later"]]
    assert renamed(["a*b", "ab"], rename={r"a\**": "x"}) == ["x", "ab"]


def test_a_dict_may_have_numbers_and_must_have_names():
    assert renamed(["10"], rename={10: "ten"}) == ["ten"]
    with pytest.raises(InputError, match="not a local name and a shared name"):
        renamed(["a"], rename={"a": None})


def test_ten_lines_make_ten_phases_of_bpi_2015(data):
    phases = {f"01_HOOFD_{n}*": f"Phase {n}" for n in range(9)} | {"*": "Subprocess"}
    log = read(data / "logs/bpi2015_1.xes.gz")
    names = log.to_polars()["activity"]
    found = fedpm.inspect(log, rename=phases).activities
    assert set(found) <= set(phases.values()) and sum(found.values()) == len(names)
    assert found["Phase 1"] == names.str.starts_with("01_HOOFD_1").sum()
