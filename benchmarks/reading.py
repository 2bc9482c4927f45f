"""Reading a log, beside pm4py, r4pm and pandas."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.harness import Table, public_log

REPEATS = 5
HEADERS = ("Log", "Reader", "Seconds", "CPU seconds", "Peak MB", "Time / fedpm", "Memory / fedpm")

MEASURE = """
import json, sys, time
path = sys.argv[1]
{imports}
wall, cpu = time.perf_counter(), time.process_time()
events = {read}
wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
print(json.dumps([events, wall, cpu, int(peak) / 1024]))
"""
FEDPM = ("from fedpm import read_log", "read_log(path).events")
XES_READERS = {
    "fedpm": FEDPM,
    "r4pm": ("import r4pm", "len(r4pm.df.import_xes(path)[0])"),
    "pm4py": (
        "import pm4py",
        "len(pm4py.read_xes(path, variant='iterparse', show_progress_bar=False))",
    ),
}
CSV_READERS = {
    "fedpm": FEDPM,
    "pandas and pm4py": (
        "import pandas, pm4py",
        "len(pm4py.format_dataframe(pandas.read_csv(path, dtype={'case:concept:name': str}, "
        "keep_default_na=False, na_values=[''])))",
    ),
}


def measure(reader: tuple[str, str], path: Path | str) -> list[float]:
    """The events read, and the seconds, CPU seconds and peak MB, in a fresh process."""
    command = [sys.executable, "-c", MEASURE.format(imports=reader[0], read=reader[1]), str(path)]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    return json.loads(output.splitlines()[-1])


def compare(title: str, path: Path | str, readers: dict[str, tuple[str, str]]) -> list[list[str]]:
    runs = {name: [] for name in readers}
    for repeat in range(REPEATS):
        for name, reader in readers.items():
            if name != "pm4py" or not repeat:
                runs[name].append(measure(reader, path))
    figures = {name: list(map(min, zip(*found, strict=True))) for name, found in runs.items()}
    own_events, own_wall, _, own_peak = figures["fedpm"]
    if any(events != own_events for events, *_ in figures.values()):
        raise SystemExit(f"The readers disagree on the number of events in {title}: {figures}")
    return [
        [
            *(title, name, f"{wall:.2f}", f"{cpu:.2f}", f"{peak:,.0f}"),
            *(f"{wall / own_wall:.1f}x", f"{peak / own_peak:.1f}x"),
        ]
        for name, (_, wall, cpu, peak) in figures.items()
    ]


def export_csv(log: Path, path: Path) -> Path:
    """Every attribute of the log, with times spelled as pandas writes them."""
    import r4pm

    frame = r4pm.df.import_xes(str(log))[0]
    frame.with_columns(pl.col(pl.Datetime).dt.to_string("%F %T+00:00")).write_csv(path)
    return path


def run() -> list[Table]:
    logs = {"Road Traffic Fines": public_log("road_traffic_fines"), "Sepsis": public_log("sepsis")}
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for title, log in logs.items():
            rows += compare(f"{title}, xes.gz", log, XES_READERS)
            rows += compare(f"{title}, CSV", export_csv(log, Path(folder, "log.csv")), CSV_READERS)
    method = f"""
Each reader runs in a fresh process, and the clock starts after its imports. Figures are the least
of {REPEATS} runs in turn (one for pm4py's own XES parser, `iterparse`). Memory is the process's
peak. The CSV files hold every attribute of the log, and are read by `pandas.read_csv` and
`pm4py.format_dataframe`. The peers keep every attribute. fedpm checks the whole file, and keeps
the case, activity, time and lifecycle."""
    return [Table("Reading a log", method, HEADERS, rows)]
