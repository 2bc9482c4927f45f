"""deploy/flower, loaded as Flower loads it, on nodes that have no name and keep no memory."""

import tomllib
from contextlib import closing
from pathlib import Path

import pytest
from flwr.cli.build import build_fab_from_disk
from flwr.proto.node_pb2 import NodeInfo

import fedpm
from deploy.flower import apps
from fedpm.simulation.grid import LocalGrid
from fedpm_shared.flower import Context, RecordDict
from tests.deployment.processes import write_log

APP = Path(apps.__file__).parent


class NamelessGrid(LocalGrid):
    def get_nodes(self):
        return [NodeInfo(node_id=node) for node in self.get_node_ids()]


@pytest.mark.filterwarnings("ignore:GitWildMatchPattern")
def test_the_stock_app_bundles_and_runs_a_job(tmp_path):
    assert build_fab_from_disk(APP)
    app = tomllib.loads((APP / "pyproject.toml").read_text())["tool"]["flwr"]["app"]
    server, client = (
        getattr(apps, name.removeprefix("apps:")) for name in app["components"].values()
    )

    def node(seed):
        config = {
            "dir": str(tmp_path / str(seed)),
            "log": str(write_log(tmp_path / f"{seed}.csv", seed)),
        }
        return lambda message, context: client(
            message, Context(1, context.node_id, config, RecordDict(), {})
        )

    settings = '{"kind": "discover", "population": 4, "generations": 1, "max_size": 40}'
    config = app["config"] | {"settings": settings, "out": str(tmp_path / "out")}
    with closing(NamelessGrid({str(seed): node(seed) for seed in range(3)})) as grid:
        server(grid, Context(1, 1, {}, RecordDict(), config))
    assert len(fedpm.load(tmp_path / "out").result.participants) == 3
