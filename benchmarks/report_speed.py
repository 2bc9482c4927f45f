"""What the report adds to a default discovery job."""

import subprocess
import sys
import tempfile
from pathlib import Path

import fedpm
from benchmarks.harness import Table, public_log, timed

_METHOD = """
`fedpm simulate discover` with default settings, as a command with a warm numba cache. The report's
time is that of importing its code and rendering `report.html` and `map.svg` from the job's result,
in a fresh process; the job's time is the rest of the command.
Wall seconds, the least of two runs.
"""
# What a job has imported by the time that it renders.
_RENDER = """
import sys, time, fedpm, fedpm.simulation.run, fedpm_server.discovery.job
outcome = fedpm.load(sys.argv[1]).outcome
start = time.perf_counter()
from fedpm.results import finished
finished(outcome).report_files()
print(time.perf_counter() - start)
"""


def run() -> list[Table]:
    jobs = {
        "Sepsis, 4 sites": [public_log("sepsis"), "--split", "4"],
        "BPI 2012, 4 sites": [public_log("bpi2012"), "--split", "4"],
        "BPI 2015, 5 sites": [public_log(f"bpi2015_{number}") for number in range(1, 6)],
    }
    headers = ["Log", "Models", "Job (s)", "Report (s)", "Added", "report.html (MB)"]
    rows = [[name, *_measure(arguments)] for name, arguments in jobs.items()]
    return [Table("The cost of the report", _METHOD, headers, rows)]


def _measure(arguments: list[object]) -> list[object]:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "job")
        command = ["-m", "fedpm", "simulate", "discover", *arguments, "--out", out]
        whole = timed(lambda: _python(*command), repeats=2).wall
        report = min(float(_python("-c", _RENDER, out)) for _ in range(2))
        size = (out / "report.html").stat().st_size / 1e6
        models = len(fedpm.load(out).result.models)
    job = whole - report
    return [models, f"{job:.1f}", f"{report:.2f}", f"{report / job:.0%}", f"{size:.2f}"]


def _python(*arguments: object) -> str:
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout
