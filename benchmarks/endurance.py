"""A coordinator with many sites, and memory over many rounds and jobs."""

import psutil

from benchmarks.deployed import demo_federation
from benchmarks.harness import Table, timed
from fedpm_shared.progress import Progress
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.training import TrainSettings
from tests.deployment.processes import Deployment, eventually


def run() -> list[Table]:
    return [_memory(), _many_sites()]


def _memory() -> Table:
    with demo_federation(3, cases=300) as deployment:
        operator, by_round, by_job = deployment.operator, {}, []

        def note(progress: Progress) -> None:
            if progress.round and progress.round not in by_round:
                by_round[progress.round] = _resident(deployment)

        operator.wait(operator.submit(TrainSettings(rounds=100, epochs=1)), note)
        for settings in (DiscoverSettings(generations=5), TrainSettings(rounds=2)) * 10:
            job = deployment.result(operator.submit(settings)).result.job
            eventually((deployment.site("site-00").results / job).exists)
            by_job.append(_resident(deployment))
    method = """
Resident memory of a coordinator and one of its 3 sites, on generated logs of 300 cases in all.
One training job of 100 rounds is followed by 20 short jobs, discovery and training in turn. The
first of those loads the discovery code.
"""
    rows = [(f"Round {number}", *by_round[number]) for number in (10, 50, 100)]
    rows += [(f"After job {number}", *by_job[number - 1]) for number in (2, 10, 20)]
    return Table("Memory over time", method, ("When", "Coordinator, MB", "Site, MB"), rows)


def _resident(deployment: Deployment) -> list[int]:
    processes = (deployment.running[name] for name in ("coordinator", "site-00"))
    return [round(psutil.Process(process.pid).memory_info().rss / 1e6) for process in processes]


def _many_sites() -> Table:
    rows = []
    with demo_federation(16, cases=300) as deployment:
        for settings in (DiscoverSettings(), TrainSettings()):
            job = deployment.operator.submit(settings)
            done = timed(lambda job=job: deployment.result(job))
            complete = [site for site in done.value.result.sites if not (site.missed or site.left)]
            rows.append((settings.kind, len(complete), f"{done.wall:.0f}"))
    method = """
Both jobs with default settings, one coordinator and 16 sites of 60 to 150 generated cases each.
All 17 processes share one machine, and the time includes each one's loading of the job's code.
"""
    return Table("Sixteen sites", method, ("Job", "Sites in every step", "Seconds"), rows)
