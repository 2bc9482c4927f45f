"""A stored model reads new events as it read its own, however few they are."""

import inspect
import json
from pathlib import Path

import polars as pl
import pytest

import fedpm

REUSE = Path(__file__).parent.parent / "logs" / "exports" / "reuse"
QUICK = {"population": 4, "generations": 1, "progress": False}
STEPS = ["Öffnen", "Prüfen", "Schließen"]


def stored(log, folder, **options):
    fedpm.discover(log, out=folder, **QUICK, **options)
    return fedpm.ProcessModel.load(folder)


def export(path, cases, day=lambda case: 1 + case):
    lines = ["Nr;Activity;Schritt;Wann;Stand"]
    for case in cases:
        for hour, step in enumerate(STEPS, start=9):
            state = "zu" if case > 2 and step == STEPS[-1] else "offen"
            lines.append(f"{case};edit;{step};{day(case):02}/02/2024 {hour}:00;{state}")
    path.write_text("\n".join(lines), "cp1252")
    return path


def test_the_lifecycle_is_not_decided_again(tmp_path):
    model = stored(REUSE / "status_train.csv", tmp_path / "job")
    assert model.score(REUSE / "status_new.csv").cases["fits"].to_list() == [True] * 3


def test_repeats_are_collapsed_again(tmp_path):
    model = stored(REUSE / "collapse_repeats.csv", tmp_path / "job", collapse_repeats=True)
    assert model.score(REUSE / "collapse_repeats.csv").coverage == 1
    assert model.score(REUSE / "collapse_repeats.csv", collapse_repeats=False).coverage == 0


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    root = tmp_path_factory.mktemp("reuse")
    (table := root / "names.csv").write_text("Öffnen,Open\nPrüfen,Check\nSchließen,Close\n")
    options = {"case": "Nr", "activity": "Schritt", "timestamp": "Wann", "rename": table}
    stored(export(root / "all.csv", range(25)), root / "job", complete_when="Stand=zu", **options)
    table.unlink()
    return root / "job"


def test_columns_names_dates_and_endings_hold_for_one_open_case(job, tmp_path, cli):
    scored = cli("score", job, export(tmp_path / "one.csv", [1]), "--out", "-")
    assert pl.read_csv(scored.stdout.encode())["fits"].to_list() == [True]
    assert "100.0%" in scored.stderr


@pytest.mark.parametrize("read", [list, fedpm.read_log])
def test_events_in_another_layout_are_still_renamed(job, read):
    events = [
        {"case": "x", "activity": step, "timestamp": f"2024-02-01T0{hour}:00"}
        for hour, step in enumerate(STEPS)
    ]
    assert fedpm.ProcessModel.load(job).score(read(events)).coverage == 1


def test_what_is_typed_wins_and_is_checked(job, tmp_path):
    model, log = fedpm.ProcessModel.load(job), export(tmp_path / "one.csv", [1])
    assert model.score(log, rename={"Öffnen": "Close"}).coverage == 0
    with pytest.raises(fedpm.InputError, match="no column 'Nummer'"):
        model.score(log, case="Nummer")
    with pytest.raises(fedpm.InputError, match="31/02/2024"):
        model.score(export(tmp_path / "bad.csv", [1], day=lambda _: 31))


def test_a_plan_holds_no_path(job):
    (plan,) = json.loads((job / "reading.json").read_text())["plans"].values()
    assert (plan["time_format"], plan["rename_activity"][0]) == ("day-first", ["Öffnen", "Open"])
    assert str(job.parent) not in json.dumps(plan)


def test_keywords_show_in_help_and_a_misspelt_one_gets_a_suggestion():
    assert inspect.signature(fedpm.discover).parameters["max_size"].default == 1000
    assert "timezone: The zone of times" in fedpm.read_log.__doc__
    for call in (fedpm.discover, fedpm.measure, fedpm.train, fedpm.inspect, fedpm.read_log):
        with pytest.raises(fedpm.InputError, match=r"Did you mean timezone\?"):
            call("log.csv", time_zone="UTC")
