"""What is worked out from a whole log can be stored, and reads a few rows in the same way."""

import pytest

from fedpm_client.logs.cases.preparation import prepare
from fedpm_client.logs.reading import read_log
from fedpm_shared.errors import InputError
from fedpm_shared.settings.preparation import Preparation
from fedpm_shared.settings.reading import ReadingPlan, ReadOptions

HEADER = "Fall;Task;End date;End time;Lifecycle\n"
FEW = "a;Prüfen;01/02/2024;09:00;start\na;Prüfen;02/02/2024;09:00;complete\n"
FEW += "a;Zählen;03/02/2024;09:00;complete\n"
MANY = FEW + "".join(f"{n};Prüfen größer;25/02/2024;09:00;queued\n" for n in range(20))


def test_a_stored_plan_reads_three_rows_as_the_whole_log(tmp_path):
    (tmp_path / "many.csv").write_text(HEADER + MANY, "cp1252")
    (tmp_path / "few.csv").write_text(HEADER + FEW, "cp1252")
    whole = read_log(tmp_path / "many.csv", ReadOptions())
    plan = ReadingPlan.model_validate_json(whole.plan.model_dump_json())
    assert (plan.timestamp, plan.time_format) == ("End date+End time", "day-first")

    few = read_log(tmp_path / "few.csv", plan)
    assert few.to_polars().equals(whole.to_polars().head(3))
    assert prepare(few, Preparation()).events == 3

    with pytest.raises(InputError, match="day-first or month-first"):
        read_log(tmp_path / "few.csv", ReadOptions())
    unplanned = read_log(tmp_path / "few.csv", ReadOptions(time_format="day-first"))
    assert prepare(unplanned, Preparation()).events == 2
