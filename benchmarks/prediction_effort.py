"""What a training job costs: beside release 0.1.0, on one core and two, and on a large log."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.harness import ROOT, Table, public_log
from benchmarks.prediction_runs import SITES
from benchmarks.reading import measure
from benchmarks.scale import generate

RELEASE = "f6514e3"
EVENTS = 10_000_000

_FOLDERS = "app", "client", "server", "shared"
_TODAY = "import torch; from fedpm import read_log, train"
_ONE_CORE = f"import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); {_TODAY}"
_JOB = f"train(path, split={SITES}, progress=False) is not None"
_SITE = """import sys; log = read_log(sys.argv[1]); train(log, rounds=1, epochs=0.01)
sites = {"site": log, **({"partner": log.split(500, 0)[0]} if %s else {})}"""
_SITES_JOB = "train(sites, epochs=0.35, batch_size=512, progress=False) is not None"


def of_release(scratch: Path) -> str:
    """The imports that make a program run it."""
    archive = scratch / "release.tar"
    subprocess.run(["git", "archive", "-o", archive, RELEASE, *_FOLDERS], check=True, cwd=ROOT)
    shutil.unpack_archive(archive, scratch)
    return f"import sys; sys.path[:0] = {[str(scratch / one) for one in _FOLDERS]}; {_TODAY}"


def row(title: str, program: tuple[str, str], log: Path) -> tuple[str, ...]:
    _, wall, cpu, peak = measure(program, log)
    return title, f"{wall:.1f}", f"{cpu:.1f}", f"{peak:,.0f}"


def run() -> list[Table]:
    log = public_log("bpi2012")
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small.csv"), Path(scratch, "large.csv")
        generate(2000).write_csv(small)
        rows = []
        for title, imports in {"0.1.0": of_release(Path(scratch)), "today": _TODAY}.items():
            measure((imports, _JOB), small)
            rows.append(row(f"BPI 2012 at {SITES} sites, {title}", (imports, _JOB), log))
        for title, has_partner in {"with a partner": True, "with none": False}.items():
            for cores, imports in {"one core": _ONE_CORE, "two cores": _TODAY}.items():
                program = f"{imports}\n{_SITE % has_partner}", _SITES_JOB
                rows.append(row(f"BPI 2012 at one site {title}, {cores}", program, log))
        generate(EVENTS).write_csv(large)
        rows.append(row(f"{EVENTS:,} events at {SITES} sites", (_TODAY, _JOB), large))
    method = f"""One run each, in a fresh process with the kernels compiled. The jobs at {SITES}
sites have default settings and start from the file. Today's also trains each site alone, and makes
the own models, which 0.1.0's does not. The partner holds a 500th of the log, so that the time is
that of the one site. The large log is that of "Ten times the events"."""
    headers = "Job", "Wall seconds", "CPU seconds", "Peak MB"
    return [Table("The cost of training", method, headers, rows)]
