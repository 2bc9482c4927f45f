"""CSV, Parquet, workbooks and frames."""

import csv
import gzip
import io
import zipfile
from datetime import date, datetime, time, timedelta

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import fedpm
from fedpm_client.logs.formats import delimited, files
from fedpm_shared.errors import InputError
from tests.logs.samples import (
    CLEAN,
    CLEAN_EVENTS,
    START,
    events_of,
    frame_of,
    random_events,
    read,
    traces_of,
    xes_of,
)

HEADER, FIRST, SECOND = CLEAN.splitlines()


def zipped(**members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def workbook(**sheets):
    packed = io.BytesIO()
    options = {"default_date_format": "yyyy-mm-dd hh:mm", "strings_to_formulas": False}
    with xlsxwriter.Workbook(packed, options | {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return packed.getvalue()


def parquet(frame):
    frame.write_parquet(packed := io.BytesIO())
    return packed.getvalue()


@given(
    random_events(),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([7, 2**20]),
)
def test_random_logs_come_back_from_csv(save, events, separator, end, encoding, quoting, block):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting)
    writer.writerows([HEADER.split(","), *events])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_CHARACTERS", block)
        patch.setattr(delimited, "MAX_TITLE_ROWS", 0)
        assert events_of(save(text.getvalue().encode(encoding))) == events


@given(random_events())
def test_random_logs_come_back_from_frames(events):
    frame = frame_of(events)
    assert events_of(frame) == events_of(frame.lazy()) == events
    assert events_of(pd.DataFrame(events, columns=frame.columns)) == events
    assert events_of(read(frame).to_polars()) == events


@settings(max_examples=8)
@given(random_events())
def test_random_logs_come_back_from_parquet(save, events):
    assert events_of(save(parquet(frame_of(events)))) == events


def test_damage_inside_a_parquet_file_is_refused_quietly(save, capfd):
    whole = parquet(frame_of(CLEAN_EVENTS))
    with pytest.raises(InputError, match="damaged"):
        read(save(whole[:4] + b"\xff" * 60 + whole[64:]))
    assert not capfd.readouterr().err


@given(random_events())
def test_random_logs_come_back_from_a_workbook(save, events):
    events = [(case, name, moment.replace(microsecond=0)) for case, name, moment in events]
    assert events_of(save(workbook(log=[HEADER.split(","), *events]))) == events


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("cp1252"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("utf-32"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("ü", "u\u0308"),
        CLEAN.rstrip(),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace(",Close", ', "Close"'),
        "sep=;\n" + CLEAN.replace(",", ";"),
        'Cases, by "activity\n\n' + CLEAN,
        f"CASE_ID,Activity Name,Complete Timestamp\n{FIRST}\n{SECOND}\n",
        f"{HEADER}\n{FIRST}\n{HEADER}\n{SECOND}\n",
        f"\ufeff{HEADER}\n{FIRST}\n\ufeff{HEADER}\n{SECOND}\n",
        f'{HEADER},note\n{SECOND},a 5" disk\n{FIRST}\n',
        "Case,Activity,Date,Time\nk1,Prüfung,13.03.2024,09:00\nk1,Close,14.03.2024,17:30\n",
        "case,activity,start,end\nk1,Close,2024-03-14 17:30,\nk1,Prüfung,1.3.24,2024-03-13 9:00\n",
        gzip.compress(CLEAN.encode()),
        zipped(**{"a/log.csv": CLEAN, "__MACOSX/a/._log.csv": "x", "README.txt": "x"}),
        workbook(notes=[["Export"]], log=[["Title"], [], HEADER.split(","), *CLEAN_EVENTS]),
        workbook(
            log=[
                ["case", "activity", "date", "time"],
                ["k1", "Prüfung", date(2024, 3, 13), time(9)],
                ["k1", "Close", "14/03/2024", time(17, 30)],
            ]
        ),
    ],
    ids=lambda content: "",
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(save, content):
    assert events_of(save(content)) == CLEAN_EVENTS


def test_an_accent_far_into_a_file_decides_its_encoding(save):
    content = f"{HEADER}\n" + f"{SECOND}\n" * 50_000 + f"{FIRST}\n"
    assert events_of(save(content.encode("cp1252")))[0] == CLEAN_EVENTS[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no events"),
        (HEADER, "no events"),
        (f"Title\n{CLEAN}\n,Ship,2024-03-15\n", "row 6 has 'Ship', '2024-03-15' and no case id"),
        (f"{CLEAN}Total: 2,,\n{FIRST}\n", "row 4 has the case 'Total: 2' and no activity"),
        (f"{CLEAN}k2,Pick, pack,2024-03-15\n", "row 4 has 4 fields and the header has 3"),
        (f'{CLEAN}k2,"Pick,2024-03-15\nk3,Pack,2024-03-15\n', "row 4 has a quote"),
        (f"{CLEAN}k2,Pi", "cut short: row 4"),
        (f"{CLEAN}k2,Pick,2024-03-15", "cut short: row 4"),
        (f"{CLEAN}\0\0\0", "damaged"),
        ("case,activity,activity\nk,a,b\n", "two columns named 'activity'"),
        ("case,activity,Wann\nk,a,2024-03-13\n", "'Wann' may. Name it with --timestamp"),
        (f"{CLEAN}k,{'a' * 2**21},2024-03-15\n", "row 4 has a field over the limit"),
        ("a" * 2**24, "line over the limit"),
        (b"%PDF-1.4\n\x00\x01\x02\xff", "not a log|is not .* text"),
        (zipped(**{"a.csv": CLEAN, "b.csv": CLEAN}), "must hold one log"),
        (workbook(a=[HEADER.split(",")], b=[HEADER.split(",")]), "Choose a --sheet"),
        (workbook(a=[[], HEADER.split(","), ["k", "a", "soon"]]), "row 3: 'soon'"),
        (workbook(a=[HEADER.split(","), *[[]] * 9000, [None] * 9000 + ["x"]]), "stray cells"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_faults_are_named(save, content, message):
    with pytest.raises(InputError, match=message):
        read(save(content))


@pytest.mark.parametrize(
    "whole",
    [
        gzip.compress(CLEAN.encode()),
        gzip.compress(xes_of(CLEAN_EVENTS).encode()),
        zipped(log=CLEAN),
        workbook(log=[HEADER.split(","), *CLEAN_EVENTS]),
        parquet(frame_of(CLEAN_EVENTS)),
    ],
    ids=["csv.gz", "xes.gz", "zip", "xlsx", "parquet"],
)
@given(where=st.floats(0, 1, exclude_max=True))
def test_a_cut_file_is_refused(save, whole, where):
    with pytest.raises(InputError, match=r"log\.csv"):
        read(save(whole[: int(where * len(whole))]))


@pytest.mark.parametrize(
    "whole",
    [
        gzip.compress(CLEAN.encode()),
        zipped(log=CLEAN),
        workbook(a=[HEADER.split(","), *CLEAN_EVENTS]),
    ],
    ids=["gz", "zip", "xlsx"],
)
@given(where=st.floats(0, 1, exclude_max=True), flip=st.integers(1, 255))
def test_a_damaged_archive_is_refused_or_its_content_is_whole(save, whole, where, flip):
    damaged = bytearray(whole)
    damaged[int(where * len(whole))] ^= flip
    try:
        found = events_of(save(damaged))
    except InputError as error:
        assert "log.csv" in str(error)
    else:
        assert found == CLEAN_EVENTS


def test_a_file_that_unpacks_too_far_is_refused(save, monkeypatch):
    monkeypatch.setattr(files, "ALWAYS_ALLOWED_BYTES", 2**16)
    for packed in (gzip.compress(b"\n" * 2**22), zipped(log="\n" * 2**22)):
        with pytest.raises(InputError, match="unpacks to more than"):
            read(save(packed))


def test_skipped_rows_are_counted(save, caplog):
    log = read(save(f"Title\n{CLEAN},,\n\n{HEADER}\nk1,Ask,\n"))
    assert log.reading.notes == (
        "1 row above the header: skipped.",
        "2 rows with no case, activity or time: skipped.",
        "1 row repeating the header: skipped.",
        "1 event with no time: kept in place.",
    )
    assert caplog.messages == [f"{log.reading.source}: {note}" for note in log.reading.notes]


def test_a_row_with_no_time_stays_behind_the_one_before_it():
    later = START + timedelta(days=1)
    rows = [("k", "first", None), ("k", "c", later), ("j", "x", START), ("k", "d", None)]
    assert traces_of(frame_of([*rows, ("k", "b", START)])) == [["first", "b", "c", "d"], ["x"]]


@pytest.mark.parametrize("rounded", ["4.50001E+11", "4,5E+17"])
def test_ids_that_a_spreadsheet_rounded_are_refused(save, rounded):
    with pytest.raises(InputError, match="row 3: a spreadsheet has rounded"):
        read(save(f"case;activity\n1E+11;a\n{rounded};a\n{rounded};b\n"))


def test_columns_can_be_named_joined_or_left_out(save):
    path = save("Order,Line,Step,Wann,Who\n1,1,b,2024-03-14,x\n1,1,a,2024-03-13,y\n1,2,c,,z\n")
    options = {"case": "order+line", "activity": "STEP"}
    assert traces_of(path, timestamp="Wann", **options) == [["a", "b"], ["c"]]
    assert traces_of(path, timestamp="none", **options) == [["b", "a"], ["c"]]
    log = read(path, ["who"], timestamp="Wann", **options).log
    assert log.attributes["who"].to_list() == ["y", "x", "z"]
    with pytest.raises(InputError, match=r"no column 'When' \(--timestamp\). Its columns are 'Ord"):
        read(path, timestamp="When", **options)


def test_pandas_types_keep_their_meaning():
    frame = pd.DataFrame(
        {
            "case": [7.0, 7.0],
            "activity": pd.Categorical(["b", "a"]),
            "timestamp": pd.to_datetime(["2024-03-13 11:00", "2024-03-13 10:00"]).tz_localize(
                "CET"
            ),
            "owner": pd.array([pd.NA, "x"], dtype=object),
        }
    ).set_index("case")
    assert events_of(frame) == [("7", "a", START), ("7", "b", datetime(2024, 3, 13, 10))]
    assert read(frame, ["owner"]).log.attributes["owner"].to_list() == ["x", None]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("no such file.csv", "Cannot read"),
        ("/dev/null", "not a file"),
        (42, "not int"),
        (pl.DataFrame({"case": [[1]], "activity": ["a"]}), "must hold text or numbers"),
        (pl.DataFrame({"case": [1], "activity": ["a"], "time": [[1]]}), "must hold"),
        (pl.DataFrame({"case": [1] * 50_001, "activity": range(50_001)}), "different activities"),
    ],
)
def test_what_is_no_log_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        read(source)


def test_two_spellings_of_a_name_are_pointed_out(save):
    log = save("case,activity\n1,Closed\n2,closed\n2,Open\n")
    assert "kept apart: 'Closed', 'closed'" in " ".join(fedpm.inspect(log).notes)
    joined = fedpm.inspect(log, rename=save("closed,Closed\n", "names.csv"))
    assert joined.activities == {"Closed": 2, "Open": 1}
    assert "kept apart" not in " ".join(joined.notes)


def test_a_space_that_does_not_break_is_a_space(save):
    log = save("case,activity\n1,Pay invoice\n2,Pay\u00a0invoice\n")
    assert fedpm.inspect(log, encoding="utf-8").activities == {"Pay invoice": 2}
