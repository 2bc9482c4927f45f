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


def trained(log, folder, **options):
    small = {"rounds": 2, "embedding": 8, "hidden": 8, "holdout": "random", "progress": False}
    fedpm.train(log, out=folder, **small, **options)
    return fedpm.Predictor.load(folder)


def test_a_predictor_does_not_decide_the_lifecycle_again(tmp_path):
    predictor = trained(REUSE / "status_train.csv", tmp_path / "job", complete_when="always")
    assert predictor.predict(REUSE / "status_new.csv")["position"].to_list() == [4] * 3


def test_a_number_is_one_value_however_it_is_spelled(tmp_path):
    log = REUSE / "priority_train.csv"
    predictor = trained(log, tmp_path / "job", attribute="priority")
    whole, decimal = (predictor.predict(REUSE / f"priority_{of}.csv") for of in ("int", "float"))
    assert whole.equals(decimal)
    other = pl.read_csv(REUSE / "priority_int.csv").with_columns(priority=3 - pl.col("priority"))
    assert not whole.equals(predictor.predict(other))


def test_a_case_that_gets_no_row_is_named(tmp_path, cli):
    trained(REUSE / "priority_train.csv", tmp_path / "job")
    done = cli("predict", tmp_path / "job", REUSE / "predict_only_scheduled.csv", "--out", "-")
    assert "b" not in pl.read_csv(done.stdout.encode())["case"]
    assert "Cases with no row: 1 ('b')" in done.stderr


def test_a_predictor_keeps_columns_and_endings_also_once_personalized(tmp_path):
    options = {"case": "Nr", "activity": "Schritt", "timestamp": "Wann", "personal": False}
    log = export(tmp_path / "all.csv", range(25))
    predictor = trained(log, tmp_path / "job", complete_when="Stand=zu", **options)
    predictor.personalize(log).save(tmp_path / "mine")
    for folder in ("job", "mine"):
        stored, new = fedpm.Predictor.load(tmp_path / folder), export(tmp_path / "new.csv", [2, 3])
        table, _ = stored.predict_with_notes(new)
        assert table["finished"].to_list() == [False, True]
        assert (table["last_activity"][0], table["last_time"][0].month) == (STEPS[-1], 2)
        assert len(stored.predict_with_notes(new, complete_when="Stand=zu")[0]) == 1
    with pytest.raises(fedpm.InputError, match=r"Did you mean as_of\?"):
        predictor.predict(log, asof="now")
