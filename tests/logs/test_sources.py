"""One log in several files, on standard input, or as a list."""

import gzip
import json
import os
import threading
from datetime import UTC, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fedpm
from fedpm.simulation.sites import read_sites
from fedpm_client.logs.events.numbering import Numbering
from fedpm_client.logs.sources import source_files
from fedpm_shared.errors import InputError
from fedpm_shared.settings.reading import ReadOptions
from fedpm_shared.settings.training import TrainSettings
from tests.logs.samples import (
    CLEAN,
    CLEAN_EVENTS,
    START,
    events_of,
    frame_of,
    frame_of_traces,
    random_events,
    read,
    traces_of,
    xes_of,
)

MONTH = pl.col("timestamp").dt.month()


def process(cases, seed=0, start=START, first_id=1):
    """Half a year of cases that take some weeks."""
    rng = np.random.default_rng(seed)
    return frame_of(
        (str(first_id + case), activity, start + timedelta(day))
        for case, begin in enumerate(np.sort(rng.uniform(0, 180, cases)))
        for activity, day in zip("abcd", begin + rng.exponential(6, 4).cumsum(), strict=True)
    )


def test_a_folder_of_any_formats_is_one_log(tmp_path):
    events = [("k", name, START + timedelta(days)) for days, name in enumerate("abcde")]
    (tmp_path / "2024").mkdir()
    (tmp_path / "2024/z.xes.gz").write_bytes(gzip.compress(xes_of(events[:1]).encode()))
    (tmp_path / "y.xes").write_text(xes_of(events[1:2]))
    frame_of(events[2:3]).write_parquet(tmp_path / "x.parquet")
    frame_of(events[3:4]).write_parquet(tmp_path / "w[1].parquet")
    frame_of(events[4:]).rename({"case": "Case ID"}).write_csv(tmp_path / "v.txt", separator=";")
    for name in ("README.txt", ".DS_Store", "_SUCCESS", "~$open.xlsx"):
        (tmp_path / name).write_text("no log")
    assert events_of(tmp_path) == events
    assert len(source_files(tmp_path)) == 5
    assert "3 files of another kind: skipped" in read(tmp_path).reading.notes[0]
    assert events_of(tmp_path / "*.parquet") == events[2:4]
    assert events_of(tmp_path.glob("**/*.xes*")) == events[:2]


def test_all_files_decide_the_order_of_day_and_month_and_a_fault_names_its_file(tmp_path):
    (tmp_path / "part-2.csv").write_text("case,activity,time\nk,b,01/02/2024\n")
    (tmp_path / "part-10.csv").write_text("case,activity,time\nk,a,01/02/2024\nk,c,13/02/2024\n")
    assert traces_of(tmp_path) == [["b", "a", "c"]]
    (tmp_path / "part-3.csv").write_text("case,activity,time\nk,b,soon\n")
    with pytest.raises(InputError, match=r"part-3\.csv, row 2: 'soon'"):
        read(tmp_path)
    with pytest.raises(InputError, match="holds no log"):
        read(tmp_path / "*.xes")


def test_exports_that_overlap_count_each_event_once():
    whole = process(50)
    whole = pl.concat([whole, whole.filter(activity="b")])
    log = read([whole.filter(MONTH <= 6), whole.filter(MONTH >= 5), whole.filter(MONTH == 6)])
    assert sorted(events_of(log)) == sorted(events_of(whole))
    assert "that another file has too: counted once" in log.reading.notes[0]


def test_a_cut_between_two_equal_rows_loses_neither():
    whole = frame_of([("k", "a", START)] * 2 + [("j", "a", START)] * 2)
    assert events_of([whole[:1], whole[1:]]) == events_of(whole)


def test_standard_input(cli, tmp_path):
    assert json.loads(cli("inspect", "-", "--json", input=CLEAN).stdout)["events"] == 2
    assert "standard input is empty" in cli("inspect", "-", input="", status=2).stderr


