"""The guides, word for word: from `server init` to both jobs' results."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import fedpm
from fedpm_client.deployment.folder import SiteFolder
from fedpm_server.operator.client import Operator
from fedpm_shared.wire.discovery_pb2 import Automaton, Release
from tests.deployment.processes import ONE_THREAD, Processes, eventually, write_log

DOCS = Path(__file__).parents[2] / "docs"
SITES = ("north", "south", "west")


def blocks(page, heading, language):
    section = (DOCS / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    found = re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)
    assert found
    return found


@pytest.fixture
def processes(tmp_path):
    try:
        for port in (9443, 9444, 9445):
            socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        pytest.skip("the guide's ports are in use")
    with closing(Processes(tmp_path)) as processes:
        yield processes


def test_the_guides_lead_to_every_result(processes, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | ONE_THREAD | {"PATH": path}

    def run(command, cwd):
        done = subprocess.run(
            command, cwd=cwd, env=env, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def follow(page, heading, cwd):
        printed = ""
        for line in "".join(blocks(page, heading, "sh")).splitlines():
            if " start " in line:
                processes.spawn(cwd.name, shlex.split(line), cwd=cwd, env=env)
            else:
                printed += run(shlex.split(line), cwd)
        return printed

    centre, logs = tmp_path / "centre", {}
    centre.mkdir()
    follow("coordinator.md", "Set up", centre)
    with Operator(centre / "coordinator", patience=120) as operator:
        assert operator.connected_sites() == []
        for seed, name in enumerate(SITES):
            (tmp_path / name).mkdir()
            shutil.copy(centre / f"{name}.invite", tmp_path / name / "site.invite")
            logs[name] = write_log(tmp_path / name / "events.csv", seed)
            assert f"enrolled as {name}" in follow("site.md", "Set up", tmp_path / name)
        eventually(lambda: len(operator.connected_sites()) == len(SITES))

    printed = follow("coordinator.md", "Run jobs", centre)
    assert (printed.count("connected"), printed.count(" finished ")) == (3, 2)
    for out in (centre / "map", centre / "predictor"):
        outcome = fedpm.load(out).outcome
        assert outcome.result.protections.leave_out_share == 0.1
        assert all(40 <= site.cases <= 70 for site in outcome.result.sites)
        assert (out / "report.html").exists()
        for name in SITES:
            copy = tmp_path / name / "site" / "results" / outcome.result.job
            eventually((copy / "report.html").exists)
            models = dict(fedpm.load(copy).outcome.models)
            assert bool(models.pop("models/own.safetensors", None)) == (out.name == "predictor")
            assert models == outcome.models
            own = json.loads((copy / "result.json").read_text())
            del own["participants"]
            assert own["copy_for"] == name and own["own_scores"]
            assert not any(f'"{other}"' in json.dumps(own) for other in {*SITES} - {name})

    assert "Introduction" in follow("site.md", "See what leaves", tmp_path / "north")
    store = SiteFolder(tmp_path / "north" / "site").store()
    (sent,) = (data for key, data in store.items() if key.endswith("once/Release"))
    previewed = Automaton.FromString((tmp_path / "north" / "release.dffa").read_bytes())
    assert Release.FromString(sent.partition(b"\n")[2]).automaton == previewed
    assert "revoked" in follow("coordinator.md", "Remove a site", centre)
    assert processes.running.pop("west").wait(timeout=120) == 2
    assert "revoked" in processes.output("west")
    assert "http://127.0.0.1:9445/sign-in" in follow("console.md", "Open it", centre)
    assert "ana" in follow("console.md", "People and roles", centre)
    assert "discover-" in follow("console.md", "From another machine", centre)
    follow("upkeep.md", "Back up", centre)
    (script,) = blocks("coordinator.md", "The ports", "python")
    assert run([sys.executable, "-c", script], centre).startswith("models/")

    for name in ("north", "centre"):
        assert processes.stop(name) == 0
    assert "revoked" in follow("upkeep.md", "Restore", centre)
    assert not any("Traceback" in processes.output(name) for name in ("centre", *SITES))
