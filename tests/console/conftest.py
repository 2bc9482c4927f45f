import pytest

from fedpm.jobs import run_simulation
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.reading import ReadOptions
from tests.deployment.conftest import coordinator, no_proxy, serve  # noqa: F401
from tests.deployment.processes import write_log
from tests.report.conftest import browser  # noqa: F401


@pytest.fixture(scope="session")
def result_files(tmp_path_factory):
    log = write_log(tmp_path_factory.mktemp("result") / "log.csv", 0)
    settings = DiscoverSettings(population=4, generations=1, max_size=20)
    return run_simulation([log], ReadOptions(), settings, progress=False).outcome.files()
