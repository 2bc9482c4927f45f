import os
from contextlib import ExitStack

import pytest

from tests.deployment.in_process import InProcess
from tests.deployment.past import copy_of, make_past
from tests.deployment.processes import new_coordinator, write_log


@pytest.fixture(scope="module", autouse=True)
def no_proxy():
    """Traffic stays on loopback, whatever proxy this machine has."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            patch.delenv(name)
        yield


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "log.csv", seed=0)


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda folder: stack.enter_context(InProcess(folder))


@pytest.fixture
def coordinator(serve, tmp_path):
    return serve(new_coordinator(tmp_path / "coordinator"))


@pytest.fixture(scope="session")
def past(tmp_path_factory):
    return make_past(tmp_path_factory.mktemp("past"))


@pytest.fixture
def present(past, tmp_path):
    return copy_of(past, tmp_path / "coordinator")
