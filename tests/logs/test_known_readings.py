"""Files whose right reading is known."""

import json
from itertools import batched
from pathlib import Path

import pytest

import fedpm
from tests.logs.samples import events_of, read

INPUTS = Path(__file__).parent / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_text("utf-8"))
EXPORTS = Path(__file__).parent / "exports"
EXPECTED_OF_EXPORTS = json.loads((EXPORTS / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED_OF_EXPORTS)
def test_exports_of_common_systems(name):
    expected = {f: v for f, v in EXPECTED_OF_EXPORTS[name].items() if f not in ("why", "options")}
    given = EXPECTED_OF_EXPORTS[name].get("options", [])
    options = {flag.removeprefix("--"): value for flag, value in batched(given, 2, strict=True)}
    found = fedpm.inspect(EXPORTS / name, **options).to_dict()
    found["traces"] = sorted(variant["activities"] for variant in found["top_variants"])
    assert {field: found[field] for field in expected} == expected


@pytest.mark.parametrize("name", EXPECTED)
def test_inputs_that_trip_other_tools(name):
    expected = {field: value for field, value in EXPECTED[name].items() if field != "why"}
    if "refused" in expected:
        with pytest.raises(fedpm.InputError, match=expected["refused"]):
            fedpm.inspect(INPUTS / name)
        return
    found = fedpm.inspect(INPUTS / name).to_dict()
    found["traces"] = [variant["activities"] for variant in found["top_variants"]]
    assert {field: found[field] for field in expected} == expected


@pytest.mark.parametrize(
    ("name", "cases", "events"),
    [
        ("apromore_missing_header.xes", 1, 2),
        ("apromore_missing_timestamps.xes", 6, 23),
        ("apromore_non_ascii.xes", 2, 5),
        ("apromore_semicolon.csv", 2, 3),
        ("apromore_valid.xlsx", 2, 3),
        ("apromore_start_complete_overlapping.xes", 6, 23),
        ("berti_cp1252.csv", 5, 5),
        ("derived_latin1.xes", 6, 42),
        ("disco_production_start_complete.csv", 225, 4903),
        ("ebi_a_b.xes", 2, 2),
        ("pm4py_roadtraffic100.csv", 100, 390),
        ("pm4py_running_example.xes", 6, 42),
        ("r4pm_xes20_nested_globals_classifiers.xes", 1, 2),
    ],
)
def test_files_that_other_tools_wrote(data, name, cases, events):
    found = fedpm.inspect(data / "formats" / name)
    assert (found.cases, found.events) == (cases, events)


def test_details_of_files_that_other_tools_wrote(data):
    def inspect(name, **options):
        return fedpm.inspect(data / "formats" / name, **options)

    assert inspect("apromore_start_complete_overlapping.xes", lifecycle="all").events == 49
    assert "1 event with no time" in str(inspect("apromore_missing_timestamps.xes"))
    assert {"Início", "Tâche A"} <= set(inspect("berti_cp1252.csv").activities)
    assert len(inspect("derived_latin1.xes").activities) == 8
    assert events_of(data / "formats/pm4py_running_example.xes") == events_of(
        data / "formats/pm4py_running_example_semicolon.csv"
    )
    with pytest.raises(fedpm.InputError, match="no events"):
        inspect("apromore_empty_log.xes")
    with pytest.raises(fedpm.InputError, match="Case1"):
        inspect("apromore_no_concept_name.xes")


@pytest.mark.parametrize(
    ("name", "counts", "labels"),
    [
        ("sepsis.xes.gz", (1050, 15214, 16, 846), 16),
        ("bpi2012.xes.gz", (13087, 262200, 24, 4366), 36),
        ("bpi2013_incidents.xes.gz", (7554, 65533, 4, 1511), 13),
        ("bpi2020_request_for_payment.xes.gz", (6886, 36796, 19, 89), 19),
        ("helpdesk.xes.gz", (4580, 21348, 14, 226), 14),
        ("nasa_cev.xes.gz", (2566, 73638, 47, 2513), 94),
        ("road_traffic_fines.xes.gz", (150370, 561470, 11, 231), 11),
        ("bpi2015_1.xes.gz", (1199, 52217, 398, 1170), 398),
        ("bpi2015_2.xes.gz", (832, 44354, 410, 828), 410),
        ("bpi2015_3.xes.gz", (1409, 59681, 383, 1349), 383),
        ("bpi2015_4.xes.gz", (1053, 47293, 356, 1049), 356),
        ("bpi2015_5.xes.gz", (1156, 59083, 389, 1153), 389),
        ("bpi2019_one_per_variant.xes.gz", (11973, 338247, 42, 11973), 42),
        ("bpi2017_sample.csv.gz", (1878, 23941, 22, 414), 22),
    ],
)
def test_public_logs(data, name, counts, labels):
    log = read(data / "logs" / name)
    found = fedpm.inspect(log, lifecycle="all")
    assert (found.cases, found.events, len(found.activities), found.variants) == counts
    assert len(fedpm.inspect(log, lifecycle="label").activities) == labels


def test_every_event_of_sepsis_agrees_with_r4pm(data):
    r4pm = pytest.importorskip("r4pm")
    path = data / "logs/sepsis.xes.gz"
    theirs = r4pm.df.import_xes(str(path))[0]
    rows = theirs.select("case:concept:name", "concept:name", "time:timestamp").rows()
    assert events_of(path) == [(case, name, time.replace(tzinfo=None)) for case, name, time in rows]
