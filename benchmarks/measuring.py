"""How fast and how exact `measure` is."""

import tempfile
from pathlib import Path

import fedpm
from benchmarks.harness import Table, public_log
from benchmarks.reading import FEDPM, export_csv, measure
from benchmarks.scale import generate
from tests.measuring.oracle import cases_of, shares_within

REPEATS = 3

OURS = (
    "from fedpm import measure",
    "measure(path, split=3, out=path + '.measured', progress=False).result.all.cases",
)
_THEIR_FIGURES = """
import numpy, pandas, pm4py

def figures(path):
    if path.endswith(".csv"):
        types = {"case:concept:name": str}
        log = pm4py.format_dataframe(pandas.read_csv(path, dtype=types, low_memory=False))
    else:
        log = pm4py.read_xes(path, variant="iterparse", show_progress_bar=False)
    pm4py.discover_dfg(log)
    pm4py.discover_performance_dfg(log)
    pm4py.get_event_attribute_values(log, "concept:name")
    pm4py.get_event_attribute_values(log, "concept:name", count_once_per_case=True)
    pm4py.get_rework_cases_per_activity(log)
    pm4py.get_variants(log)
    durations = pm4py.get_all_case_durations(log)
    numpy.percentile(durations, [10, 50, 90])
    return len(durations)
"""
THEIRS = (_THEIR_FIGURES, "figures(path)")


def least_seconds(path: Path, *programs: tuple[str, str]) -> list[float]:
    runs = [[measure(program, path)[1] for program in programs] for _ in range(REPEATS)]
    return [min(column) for column in zip(*runs, strict=True)]


def speed(scratch: Path) -> Table:
    fines, large = scratch / "fines.xes.gz", scratch / "large.csv"
    fines.symlink_to(public_log("road_traffic_fines"))
    generate(10_000_000).write_csv(large)
    cases = [
        ("Road Traffic Fines, xes.gz", fines, "pm4py", THEIRS),
        ("Road Traffic Fines, CSV", export_csv(fines, scratch / "fines.csv"), "pm4py", THEIRS),
        ("10 million generated events, CSV", large, "`read_log`", FEDPM),
    ]
    rows = []
    for title, path, name, other in cases:
        ours, theirs = least_seconds(path, OURS, other)
        rows.append((title, f"{ours:.2f}", name, f"{theirs:.2f}", f"{theirs / ours:.2f}x"))
    method = f"""Wall seconds from the file to the saved report, with 3 sites, each of which also
works out its own figures and the others'. pm4py reads XES with its own parser, and gives
the pooled log's steps, waits, activities, rework, variants and throughput times, with no report.
Each runs in a fresh process, after importing its package. The least of {REPEATS} runs in turn."""
    return Table("Measuring", method, ("Log", "fedpm", "Beside", "Seconds", "Ratio"), rows)


def errors() -> Table:
    rows = []
    for title, names in {
        "Sepsis": ["sepsis"],
        "BPI 2012": ["bpi2012"],
        "Road Traffic Fines": ["road_traffic_fines"],
        "BPI 2015": [f"bpi2015_{number}" for number in range(1, 6)],
    }.items():
        logs = [fedpm.read_log(public_log(name)) for name in names]
        sites = logs if len(logs) > 1 else logs[0].split(3, seed=0)
        figures = fedpm.measure(sites, leave_out_share=0.1, progress=False).result.all
        compared, share = shares_within(figures, [cases_of(site) for site in sites])
        runs = (
            fedpm.measure(logs[0], split=3, seed=seed, leave_out_share=0.1, progress=False)
            for seed in range(20)
        )
        alarms = sum(any(site.findings for site in run.result.sites) for run in runs)
        rows.append((title, compared, f"{share:.1%}", f"{figures.withheld.steps:.1%}", alarms))
    method = """Under a deployed site's default policy, on 3 random sites or the 5 municipalities.
The figures are all counts, percentiles and means that rest on at least 100 cases at every site,
against a plain count of the pooled log. The last column is how many of 20 random splits of one log
into three gave any site a finding."""
    headers = "Log", "Figures", "Within 10%", "Steps withheld", "Runs with a false finding"
    return Table("The errors of measured figures", method, headers, rows)


def run() -> list[Table]:
    with tempfile.TemporaryDirectory() as folder:
        return [speed(Path(folder)), errors()]
