"""fedpm's ServerApp and ClientApp, set up from Flower's run config and node config."""

import time
from pathlib import Path

from fedpm.results import save_outcome
from fedpm_client.deployment.folder import SiteFolder
from fedpm_client.privacy.policy import Policy
from fedpm_client.runtime.app import client_app
from fedpm_client.runtime.site import Site
from fedpm_client.runtime.source import HeldLog, LiveLog
from fedpm_server.app import server_app
from fedpm_server.deployment.queue import with_fresh_seed
from fedpm_server.job import Job
from fedpm_shared.deployment.files import key_to_pem
from fedpm_shared.errors import JobError
from fedpm_shared.files import write_file
from fedpm_shared.flower import Context, Grid, ServerApp
from fedpm_shared.kinds import settings_from_json
from fedpm_shared.masking.identity import new_identity
from fedpm_shared.results.folder import check_writable
from fedpm_shared.settings.job import DEFAULT_LOG, Membership
from fedpm_shared.settings.reading import ReadOptions

server = ServerApp()


@server.main()
def main(grid: Grid, context: Context) -> None:
    out = Path(str(context.run_config["out"]))
    check_writable(out)
    server_app(job_of, lambda outcome: save_outcome(outcome, out))(grid, context)


def job_id(context: Context) -> str:
    return f"flower-{context.run_id}"


def job_of(grid: Grid, context: Context) -> Job:
    settings = with_fresh_seed(settings_from_json(str(context.run_config["settings"])))
    wanted, end = int(context.run_config["sites"]), time.monotonic() + Membership().wait
    while len(nodes := list(grid.get_nodes())) < wanted:
        if time.monotonic() > end:
            raise JobError(f"Only {len(nodes)} of {wanted} SuperNodes are connected.")
        time.sleep(1)
    names = tuple(node.name or str(node.node_id) for node in nodes)
    return Job(job_id(context), settings, Membership(sites=names))


def site_of(context: Context) -> Site:
    """The node config gives `dir`, `log`, any reading options, and `name` if the SuperNode was
    registered under one."""
    config: dict[str, object] = dict(context.node_config)
    folder, log = SiteFolder(Path(str(config.pop("dir")))), Path(str(config.pop("log")))
    name = str(config.pop("name", context.node_id))
    folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not folder.key_file.exists():
        write_file(folder.key_file, key_to_pem(new_identity()), private=True)
        if not folder.policy_file.exists():
            write_file(folder.policy_file, Policy().to_toml().encode(), private=True)
    held = HeldLog(LiveLog(str(log), ReadOptions.take(config)), folder.policy)
    site = folder.site_with(name, {DEFAULT_LOG: held}.get)
    # Flower does not tell a node that a run has ended.
    for earlier in site.store.within("jobs").parts() - {job_id(context)}:
        site.finish(earlier)
    return site


client = client_app(site_of)
