"""What the default training job costs, beside that of release 0.1.0."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.harness import ROOT, Table, public_log
from benchmarks.prediction_runs import SITES
from benchmarks.reading import measure
from benchmarks.scale import generate

RELEASE = "f6514e3"

_FOLDERS = "app", "client", "server", "shared"
_TODAY = "import torch; from fedpm import train"
_JOB = f"train(path, split={SITES}, progress=False) is not None"


def of_release(scratch: Path) -> str:
    """The imports that make a program run it."""
    archive = scratch / "release.tar"
    subprocess.run(["git", "archive", "-o", archive, RELEASE, *_FOLDERS], check=True, cwd=ROOT)
    shutil.unpack_archive(archive, scratch)
    return f"import sys; sys.path[:0] = {[str(scratch / one) for one in _FOLDERS]}; {_TODAY}"


def run() -> list[Table]:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        generate(2000).write_csv(small := Path(scratch, "small.csv"))
        for title, imports in {"0.1.0": of_release(Path(scratch)), "Today": _TODAY}.items():
            measure((imports, _JOB), small)
            _, wall, cpu, peak = measure((imports, _JOB), public_log("bpi2012"))
            rows.append((title, f"{wall:.1f}", f"{cpu:.1f}", f"{peak:,.0f}"))
    method = f"""The default job on BPI 2012 at {SITES} sites, from the file. One run each, in a
fresh process with the kernels compiled. Today's also trains each site alone and makes the own
models, which 0.1.0's does not."""
    headers = "fedpm", "Wall seconds", "CPU seconds", "Peak MB"
    return [Table("The cost of training", method, headers, rows)]
