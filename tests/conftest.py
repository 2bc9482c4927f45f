import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import fedpm_shared.flower  # noqa: F401  (switches telemetry off for every test)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public logs and of files that other tools wrote."""
    if not os.environ.get("FEDPM_DATA"):
        pytest.skip("set FEDPM_DATA to test on public logs")
    return Path(os.environ["FEDPM_DATA"]).resolve()


@pytest.fixture(scope="session")
def cli():
    """Runs the command in a process of its own, and checks its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "fedpm", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
