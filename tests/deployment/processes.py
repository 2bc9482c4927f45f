"""A coordinator and its sites as real processes on loopback. The benchmarks use it too."""

import os
import random
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from fedpm_client.deployment.enrolment import enrol
from fedpm_client.deployment.folder import SiteFolder
from fedpm_server.deployment.access.roles import OPERATOR
from fedpm_server.deployment.administration import Administration
from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.deployment.records import Records
from fedpm_server.deployment.settings import ServerSettings
from fedpm_server.deployment.setup import initialize, write_invite
from fedpm_server.operator.client import Operator
from fedpm_shared.settings.reading import ReadOptions

FEDPM = (sys.executable, "-m", "fedpm")
HELD_SITE = (sys.executable, Path(__file__).with_name("held_site.py"))
ONE_THREAD = {"OMP_NUM_THREADS": "1"}


def free_ports(count):
    """Below the range that outgoing connections draw from, so they stay free over a restart."""
    ports = []
    with ExitStack() as held:
        while len(ports) < count:
            port = random.SystemRandom().randrange(20000, 32000)
            try:
                held.enter_context(socket.create_server(("127.0.0.1", port)))
            except OSError:
                continue
            ports.append(port)
    return ports


def eventually(condition, seconds=120):
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "the condition never came true"
        time.sleep(0.05)
    return value


def write_log(path, seed, cases=60):
    """A small order process with a loop and a choice."""
    rng = random.Random(seed)
    lines = ["case,activity,timestamp"]
    for case in range(cases):
        trace = ["order", *["check"] * rng.choice([1, 1, 2]), rng.choice(["ship", "refuse"]), "end"]
        time = datetime(2024, 1, 1) + timedelta(days=case)
        for activity in trace:
            time += timedelta(minutes=rng.randint(5, 200))
            lines.append(f"{seed}-{case},{activity},{time.isoformat()}")
    path.write_text("\n".join(lines) + "\n")
    return path


def new_coordinator(path, **settings):
    ports = dict(zip(("port", "operator_port", "console_port"), free_ports(3), strict=True))
    folder = ServerFolder(path)
    initialize(folder, ServerSettings(**{"host": "127.0.0.1", **ports, **settings}))
    return folder


def administering(folder):
    return Administration(Records(folder), OPERATOR)


def new_invite(folder, name):
    out = folder.path.parent / f"{name}.invite"
    return write_invite(name, out, lambda: administering(folder).invite(name))


class Processes:
    """Named processes, each with its output in a file. `close` ends them."""

    def __init__(self, root):
        self.root = root
        self.running = {}

    def spawn(self, name, command, **options):
        options.setdefault("env", os.environ | ONE_THREAD)
        with (self.root / f"{name}.out").open("ab") as out:
            self.running[name] = subprocess.Popen(
                list(map(str, command)), stdout=out, stderr=out, **options
            )
        return self.running[name]

    def output(self, name):
        return (self.root / f"{name}.out").read_text()

    def kill(self, name):
        process = self.running.pop(name)
        process.kill()
        process.wait()

    def stop(self, name):
        process = self.running.pop(name)
        process.terminate()
        return process.wait(timeout=120)

    def close(self):
        for name in list(self.running):
            self.kill(name)


class Deployment(Processes):
    def __init__(self, root, site_program=FEDPM):
        super().__init__(root)
        self.folder = new_coordinator(root / "coordinator")
        self.logs = {}
        self._site_program = site_program
        self.start("coordinator")
        self.operator = Operator(self.folder.path, patience=120)

    def site(self, name):
        return SiteFolder(self.root / name)

    def add_sites(self, logs):
        self.operator.jobs()
        for name, log in logs.items():
            self.logs[name] = log
            enrol(self.site(name), new_invite(self.folder, name), log, ReadOptions())
            self.start(name)
        self.await_sites(*logs)

    def start(self, name):
        if name == "coordinator":
            return self.spawn(name, [*FEDPM, "server", "start", "--dir", self.folder.path])
        return self.spawn(name, [*self._site_program, "client", "start", "--dir", self.root / name])

    def await_sites(self, *names):
        eventually(lambda: set(names) <= set(self.operator.connected_sites()))

    @contextmanager
    def holding(self, name, step):
        """Gives a function that returns once the site is about to answer this step."""
        hold, held = self.root / name / "hold", self.root / name / "held"
        held.unlink(missing_ok=True)
        hold.write_text(step)
        try:
            yield lambda: eventually(held.exists)
        finally:
            hold.unlink()

    def result(self, job):
        self.operator.wait(job)
        return self.operator.fetch(job)

    def close(self):
        self.operator.__exit__()
        super().close()
