import csv
import json

import polars as pl
import pytest

import fedpm
from fedpm.demo.generator import generate_sites
from fedpm.discovery.process_model import ProcessModel
from fedpm_shared.results.folder import write_folder
from tests.maps.samples import ORDERS, discovery


def write_log(path, traces):
    rows = [(case, name) for case, trace in traces.items() for name in trace]
    pl.DataFrame(rows, ["case", "activity"], orient="row").write_csv(path)
    return path


@pytest.mark.parametrize(
    ("background", "relevance"),
    [("uniform", 2.622556249), ("zero-order", 5.814118134), ("restricted", 3.622556249)],
)
def test_the_worked_example_scores_as_in_entropia(tmp_path, background, relevance):
    steps = [(0, 1, "a", 1), (1, 2, "b", 1), (2, 2, "b", 0.25)]
    transitions = [dict(zip(("from", "to", "label", "prob"), one, strict=True)) for one in steps]
    (tmp_path / "m.sdfa").write_text(json.dumps({"initialState": 0, "transitions": transitions}))
    log = write_log(tmp_path / "log.csv", dict(enumerate(["ab"] * 4 + ["abb"] * 2 + ["a", "c"])))
    scored = ProcessModel.load(tmp_path / "m.sdfa").score(log, background=background)
    assert (scored.relevance, scored.coverage, scored.size) == pytest.approx((relevance, 0.75, 6))


def test_the_command_says_where_cases_leave_the_model(tmp_path, cli):
    write_folder(tmp_path / "job", discovery(ORDERS).files())
    traces = {"usual": ORDERS[0], "rare": ORDERS[-1], "cut": ["Order"], "=odd": ["Order", "=1+1"]}
    log = write_log(tmp_path / "log.csv", traces)

    printed = json.loads(cli("score", tmp_path / "job", log, "--json").stdout)
    assert (printed["coverage"], printed["size"]) == (0.5, 16)
    assert [case["case"] for case in printed["least_likely"]] == ["rare", "usual"]
    departures = [(case["position"], case["activity"]) for case in printed["deviating"]]
    assert departures == [(1, "=1+1"), (1, None)]

    shown = cli("score", tmp_path / "job/models/01.sdfa", log, "--out", tmp_path / "cases.csv")
    assert "2 of 4 cases fit" in shown.stdout
    assert "Ship, Bill, Check" in shown.stdout
    worst, *others = csv.DictReader((tmp_path / "cases.csv").read_text().splitlines())
    assert (worst["case"], worst["activity"], len(others)) == ("'=odd", "'=1+1", 3)

    assert "would replace" in cli("score", tmp_path / "job", log, "--out", log, status=2).stderr


@pytest.mark.parametrize("options", [{"max_activities": 8}, {"drop_activity": ["Send order"]}])
def test_the_pooled_log_repeats_the_relevance_of_the_job(tmp_path, options):
    sites = generate_sites(200)
    quick = {"population": 8, "generations": 2, "max_size": 60, "progress": False}
    found = fedpm.discover(sites, out=tmp_path / "job", min_cases=1, **quick, **options)
    pooled = pl.concat(sites.values())
    for reported in found.result.models:
        scored = ProcessModel.load(tmp_path / "job" / reported.file).score(pooled)
        assert scored.relevance == pytest.approx(reported.relevance, abs=1e-5)
    overruled = found.selected.score(pooled, drop_activity=["Create order"])
    assert overruled.coverage < found.selected.coverage


def test_activities_match_in_any_letter_case_unless_the_log_has_both(tmp_path, caplog):
    write_folder(tmp_path / "job", discovery(ORDERS).files())

    def coverage(*traces):
        log = write_log(tmp_path / "log.csv", dict(enumerate(traces)))
        return ProcessModel.load(tmp_path / "job").score(log).coverage

    shouted = [name.upper() for name in ORDERS[0]]
    assert (coverage(shouted), coverage(shouted, ORDERS[0])) == (1, 0.5)
    assert "none of the log's activities" not in caplog.text
    assert coverage(["Bestellung"]) == 0
    assert "none of the log's activities" in caplog.text
