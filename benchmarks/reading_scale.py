"""Reading and discovering logs of 1 to 10 million events."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Table
from benchmarks.reading import FEDPM, measure

SIZES = (1_000_000, 3_000_000, 10_000_000)
ACTIVITIES = 24
SITES = 3
DISCOVER = (
    "import fedpm",
    f"sum(s.cases for s in fedpm.discover(path, split={SITES}, progress=False).result.sites)",
)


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


def run() -> list[Table]:
    runs = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        generate(10_000).write_csv(path)
        measure(DISCOVER, path)
        for size in SIZES:
            generate(size).write_csv(path)
            _, reading, _, reading_peak = measure(FEDPM, path)
            cases, *discovery = measure(DISCOVER, path)
            runs.append(
                [size, cases, path.stat().st_size / 2**20, reading, reading_peak, *discovery]
            )
    styles = (",.0f", ",.0f", ",.0f", ".2f", ",.0f", ".1f", ".1f", ",.0f")
    rows = [list(map(format, figures, styles)) for figures in runs]
    rows.append([f"{last / first:.1f}x" for first, last in zip(runs[0], runs[-1], strict=True)])
    method = f"""
A generated CSV file with {ACTIVITIES} activities, skips and rework, its rows in order of time. It
is read, and then read and discovered with default settings over {SITES} simulated sites, each in a
fresh process with the kernels already compiled. Memory is the whole process's peak. The last
row divides the largest log's figures by the smallest's."""
    headers = ["Events", "Cases", "File MB", "Reading: seconds", "Reading: peak MB"]
    headers += ["With discovery: seconds", "CPU seconds", "Peak MB"]
    return [Table("Large logs", method, headers, rows)]
