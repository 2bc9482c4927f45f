"""What a user waits for at the command line, beside pm4py."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Table, public_log, timed

FEDPM = Path(sys.executable).with_name("fedpm")

_INDUCTIVE_MINER = """
import sys, pm4py
pm4py.discover_petri_net_inductive(pm4py.read_xes(sys.argv[1], variant="iterparse"))
"""


def seconds(*command: object, repeats: int = 1, **environment: str) -> float:
    def once() -> None:
        arguments = list(map(str, command))
        subprocess.run(arguments, check=True, capture_output=True, env=os.environ | environment)

    return timed(once, repeats).wall


def run() -> list[Table]:
    log = public_log("bpi2012")
    with tempfile.TemporaryDirectory() as scratch:
        discover = FEDPM, "simulate", "discover", log, "--out", Path(scratch, "map")
        demo = FEDPM, "demo", "--out", Path(scratch, "demo")
        pairs = {
            "`fedpm --help`, and `import pm4py`": (
                seconds(FEDPM, "--help", repeats=5),
                seconds(sys.executable, "-c", "import pm4py", repeats=5),
            ),
            "From BPI 2012's XES file to a map, and to the inductive miner's net": (
                seconds(*discover, repeats=2),
                seconds(sys.executable, "-c", _INDUCTIVE_MINER, log),
            ),
        }
        cache = str(Path(scratch, "kernels"))
        demos = [f"{seconds(*demo, NUMBA_CACHE_DIR=cache):.0f}" for _ in range(2)]
    rows = [
        (name, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x")
        for name, (ours, theirs) in pairs.items()
    ]
    method = """Wall seconds of whole processes, with the kernels already compiled. fedpm runs
`simulate discover` with default settings on one site, and writes its report. pm4py reads the file
with its own parser and runs `discover_petri_net_inductive`, and draws nothing."""
    first = "Wall seconds of `fedpm demo`. Its first run compiles the kernels."
    return [
        Table("Beside pm4py", method, ("What", "fedpm", "pm4py", "Ratio"), rows),
        Table("The demo", first, ("First run", "Later runs"), [demos]),
    ]
