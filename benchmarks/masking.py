"""What secure aggregation adds to a simulated training job."""

import os

import fedpm
from benchmarks.harness import Table, public_log, timed

JOBS = {"Default": {}, "`--rounds 3 --no-personal`": {"rounds": 3, "personal": False}}


def row(logs: list[object], job: str) -> tuple[object, ...]:
    sites = {f"site-{number}": log for number, log in enumerate(logs)}

    def cpu(*, masked: bool) -> float:
        options = {"secure_aggregation": masked, "progress": False, **JOBS[job]}
        return timed(lambda: fedpm.train(sites, **options)).cpu

    plain, masked = cpu(masked=False), cpu(masked=True)
    added = f"{masked / plain - 1:.0%}", f"{1000 * (masked - plain) / len(sites):.0f}"
    return len(sites), job, f"{plain:.1f}", f"{masked:.1f}", *added


def run() -> list[Table]:
    # On several cores, CPU seconds would include the threads' waits for the interpreter's lock.
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    log = fedpm.read_log(public_log("bpi2012"))
    fedpm.train(log, split=3, rounds=1, progress=False)
    many = [part for seed in range(3) for part in log.split(100, seed)]
    default, short = JOBS
    rows = [row(log.split(3, 0), default), row(many[:100], default)]
    rows += [row(many[:sites], short) for sites in (100, 256)]
    method = """CPU seconds of a training job on BPI 2012, reading aside, with the sites and the
coordinator on one core. The 256 sites have 130 cases each, like the 100, so some cases are at
several. The short job does little but sum, and shows how the cost grows. One run each; runs differ
by up to a tenth."""
    headers = "Sites", "Job", "Unmasked", "Masked", "Added", "Added for a site (ms)"
    return [Table("The cost of masking", method, headers, rows)]