def test_a_pipe_can_be_read_again(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    content = gzip.compress(xes_of(CLEAN_EVENTS).encode())
    threading.Thread(target=pipe.write_bytes, args=[content]).start()
    log = read(pipe)
    assert events_of(log) == CLEAN_EVENTS
    assert traces_of(log, timestamp="none") == [["Prüfung", "Close"]]


@given(random_events(), st.sampled_from([str, lambda t: t, lambda t: t.replace(tzinfo=UTC)]))
def test_random_logs_come_back_from_dicts(events, spell):
    dicts = [{"case": c, "activity": a, "timestamp": spell(time)} for c, a, time in events]
    assert events_of(dicts) == events


def test_dicts_may_lack_keys_and_mix_types():
    events = [
        {"case": 7, "activity": "a", "timestamp": START, "cost": 1.0},
        {"case": "7", "activity": "b", "timestamp": "2024-03-14", "extra": {"x": []}},
        {"case": 7.0, "activity": "c", "cost": "1"},
    ]
    log = fedpm.read_log(iter(events), attributes=["cost"])
    assert (log.cases, log.log.attributes["cost"].to_list()) == (1, ["1", None, "1"])
    with pytest.raises(InputError, match="only dicts"):
        read([*events, "log.csv"])
    with pytest.raises(InputError, match="no events"):
        read([])


@given(st.lists(st.lists(st.integers(0, 40), min_size=1), min_size=1))
def test_values_are_numbered_as_a_dict_numbers_them(batches):
    numbering, plain = Numbering(), {}
    for batch in batches:
        known = len(plain)
        numbers, new = numbering.add(pl.DataFrame({"value": map(str, batch)}))
        assert numbers.tolist() == [plain.setdefault(value, len(plain)) for value in batch]
        assert new.tolist() == [batch.index(value) for value in list(plain)[known:]]


def sites_of(logs, **options):
    return read_sites(logs, ReadOptions(**options), TrainSettings())


def test_a_list_is_one_log_for_each_site_unless_it_holds_events(tmp_path):
    (folder := tmp_path / "north.2024").mkdir()
    (folder / "a.csv").write_text(CLEAN)
    events = frame_of_traces(["ab", "c"]).to_dicts()
    assert [log.cases for log in sites_of(events).values()] == [2]
    assert list(sites_of([folder, events, [folder]])) == ["north.2024", "site-2", "site-3"]


@pytest.mark.parametrize(
    "periods",
    [[(m, m) for m in range(3, 13)], [(3, 6), (7, 12)], [(3, 6), (6, 12)], [(3, 6), (3, 12)]],
    ids=["months", "halves", "overlapping", "cumulative"],
)
def test_the_periods_of_one_log_are_refused_as_sites(periods, caplog):
    parts = [part for p in periods if len(part := process(300).filter(MONTH.is_between(*p)))]
    with pytest.raises(InputError, match=r"where one log would have 300.*give their folder"):
        sites_of(parts)
    assert read(parts).cases == 300
    assert len(sites_of(dict(enumerate(parts)))) == len(parts)
    assert "share" in caplog.text


@pytest.mark.parametrize("later", [0, 400])
def test_sites_that_number_their_cases_are_only_told(later, caplog):
    start = START + timedelta(later)
    assert len(sites_of([process(300), process(100, 1, start), process(200, 2, start)])) == 3
    assert "share 200 case ids" in caplog.text
    caplog.clear()
    sites_of([process(300), process(300, 1, first_id=300)])
    assert not caplog.text


def test_the_command_takes_periods_as_sites_only_when_told(cli, tmp_path):
    process(60).filter(MONTH <= 6).write_csv(tmp_path / "a.csv")
    process(60).filter(MONTH > 6).write_csv(tmp_path / "b.csv")
    command = ["simulate", "discover", *tmp_path.iterdir(), "--out", tmp_path / "out"]
    assert "--separate-sites" in cli(*command, status=2).stderr
    told = cli(*command, "--separate-sites", "--since", "2030-01-01", status=2).stderr
    assert "share" in told and "No case is left after --since" in told
