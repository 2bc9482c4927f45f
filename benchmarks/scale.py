"""What ten times the events cost, in every call that takes a log."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.commands import SITES
from benchmarks.harness import Table
from benchmarks.reading import measure

SIZES = (1_000_000, 10_000_000)
ACTIVITIES = 24
REPEATS = 2

_IMPORTS = "from fedpm import discover, inspect, load, measure, read_log, train"
_SIMULATED = f"split={SITES}, progress=False"
CALLS = {
    "read_log": ("read_log(path)", REPEATS),
    "inspect": ("inspect(path)", REPEATS),
    "measure": (f"measure(path, out=path + '.measured', {_SIMULATED})", 1),
    "discover": (f"discover(path, out=path + '.map', {_SIMULATED})", 1),
    "score": ("load(path + '.map').selected.score(path)", REPEATS),
    "train": (f"train(path, out=path + '.predictor', {_SIMULATED})", 1),
    "predict": ("load(path + '.predictor').predict(path)", REPEATS),
    "personalize": ("load(path + '.predictor').predictor.personalize(path)", 1),
}


def generate(events: int) -> pl.DataFrame:
    """Cases walk through the activities, and skip ahead or go back for rework. The rows are in
    order of time, so cases interleave as they do in a database's export."""
    rng = np.random.default_rng(0)
    steps = rng.choice([1, 2, 4, -2], events, p=[0.55, 0.25, 0.12, 0.08])
    cases, activities = np.divmod(np.maximum(steps.cumsum(), 0), ACTIVITIES)
    cases = np.maximum.accumulate(cases)
    starts = rng.uniform(0, 365 * 86_400_000, cases[-1] + 1)
    frame = pl.DataFrame(
        {"case": cases, "activity": activities, "wait": rng.exponential(86_400_000, events)}
    )
    elapsed = pl.col("wait").cum_sum().over("case") + pl.lit(starts[cases])
    return frame.select(
        case=pl.format("order-{}", "case"),
        activity=pl.format("Activity number {}", "activity"),
        timestamp=(elapsed + 1.7e12).cast(pl.Int64).cast(pl.Datetime("ms")),
    ).sort("timestamp")


def row(name: str, warm_up: Path, logs: list[Path]) -> list[str]:
    call, repeats = CALLS[name]
    program = _IMPORTS, f"{call} is not None"
    measure(program, warm_up)
    runs = np.array([[measure(program, log) for log in logs] for _ in range(repeats)])
    _, (small, large), _, peaks = runs.min(axis=0).T
    times = f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}x"
    return [f"`{name}`", *times, *(f"{peak:,.0f}" for peak in peaks)]


def table(title: str, method: str, sizes: tuple[int, int], calls: Iterable[str]) -> Table:
    with tempfile.TemporaryDirectory() as folder:
        paths = {size: Path(folder, f"{size}.csv") for size in (10_000, *sizes)}
        for size, path in paths.items():
            generate(size).write_csv(path)
        warm_up, *logs = paths.values()
        rows = [row(name, warm_up, logs) for name in calls]
    events = [f"{size // 10**6} million" for size in sizes]
    headers = ["Call", *(f"{n}: seconds" for n in events), "Ratio"]
    return Table(title, method, [*headers, *(f"{n}: peak MB" for n in events)], rows)


def run() -> list[Table]:
    method = f"""
Generated CSV files with {ACTIVITIES} activities, skips and rework, their rows in order of time.
Each call starts from the file, in a fresh process with the kernels
compiled, and jobs have default settings and {SITES} sites. Wall seconds leave out the start-up that
a command adds. They are the least of {REPEATS} runs in turn, or one run of a job.
Memory is the whole process's peak."""
    return [table("Ten times the events", method, SIZES, CALLS)]
