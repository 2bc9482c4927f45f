"""docker-compose.yml without an engine: each service's own command, run against the wheel."""

import json
import os
import re
import shutil
import site
import ssl
import subprocess
import sys
import sysconfig
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from tests.deployment.processes import ONE_THREAD, Processes, eventually, free_ports

ROOT = Path(__file__).parents[2]
HOME = "/home/fedpm"
SITES = ("factory", "office", "warehouse")
# Root would write to a read-only folder.
BOUND_BY_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

pytestmark = pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs docker-compose")


@pytest.fixture(scope="module")
def services():
    ports = ("FEDPM_PORT", "FEDPM_OPERATOR_PORT", "FEDPM_CONSOLE_PORT")
    local = {"FEDPM_HOST": "127.0.0.1", **dict(zip(ports, map(str, free_ports(3)), strict=True))}
    command = ["docker-compose", "config", "--format", "json"]
    return json.loads(subprocess.check_output(command, cwd=ROOT, env=os.environ | local))[
        "services"
    ]


@pytest.fixture
def installed(tmp_path):
    """A read-only environment with the wheel in it, which borrows this one's dependencies."""
    venv, python = tmp_path / "venv", tmp_path / "venv/bin/python"
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-index", "--no-deps"]
    subprocess.run([*pip, *tmp_path.glob("*.whl")], check=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": venv}))
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    subprocess.run(["chmod", "-R", "a-w", venv], check=True)
    yield venv
    subprocess.run(["chmod", "-R", "u+w", venv], check=True)


def sources(service):
    return {volume["source"] for volume in service["volumes"]}


def test_no_site_shares_a_volume_or_a_network_with_another(services):
    for name in SITES:
        for other, service in services.items():
            if other != name:
                expected = {f"{name}-invite"} if other == "coordinator" else set()
                assert sources(services[name]) & sources(service) == expected
            if other in {*SITES} - {name}:
                assert not services[name]["networks"].keys() & service["networks"].keys()
    (published,) = (port for service in services.values() for port in service.get("ports", ()))
    console = services["coordinator"]["environment"]["FEDPM_CONSOLE_PORT"]
    assert (published["host_ip"], published["published"]) == ("127.0.0.1", console)


def test_the_image_has_a_folder_for_each_volume(services):
    made = re.search(r"mkdir -p (.*) \\", (ROOT / "Dockerfile").read_text())[1].split()
    targets = {volume["target"] for service in services.values() for volume in service["volumes"]}
    assert targets == {f"{HOME}/{folder}" for folder in made}


def test_the_services_enrol_and_run_every_job_from_the_wheel(services, installed, tmp_path):
    def container(name):
        """A home of its own, with a link for each volume. The kernels' cache is shared."""
        home = tmp_path / "containers" / name
        shutil.copytree(ROOT / "deploy/compose", home / "compose", dirs_exist_ok=True)
        for volume in services[name]["volumes"]:
            source = tmp_path / "volumes" / Path(volume["source"]).name
            target = home / Path(volume["target"]).relative_to(HOME)
            for folder in (source, target.parent):
                folder.mkdir(parents=True, exist_ok=True)
            if not target.exists():
                target.symlink_to(source)
        env = {"PATH": f"{installed / 'bin'}:{os.defpath}", "HOME": str(tmp_path), **ONE_THREAD}
        return {"cwd": home, "env": env | services[name].get("environment", {})}

    def is_met(name, condition):
        status = processes.running[name].poll()
        assert status in (None, 0), processes.output(name)
        if condition == "service_healthy":
            test = services[name]["healthcheck"]["test"][1:]
            return subprocess.run(test, capture_output=True, **container(name)).returncode == 0
        return status == 0

    def up(name):
        for other, need in services[name].get("depends_on", {}).items():
            up(other)
            eventually(lambda other=other, need=need: is_met(other, need["condition"]))
        if name not in processes.running:
            command = [*BOUND_BY_PERMISSIONS, *services[name]["command"]]
            processes.spawn(name, command, **container(name))

    before = set(installed.rglob("*"))
    where = ["python", "-c", "import fedpm_shared; print(fedpm_shared.__file__)"]
    assert subprocess.check_output(where, text=True, **container("jobs")).startswith(str(installed))
    with closing(Processes(tmp_path)) as processes:
        for name in services.keys() - {"console"}:
            up(name)
        assert processes.running["jobs"].wait(timeout=900) == 0, processes.output("jobs")
        up("console")
        assert processes.running["console"].wait(timeout=120) == 0
        trusted = ssl.create_default_context(cafile=tmp_path / "volumes/coordinator/ca.pem")
        link = processes.output("console").split()[0]
        with httpx.Client(verify=trusted, follow_redirects=True, timeout=120) as browser:
            assert link.startswith("https:") and "3 of 3 connected" in browser.get(link).text
            assert browser.get(httpx.URL(link).join("/static/console.css")).is_success
    for kind in ("measure", "discover", "train"):
        folder = tmp_path / "volumes/compose" / kind
        assert json.loads((folder / "result.json").read_text())["participants"] == list(SITES)
        assert (folder / "report.html").exists()
    measured = (tmp_path / "volumes/compose/measure/report.html").read_text()
    assert "days longer: a median of" in measured
    assert "Paid within 21 days" in measured
    assert set(installed.rglob("*")) == before
