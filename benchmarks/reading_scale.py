"""Reading at both ends of the scale: ten events, and a hundred million."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import Table, timed
from benchmarks.reading import FEDPM, measure
from benchmarks.scale import generate
from fedpm_client.logs.reading import read_log
from fedpm_shared.settings.reading import ReadOptions

SIZES = (10_000_000, 100_000_000)
REPEATS = 2
CALLS = 500


def ten_events() -> float:
    events = generate(10).cast({"timestamp": str}).to_dicts()
    plan = read_log(events, ReadOptions()).plan
    return timed(lambda: read_log(events, plan), CALLS).wall


def row(form: str, logs: list[Path]) -> list[str]:
    runs = np.array([[measure(FEDPM, log) for log in logs] for _ in range(REPEATS)])
    events, (small, large), cpu, peaks = runs.min(axis=0).T
    if tuple(events) != SIZES:
        raise SystemExit(f"{form} gave {events} events.")
    times = f"{small:.1f}", f"{large:.1f}", f"{large / small:.1f}x"
    return [form, *times, f"{cpu[1] / cpu[0]:.1f}x", *(f"{peak:,.0f}" for peak in peaks)]


def run() -> list[Table]:
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            frame = generate(size)
            frame.write_csv(Path(folder, f"{size}.CSV"))
            frame.write_parquet(Path(folder, f"{size}.Parquet"))
            del frame
        rows = [
            row(form, [Path(folder, f"{n}.{form}") for n in SIZES]) for form in ("CSV", "Parquet")
        ]
    method = f"""
`read_log` on the generated events of "Ten times the events", which take 7 GB of temporary files
here. Figures are the least of {REPEATS} runs in turn, each in a fresh process. Memory is that
process's peak. At the other end of the scale, a list of ten event dicts is read under a stored plan
in {ten_events() * 1000:.1f} ms (the least of {CALLS} calls)."""
    events = [f"{size // 10**6} million" for size in SIZES]
    headers = ["Format", *(f"{n}: seconds" for n in events), "Ratio", "Ratio of CPU seconds"]
    headers += [f"{n}: peak MB" for n in events]
    return [Table("A hundred million events", method, headers, rows)]
