"""Jobs on a deployed federation: a round's time, with and without masks, and an idle site."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path

import psutil

from benchmarks.harness import Table
from fedpm.demo.generator import generate_sites
from fedpm_shared.progress import Progress
from fedpm_shared.settings.training import TrainSettings
from tests.deployment.processes import Deployment

_IDLE_SECONDS = 45


def run() -> list[Table]:
    with demo_federation(3) as deployment:
        return [_idle(deployment), _rounds(deployment)]


@contextmanager
def demo_federation(sites: int, cases: int = 1500) -> Iterator[Deployment]:
    """Each site has a generated log, and allows sums that are not masked."""
    with tempfile.TemporaryDirectory() as scratch, closing(Deployment(Path(scratch))) as deployment:
        frames = [log for seed in range(sites) for log in generate_sites(cases, seed).values()]
        logs = {f"site-{number:02}": Path(scratch, f"{number}.csv") for number in range(sites)}
        for path, frame in zip(logs.values(), frames, strict=False):
            frame.write_csv(path)
        deployment.add_sites(logs)
        for site in map(deployment.site, logs):
            policy = site.policy().model_copy(update={"require_secure_aggregation": False})
            site.policy_file.write_text(policy.to_toml())
        yield deployment


def _idle(deployment: Deployment) -> Table:
    def cpu_seconds(name: str) -> float:
        return sum(psutil.Process(deployment.running[name].pid).cpu_times()[:2])

    names = {"A site": "site-00", "The coordinator of 3 sites": "coordinator"}
    time.sleep(1)
    before = {name: cpu_seconds(name) for name in names.values()}
    time.sleep(_IDLE_SECONDS)
    rows = [
        (label, f"{(cpu_seconds(name) - before[name]) / _IDLE_SECONDS:.2%}")
        for label, name in names.items()
    ]
    method = f"CPU time over {_IDLE_SECONDS} s while connected, with no job."
    return Table("Idle", method, ("Process", "Share of one core"), rows)


def _rounds(deployment: Deployment) -> Table:
    seconds: dict[bool, list[float]] = {True: [], False: []}
    for masked in (True, False, True, False):
        settings = TrainSettings(seed=0, rounds=10, secure_aggregation=masked)
        seconds[masked] += _round_seconds(deployment, settings)
    masked, plain = (statistics.median(seconds[key]) for key in (True, False))
    method = """
Default training on the demo's 3 sites, each a process on the coordinator's machine, over TLS on
loopback. A round is a sum of updates and a sum of scores. A masked sum takes four exchanges and a
plain one takes one, so a real network adds six round trips of an exchange to a masked round. Each
figure is the median round of two jobs of 10 rounds.
"""
    rows = [("With", f"{masked:.2f}"), ("Without", f"{plain:.2f}")]
    return Table("A deployed round", method, ("Secure aggregation", "Seconds a round"), rows)


def _round_seconds(deployment: Deployment, settings: TrainSettings) -> list[float]:
    starts: dict[int, float] = {}

    def note(progress: Progress) -> None:
        if progress.round:
            starts.setdefault(progress.round, time.perf_counter())

    deployment.operator.wait(deployment.operator.submit(settings), note)
    return [later - earlier for earlier, later in pairwise(starts.values())]
