"""The cost of one exchange, on our link and on stock Flower."""

import json
import statistics
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.echo_app import echo
from benchmarks.harness import ROOT, Table
from benchmarks.stock_flower import flwr_run
from fedpm.web.app import console_app
from fedpm_client.link.connection import Connection
from fedpm_client.link.loop import Clerk, SiteLoop
from fedpm_server.deployment.serving import serving
from fedpm_server.link.grid import LinkGrid
from fedpm_shared.deployment.invite import Invite
from fedpm_shared.deployment.routes import address
from fedpm_shared.masking.identity import new_identity
from tests.deployment.processes import Processes, new_coordinator, new_invite


def run() -> list[Table]:
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        ours, stock = statistics.median(_ours(Path(first))), statistics.median(_stock(Path(second)))
    method = """
One exchange sends 1 MB to each of 3 sites, which send it back, so its time is all overhead. Both
runtimes run the same ClientApp and timing loop, with a process for each site on one machine.
fedpm uses TLS and signed requests; stock Flower runs with its defaults and without TLS.
Each figure is a median, after one exchange that warms up: of 30 for fedpm and of 3 for Flower.
"""
    rows = [
        ("fedpm", f"{ours:.3f}", ""),
        ("Stock SuperLink and SuperNodes", f"{stock:.1f}", f"{stock / ours:.0f}x"),
    ]
    return [Table("One exchange", method, ("Runtime", "Seconds", "Against fedpm"), rows)]


def _ours(scratch: Path) -> list[float]:
    folder = new_coordinator(scratch / "coordinator")
    with serving(folder, console_app) as coordinator, closing(Processes(scratch)) as sites:
        for number in range(echo.SITES):
            name = new_invite(folder, f"site-{number}").site
            command = [sys.executable, "-m", "benchmarks.link", scratch / f"{name}.invite"]
            sites.spawn(name, command, cwd=ROOT)
        return echo.time_exchanges(LinkGrid(coordinator.links), 30)


def _stock(scratch: Path) -> list[float]:
    out = scratch / "seconds.json"
    flwr_run(Path(echo.__file__).parent, scratch, {"out": str(out)}, ["echo=1"] * echo.SITES)
    return list(json.loads(out.read_text()))


def _be_a_site(invite: Invite) -> None:
    connection = Connection(address(invite.host, invite.port), invite.authority, new_identity())
    connection.enrol(invite.secret)
    SiteLoop(connection, echo.client, Clerk()).run()


if __name__ == "__main__":
    _be_a_site(Invite.read(Path(sys.argv[1])))
