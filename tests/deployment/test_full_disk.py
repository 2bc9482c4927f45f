"""Real processes on a small disk of their own, which fills up."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from fedpm_client.deployment.enrolment import enrol
from fedpm_client.deployment.folder import SiteFolder
from fedpm_server.operator.client import Operator
from fedpm_shared.errors import InputError, JobError
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.job import Membership
from fedpm_shared.settings.reading import ReadOptions
from tests.deployment.processes import FEDPM, Processes, eventually, new_coordinator, new_invite

QUICK = DiscoverSettings(population=4, generations=1, max_size=20)
FULL = "the disk is full. Free some space."


class Disks:
    """File systems in a mount namespace that only `fedpm` enters."""

    def __init__(self, processes, *paths):
        mounts = "".join(f"mount -t tmpfs -o size=8m tmpfs '{path}' && " for path in paths)
        for path in paths:
            path.mkdir()
        script = f"{mounts}echo ready && exec sleep 3600"
        holder = processes.spawn("disks", ["unshare", "-rm", "sh", "-c", script])
        eventually(lambda: processes.output("disks"))
        if "ready" not in processes.output("disks"):
            pytest.skip("needs a mount namespace")
        self.fedpm = ["nsenter", f"-t{holder.pid}", "-U", "-m", "--preserve-credentials", *FEDPM]
        self._root = Path(f"/proc/{holder.pid}/root")

    def seen(self, path):
        return self._root / path.relative_to("/")

    def fill(self, path):
        with suppress(OSError), (self.seen(path) / "filler").open("wb", buffering=0) as file:
            while file.write(bytes(4096)):
                pass

    def free(self, path):
        (self.seen(path) / "filler").unlink()

    def fails(self, *arguments):
        done = subprocess.run([*self.fedpm, *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == 2 and "Traceback" not in done.stderr, done.stderr
        return done.stdout + done.stderr


@pytest.mark.skipif(not shutil.which("nsenter"), reason="needs a mount namespace")
def test_each_side_names_a_full_disk_and_goes_on_once_there_is_room(tmp_path, log, request):
    processes, centre, site = Processes(tmp_path), tmp_path / "centre", tmp_path / "site"
    request.addfinalizer(processes.close)
    disks, folder = Disks(processes, centre, site), new_coordinator(tmp_path / "copy")
    invite = new_invite(folder, "north")
    shutil.copytree(folder.path, disks.seen(centre), dirs_exist_ok=True)
    processes.spawn("coordinator", [*disks.fedpm, "server", "start", "--dir", centre])
    request.addfinalizer((operator := Operator(folder.path, patience=120)).__exit__)
    operator.jobs()
    enrol(joined := SiteFolder(tmp_path / "joined"), invite, log, ReadOptions())
    policy = joined.policy().model_copy(update={"min_sites": {"discover": 1}, "approve_jobs": True})
    joined.policy_file.write_text(policy.to_toml())
    shutil.copytree(joined.path, disks.seen(site), dirs_exist_ok=True)
    processes.spawn("north", [*disks.fedpm, "client", "start", "--dir", site])
    eventually(operator.connected_sites)

    disks.fill(site)
    with pytest.raises(JobError, match="north: It cannot write its records, as on a full disk"):
        operator.wait(job := operator.submit(QUICK, Membership(wait=1)))
    assert f"FAILED  Cannot write {site}: {FULL}" in disks.fails("client", "check", "--dir", site)
    assert FULL in processes.output("north")
    disks.free(site)
    eventually(lambda: not operator.sites()[0].trouble)
    operator.resume(job)
    eventually(lambda: operator.jobs()[0].progress.stage == "Waiting for approval")

    disks.fill(centre)
    for command in (["invite", "south", "--out", tmp_path / "invite"], ["revoke", "north"]):
        assert FULL in disks.fails("server", *command, "--dir", centre)
    with pytest.raises(InputError, match=FULL):
        operator.submit(QUICK)
    subprocess.run([*disks.fedpm, "client", "approve", "--dir", site], check=True)
    eventually(lambda: FULL in operator.jobs()[0].progress.note)
    health = httpx.get(f"{folder.settings().console_address}/health")
    assert (health.status_code, health.json()["checks"]["disk"]) == (503, "failing")
    disks.free(centre)
    operator.wait(job)
    assert [one.state for one in operator.sites()] == ["connected"]

    disks.fill(centre)
    told = disks.fails("job", "fetch", "--dir", centre, "--out", centre / "map")
    assert f"Cannot write {centre / 'map'}: {FULL}" in told
    assert not any("Traceback" in processes.output(name) for name in processes.running)
