import pytest

from tests.prediction.samples import train
from tests.serving.running import serving


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serving") / "job"
    train(attribute="clerk", outcome="call", out=folder)
    return folder


@pytest.fixture(scope="module")
def http(job):
    with serving(job.parent, job, "--site", "a") as client:
        yield client
