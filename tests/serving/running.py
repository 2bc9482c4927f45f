"""`fedpm serve` in a process of its own."""

import re
from contextlib import closing, contextmanager

import httpx

from tests.deployment.processes import FEDPM, Processes, eventually


@contextmanager
def serving(scratch, folder, *options, **client):
    with closing(Processes(scratch)) as processes:
        server = processes.spawn("serve", [*FEDPM, "serve", folder, "--port", 0, *options])

        def address():
            assert server.poll() is None, processes.output("serve")
            return re.search(r"Serving at (\S+)", processes.output("serve"))

        url = eventually(address)[1]
        with httpx.Client(base_url=url, trust_env=False, timeout=120, **client) as http:
            yield http
        assert processes.stop("serve") == 0
        assert "Traceback" not in processes.output("serve")


def events_of(frame):
    return frame.cast({"timestamp": str}).to_dicts()
