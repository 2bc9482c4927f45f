"""The commands of a deployed federation, and their Python forms, on logs of four shapes."""

import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import fedpm
from benchmarks.commands import SITES, shapes
from benchmarks.harness import Table, timed
from benchmarks.startup import FEDPM, seconds
from fedpm.results import save_outcome
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.training import TrainSettings
from tests.deployment.processes import Deployment, eventually

NAMES = [f"site-{number}" for number in range(SITES)]


def timings(log: Path, scratch: Path) -> dict[str, str]:
    figures: dict[str, str] = {}

    def command(group: str, name: str, *arguments: object) -> None:
        figures[f"{group} {name}"] = f"{seconds(FEDPM, group, name, *arguments):.1f}"

    def start_sites() -> None:
        for name in NAMES:
            deployment.start(name)
        deployment.await_sites(*NAMES)

    def from_python(settings: DiscoverSettings | TrainSettings) -> None:
        save_outcome(deployment.result(deployment.operator.submit(settings)), scratch / "out")

    def until_sites_have_results() -> None:
        job = deployment.operator.jobs()[-1].id
        eventually(lambda: all((deployment.site(name).results / job).exists() for name in NAMES))

    parts = fedpm.read_log(log).split(SITES, seed=0)
    command("server", "init", "--dir", scratch / "spare", "--host", "localhost")
    with closing(Deployment(scratch)) as deployment:
        figures["server start"] = f"{timed(deployment.operator.jobs).wall:.1f}"
        at_server, at_site = ("--dir", deployment.folder.path), ("--dir", scratch / NAMES[0])
        for name, part in zip(NAMES, parts, strict=True):
            invite, table = scratch / f"{name}.invite", scratch / f"{name}.csv"
            part.to_polars().write_csv(table)
            command("server", "invite", name, *at_server, "--out", invite)
            command("client", "join", invite, "--dir", scratch / name, "--log", table)
        command("client", "check", *at_site)
        command("client", "preview", *at_site)
        figures["client start"] = f"{timed(start_sites).wall:.1f}"
        for settings in (DiscoverSettings(seed=0), TrainSettings(seed=0)):
            command("job", settings.kind, *at_server, "--seed", 0, "--out", scratch / "out")
            until_sites_have_results()
            figures[f"job {settings.kind}"] += (
                f" / {timed(partial(from_python, settings)).wall:.1f}"
            )
            until_sites_have_results()
        command("job", "list", *at_server)
        command("job", "watch", *at_server)
        command("job", "fetch", *at_server, "--out", scratch / "out")
        command("client", "audit", *at_site)
        command("server", "sites", *at_server)
        command("server", "revoke", NAMES[0], *at_server)
    return figures


def run() -> list[Table]:
    with tempfile.TemporaryDirectory() as folder:
        logs = shapes(Path(folder))
        columns = [timings(log, Path(tempfile.mkdtemp(dir=folder))) for log in logs.values()]
    rows = [(f"`{name}`", *(column[name] for column in columns)) for name in columns[0]]
    method = f"""Wall seconds of one run, with default settings and compiled kernels. Each log is
dealt to {SITES} sites as CSV. They and the coordinator are processes on one machine, and speak TLS
on loopback. A `start` counts until the coordinator answers, or until all sites are connected.
Jobs are "command / Python call", until the report is written. The command is the first job of its
kind, so there the sites also import its code. `watch` follows a job that has ended."""
    return [Table("Every deployed command", method, ("Command", *logs), rows)]
