"""Whatever happens to a file of a site, it keeps its rules and what it has spent, or stops."""

import shutil
from contextlib import suppress

import pytest

from fedpm_client.deployment.folder import SiteFolder
from fedpm_client.deployment.serving import connect
from fedpm_client.deployment.settings import SiteSettings
from fedpm_client.privacy.budget import Budget
from fedpm_client.privacy.policy import Policy
from fedpm_client.privacy.sampling import drawn_samples
from fedpm_server.deployment.authority import Authority
from fedpm_shared.deployment.files import key_to_pem, write_toml
from fedpm_shared.errors import InputError, JobError
from fedpm_shared.masking.identity import new_identity
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.reading import ReadOptions
from fedpm_shared.settings.training import TrainSettings
from tests.deployment.damage import ACCIDENTS, deleted, emptied, put_back
from tests.deployment.processes import write_log
from tests.federation.rig import Rig

ALONE = {"min_sites_discover": 1, "min_sites_train": 1}
STRICT = Policy(never_name=["refuse"], min_cases=6, **ALONE)
DISCOVER = DiscoverSettings(population=4, generations=1, max_size=20)
FILES = ["site.toml", "policy.toml", "site.key", "ca.pem", "site.db", "audit.jsonl"]


def private(epsilon):
    return TrainSettings(epsilon=epsilon, activities=["order"], rounds=1, epochs=0.1)


def rig_on(path):
    rig = Rig()
    rig.sites["a"] = SiteFolder(path).site()
    return rig


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A site's folder as it is now, and as it was before it had rules or had spent anything."""
    root = tmp_path_factory.mktemp("history")
    (folder := SiteFolder(root / "now")).path.mkdir()
    settings = SiteSettings(
        site="a", host="127.0.0.1", port=1, log=str(write_log(root / "log.csv", 0))
    )
    write_toml(folder.settings_file, "", settings)
    folder.policy_file.write_text(Policy(**ALONE).to_toml())
    folder.key_file.write_bytes(key_to_pem(new_identity()))
    folder.authority_file.write_bytes(Authority.create().pem)
    rig_on(folder.path).run(DISCOVER, name="early")
    shutil.copytree(folder.path, root / "older")
    folder.policy_file.write_text(STRICT.to_toml())
    reading = ReadOptions(collapse_repeats=True)
    write_toml(folder.settings_file, "", settings.model_copy(update={"reading": reading}))
    rig_on(folder.path).run(private(8), name="costly")
    rig_on(folder.path).run(DISCOVER, name="late")
    return root


@pytest.fixture
def path(history, tmp_path):
    return shutil.copytree(history / "now", tmp_path / "site")


def assert_remembers_everything(path):
    folder = SiteFolder(path)
    assert Budget(folder.store()).spent()[0] >= 8
    assert len(drawn_samples(folder.store())) >= 8
    assert folder.policy() == STRICT
    assert folder.settings().reading.collapse_repeats
    with pytest.raises(JobError, match="privacy budget"):
        rig_on(path).run(private(3), name="next")


@pytest.mark.parametrize("accident", ACCIDENTS)
@pytest.mark.parametrize("name", FILES)
def test_the_site_goes_on_safely_or_stops_and_names_the_fix(name, accident, path, history):
    accident(path / name, history / "older" / name)
    try:
        folder = SiteFolder(path)
        folder.site().logs("default").policy()
        connect(folder).__exit__()
    except InputError as error:
        assert name in str(error)
        assert any(
            fix in str(error) for fix in ("client repair", "client join", "Correct", "Replace")
        )
    else:
        assert_remembers_everything(path)


@pytest.mark.parametrize("accident", ACCIDENTS)
@pytest.mark.parametrize("name", ["site.db", "audit.jsonl"])
def test_a_repair_keeps_what_was_spent_and_released(name, accident, path, history):
    accident(path / name, history / "older" / name)
    SiteFolder(path).repair()
    assert_remembers_everything(path)
    rig = rig_on(path)
    rig.run(DISCOVER, name="fresh")
    if name == "site.db":
        with pytest.raises(JobError):
            rig.run(DISCOVER, name="late")
    SiteFolder(path).site()


@pytest.mark.parametrize("accident", [emptied, deleted, put_back])
@pytest.mark.parametrize("name", ["site.db", "audit.jsonl"])
def test_a_running_site_sends_nothing_after_an_accident(name, accident, path, history):
    rig = rig_on(path)
    accident(path / name, history / "older" / name)
    with suppress(Exception):
        rig.run(private(3), name="next")
    assert rig.exchanges == []


def test_with_both_records_lost_the_budget_counts_as_spent(path, cli):
    (path / "results").mkdir()
    for name in ("site.db", "audit.jsonl", "policy.toml"):
        (path / name).unlink()
    assert "client repair" in cli("client", "start", "--dir", path, status=2).stderr
    assert "counts as spent" in cli("client", "repair", "--dir", path).stderr
    assert Budget(SiteFolder(path).store()).spent()[0] > 1e9
    assert SiteFolder(path).policy().jobs == ()


def test_a_crash_between_the_two_records_loses_no_entry(path):
    audit = path / "audit.jsonl"
    *earlier, last = audit.read_text().splitlines(True)
    audit.write_text("".join(earlier) + last[:20])
    rig_on(path).federation(DISCOVER, name="next")
    assert audit.read_text().splitlines(True)[-2] == last


def test_a_commit_waits_for_the_disk(path):
    extra = 3
    assert SiteFolder(path).store()._run("PRAGMA synchronous")[0][0] == extra
