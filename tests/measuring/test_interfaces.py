"""Measuring as its users call it, and the files that it leaves."""

import json
from importlib.resources import files

import polars as pl
import pytest

import fedpm
from fedpm.demo.generator import generate_sites
from tests.federation.rig import frame_of
from tests.maps.samples import AWKWARD
from tests.measuring.test_norm import PARALLEL, drawn

pytestmark = pytest.mark.filterwarnings("ignore::Warning")

RULES = files("fedpm.demo") / "rules.toml"
SEPSIS_RULE = {
    "name": "Antibiotics within an hour",
    "after": "ER Sepsis Triage",
    "expect": "IV Antibiotics",
    "within": "1h",
}


def test_the_command_writes_figures_that_the_site_can_trace_to_its_cases(cli, tmp_path):
    for name, frame in generate_sites(900).items():
        frame.write_csv(tmp_path / f"{name}.csv")
    out, log = tmp_path / "out", tmp_path / "factory.csv"
    said = cli(
        "simulate", "measure", *tmp_path.glob("*.csv"), "--rules", RULES, "--out", out
    ).stdout
    assert "Its cases take" in said
    result = json.loads((out / "result.json").read_text())
    assert {"from", "to", "count", "cases", "wait_seconds"} <= result["all"]["steps"][0].keys()
    steps = pl.read_csv(out / "tables/steps.csv")
    assert steps["count"].to_list() == [step["count"] for step in result["all"]["steps"]]
    (own,) = (site["own"] for site in result["sites"] if site["name"] == "factory")
    for against in (out, RULES):
        cli("score", against, log, "--out", tmp_path / "broken.csv")
        broken = dict(pl.read_csv(tmp_path / "broken.csv")["breaks"].value_counts().rows())
        assert broken == {rule["name"]: rule["applies"] - rule["met"] for rule in own["rules"]}
    cli("export", out, "--times", "--arcs", 5, "--to", tmp_path / "map.svg")
    assert "5 of" in (tmp_path / "map.svg").read_text()


def test_score_takes_a_norm(cli, tmp_path):
    frame_of(["abcz", "abz", "bcz"]).write_csv(log := tmp_path / "log.csv")
    norm = drawn(PARALLEL, tmp_path / "norm.pnml")
    done = cli("score", norm, log, "--json", "--complete-when", "z")
    (checked,) = json.loads(done.stdout)["checks"]
    assert (checked["applies"], checked["met"]) == (3, 1)
    where = [(case["case"], case["position"], case["activity"]) for case in checked["cases"]]
    assert where == [("case-1", 2, "z"), ("case-2", 0, "b")]
    assert "has no 'd'" in done.stderr
    assert "“z” after “b”" in cli("score", norm, log, "--complete-when", "z").stdout


def test_the_sepsis_rule_over_three_sites(data):
    options = {"complete_when": "always", "split": 3, "progress": False}
    measured = fedpm.measure(data / "logs/sepsis.xes.gz", rules=[SEPSIS_RULE], **options)
    (rule,) = measured.result.all.rules
    assert (rule.applies, rule.met) == (1049, 342)
    assert rule.seconds.median == pytest.approx(92 * 60, rel=0.02)


def test_users_text_stays_text_in_tables_and_the_page():
    frame = frame_of([AWKWARD] * 40 + [AWKWARD[:-1]] * 40).with_columns(ward=pl.lit("=</td><b>"))
    logs = {"=a": frame.head(280), "<b>x": frame.tail(240)}
    rules = [{"name": "=<b>rule", "expect": "End"}]
    written = fedpm.measure(logs, by="ward", rules=rules, progress=False).report_files()
    for name, text in written.items():
        if name.endswith(".csv"):
            cells = pl.read_csv(text, infer_schema=False).unpivot()["value"]
            assert not cells.str.starts_with("=").any(), name
    assert not [tag for tag in (b"<b>x", b"<b>rule", b"</td><b>") if tag in written["report.html"]]
