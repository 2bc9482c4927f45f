"""The system's own Firefox, over WebDriver BiDi. Playwright drives only its patched builds."""

import json
import subprocess
import time
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect


class Tab:
    def __init__(self, socket):
        self._socket, self._ids = socket, count(1)
        self._ask("session.new", capabilities={})
        self._context = self._ask("browsingContext.create", type="tab")["context"]

    def open(self, path):
        self._ask(
            "browsingContext.navigate", context=self._context, url=path.as_uri(), wait="complete"
        )

    def evaluate(self, expression):
        script = {"expression": f"JSON.stringify(({expression}) ?? null)", "awaitPromise": False}
        answer = self._ask("script.evaluate", target={"context": self._context}, **script)
        return json.loads(answer["result"]["value"])

    def wait_for(self, selector):
        deadline = time.monotonic() + 60
        while not self.evaluate(f"document.querySelectorAll({json.dumps(selector)}).length"):
            assert time.monotonic() < deadline, selector
            time.sleep(0.1)

    def _ask(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        return json.loads(self._socket.recv(60))["result"]


@contextmanager
def firefox_tab(program, profile):
    # With no name resolution, it cannot call home.
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line for line in process.stderr if "BiDi listening" in line).split()[-1]
            with connect(f"{address}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
