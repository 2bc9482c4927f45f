"""`fedpm inspect`, and tables that are safe in a spreadsheet."""

import json

import polars as pl
import pytest

import fedpm
from fedpm.tables import write_csv
from tests.logs.samples import CLEAN, START, frame_of_traces


def test_the_summary():
    frame = frame_of_traces(["abc", "abc", "abbx"])
    frame[1, "timestamp"] = START
    found = fedpm.inspect(frame, min_cases=2)
    assert (found.cases, found.events, found.variants) == (3, 10, 2)
    assert found.activities == {"b": 4, "a": 3, "c": 2, "x": 1}
    assert found.to_dict()["top_variants"][0] == {"activities": ["a", "b", "c"], "cases": 2}
    assert (found.start, found.end) == ("2024-03-13T09:00:00+00:00", "2024-03-15T12:00:00+00:00")
    assert found.tie_share == 1 / 7
    assert (found.case_seconds.median, found.case_seconds.most) == (7200, 10800)
    held = found.held_back
    assert (held.activities, held.events, held.steps, held.cases) == (["x"], 1, 3, 1)


def test_what_a_filter_leaves_out_is_counted():
    found = fedpm.inspect(frame_of_traces(["ab", "b"]), drop_activity=["b"])
    assert found.notes == ["--drop-activity left out 2 events, and with them 1 case."]
    assert "Cases: 0" in str(fedpm.inspect(frame_of_traces(["ab"]), keep_activity=["z"]))


def test_the_command(cli, save):
    path = save(CLEAN.replace("Close", "\x1b[31m[b]"))
    found = json.loads(cli("inspect", path, "--json", "--timezone", "Asia/Tokyo").stdout)
    assert (found["format"], found["events"], found["start"]) == (1, 2, "2024-03-13T00:00:00+00:00")
    assert "Prüfung > \\x1b[31m[b]" in cli("inspect", path).stdout
    assert "no column 'id'" in cli("inspect", path, "--case", "id", status=2).stderr


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    texts = ["=1+1", " @x", "-a", "-7", "a=b", None]
    write_csv(pl.DataFrame({"=name": texts, "number": -1}), tmp_path / "table.csv")
    written = pl.read_csv(tmp_path / "table.csv")
    assert written["'=name"].to_list() == ["'=1+1", "' @x", "'-a", "-7", "a=b", None]
    assert written["number"].to_list() == [-1] * 6


def test_a_failed_write_leaves_nothing(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(fedpm.InputError, match="Cannot write"):
        write_csv(pl.DataFrame({"a": [1]}), tmp_path / "file" / "table.csv")
    with pytest.raises(fedpm.InputError, match="written as CSV"):
        write_csv(pl.DataFrame({"a": [1]}), tmp_path / "table.xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_a_table_replaces_only_one_of_its_kind(tmp_path):
    path = tmp_path / "table.csv"
    path.touch()
    for position in (1, 2):
        write_csv(pl.DataFrame({"case": ["a"], "position": [position]}), path)
    with pytest.raises(fedpm.InputError, match="would replace"):
        write_csv(pl.DataFrame({"case": ["a"], "events": [3]}), path)
    assert path.read_text() == "case,position\na,2\n"
