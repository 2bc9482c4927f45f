"""A stock SuperLink and its SuperNodes on loopback, with every call home switched off."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import tomli_w

import fedpm_shared.flower  # noqa: F401  (sets the switches that the processes inherit)
from tests.deployment.processes import Processes, eventually, free_ports

_BIN = Path(sys.executable).parent


def flwr_run(
    app: Path, scratch: Path, run_config: Mapping[str, object], node_configs: Sequence[str]
) -> None:
    """Run the app to its end. Each process leaves its output in `scratch`."""
    link_port, *node_ports = free_ports(1 + len(node_configs))
    link = f"127.0.0.1:{link_port}"
    connections = {"default": "loopback", "loopback": {"address": link, "insecure": True}}
    (scratch / "config.toml").write_text(tomli_w.dumps({"superlink": connections}))
    (scratch / "run.toml").write_text(tomli_w.dumps(dict(run_config)))
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    env |= {"FLWR_HOME": str(scratch), "PATH": f"{_BIN}{os.pathsep}{env['PATH']}"}
    processes = Processes(scratch)

    def start(name: str, *command: object) -> None:
        processes.spawn(name, command, env=env, cwd=scratch, start_new_session=True)

    try:
        start("superlink", "flower-superlink", "--insecure", "--port", link_port)
        eventually(lambda: _is_open(link_port))
        for port, config in zip(node_ports, node_configs, strict=True):
            node = ["--insecure", "--superlink", link, "--port", port, "--node-config", config]
            start(f"supernode-{port}", "flower-supernode", *node)
        command = ["flwr", "run", app, "loopback", "--run-config", "run.toml", "--stream"]
        start("run", *command)
        if processes.running["run"].wait():
            raise subprocess.SubprocessError(processes.output("run"))
    finally:
        for process in processes.running.values():
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        processes.close()


def _is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
