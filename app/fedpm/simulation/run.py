"""Running a job over logs that one user holds, with the apps and the gate of a deployed job."""

from collections.abc import Mapping, Sequence
from contextlib import closing

from fedpm.simulation.grid import LocalGrid
from fedpm_client.logs.raw import RawLog
from fedpm_client.privacy.policy import Policy
from fedpm_client.runtime.app import client_app
from fedpm_client.runtime.site import Site, raise_fault
from fedpm_client.runtime.source import HeldLog, LogInMemory
from fedpm_server.app import run_job
from fedpm_server.job import Job
from fedpm_shared.flower import ClientApp
from fedpm_shared.masking.identity import new_identity
from fedpm_shared.progress import Watcher, unwatched
from fedpm_shared.results.outcome import Outcome
from fedpm_shared.results.record import JobRecord
from fedpm_shared.settings.job import DEFAULT_MIN_CASES, JobSettings, Membership
from fedpm_shared.store import Store

_NO_DEADLINE = 30 * 24 * 3600


def simulate(
    logs: Mapping[str, RawLog], settings: JobSettings, watcher: Watcher = unwatched
) -> Outcome[JobRecord]:
    """One site for each log, by name."""
    sites = [simulated_site(name, log, settings) for name, log in logs.items()]
    return run_sites(sites, settings, watcher)


def run_sites(
    sites: Sequence[Site], settings: JobSettings, watcher: Watcher = unwatched
) -> Outcome[JobRecord]:
    apps = {site.name: app_of(site) for site in sites}
    membership = Membership(min_sites=1, wait=0, deadline=_NO_DEADLINE)
    # Not validated: a name that comes from a file may hold a comma.
    membership = membership.model_copy(update={"sites": tuple(apps)})
    job = Job("simulation", settings, membership, watcher=watcher, simulated=True)
    with closing(LocalGrid(apps)) as grid:
        outcome = run_job(grid, job)
    for site in sites:
        if site.name in outcome.result.participants:
            outcome = site.add_own_part(job.id, outcome)
    return outcome


def simulated_site(name: str, log: RawLog, settings: JobSettings) -> Site:
    """The user holds every log, so the job sets the policy, and sees each site's errors."""
    epsilon, delta = settings.privacy_cost() or (0, 0)
    policy = Policy(
        min_cases=settings.min_cases or DEFAULT_MIN_CASES,
        leave_out_share=0,
        max_samples=2**31,
        shared_attributes=settings.disclosed_attributes(),
        min_sites={settings.kind: 1},
        require_secure_aggregation=False,
        epsilon_budget=epsilon,
        delta_budget=delta,
        max_vocabulary=2**31,
    ).model_copy(update=settings.work())
    held = HeldLog(LogInMemory(log), lambda: policy)
    return Site(
        name,
        logs=lambda _: held,
        identity=new_identity(),
        secret=f"{settings.seed}/{name}".encode(),
        store=Store(),
        record=lambda _: None,
        on_fault=raise_fault,
    )


def app_of(site: Site) -> ClientApp:
    return client_app(lambda _: site)
