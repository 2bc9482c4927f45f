"""What each release stored opens whole today, with the same scores and predictions."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fedpm
from fedpm_client.deployment.folder import SiteFolder
from fedpm_client.privacy.budget import Budget
from fedpm_server.deployment.coordinator import Coordinator
from fedpm_server.deployment.folder import ServerFolder
from fedpm_server.operator.client import Operator
from fedpm_shared.deployment.files import key_to_pem
from fedpm_shared.masking.identity import new_identity, public_identity
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.job import Membership
from fedpm_shared.settings.training import TrainSettings
from tests.deployment.processes import FEDPM, Processes, eventually, new_coordinator

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def stored(request, tmp_path):
    return Path(shutil.copytree(request.param, tmp_path / "stored"))


def assert_holds(opened, written):
    """Every value that was written is still there. A later release may add fields."""
    if isinstance(written, dict):
        for key, value in written.items():
            assert_holds(opened[key], value)
    elif isinstance(written, list):
        for ours, theirs in zip(opened, written, strict=True):
            assert_holds(ours, theirs)
    else:
        assert opened == (pytest.approx(written) if isinstance(written, float) else written)


def test_every_result_opens_and_gives_a_report(stored, tmp_path):
    files = sorted(stored.rglob("result.json"))
    assert len(files) == 5
    for file in files:
        job = fedpm.load(file.parent)
        assert_holds(job.result.model_dump(mode="json"), json.loads(file.read_text()))
        job.save(tmp_path / "again")
        assert job.result.job in (tmp_path / "again" / "report.html").read_text()
        for model in (file.parent / "models").iterdir():
            assert (tmp_path / "again" / "models" / model.name).read_bytes() == model.read_bytes()


def test_a_process_model_scores_the_same(stored, cli):
    scored = json.loads(cli("score", "discover", "office.csv", "--json", cwd=stored).stdout)
    assert_holds(scored, json.loads((stored / "expected" / "score.json").read_text()))
    found = fedpm.load(stored / "discover")
    assert [model.size for model in found.models] == [one.size for one in found.result.models]


@pytest.mark.parametrize("model", ["train", "private", "personalized"])
def test_a_predictor_predicts_the_same(stored, model):
    expected = pl.read_csv(stored / "expected" / f"{model}.csv")
    table = fedpm.load(stored / model).predict(stored / "running.csv", every_prefix=True, top=2)
    assert_frame_equal(table[expected.columns], expected, rel_tol=1e-3, abs_tol=2e-4)


def test_a_stored_predictor_can_be_personalized(stored):
    tuned = fedpm.Predictor.load(stored / "train").personalize(stored / "office.csv", ["resource"])
    written = json.loads((stored / "personalized" / "personalization.json").read_text())
    assert tuned.after.accuracy > tuned.before.accuracy
    assert tuned.held_out_cases == written["held_out_cases"]


def with_new_keys(stored):
    """No secret is committed, so both folders get new ones, and free ports."""
    coordinator, site = ServerFolder(stored / "coordinator"), SiteFolder(stored / "sites/office")
    fresh, key = new_coordinator(stored / "fresh"), new_identity()
    for name in ("ca.pem", "ca.key", "server.pem", "operator.token"):
        shutil.copy(fresh.path / name, coordinator.path)
    shutil.copy(fresh.authority_file, site.path)
    site.key_file.write_bytes(key_to_pem(key))
    with closing(sqlite3.connect(coordinator.database_file)) as database, database:
        identity = public_identity(key.public_key())
        database.execute("UPDATE sites SET identity = ? WHERE name = 'office'", [identity])
    ports = fresh.settings()
    for file in (coordinator.settings_file, site.settings_file):
        file.write_text(file.read_text().replace("29443", str(ports.port)))
    with coordinator.settings_file.open("a") as file:
        file.write(f"operator_port = {ports.operator_port}\n")
    return coordinator, site


def test_a_coordinator_and_a_site_go_on_from_their_folders(stored, cli, request):
    coordinator, site = with_new_keys(stored)
    jobs = json.loads((stored / "expected" / "jobs.json").read_text())
    written = [json.loads(line) for line in site.audit_file.read_text().splitlines()]
    policy = site.policy_file.read_text()
    for rule in ("min_sites_discover = 2", "min_sites_train = 3"):
        policy = policy.replace(rule, f"{rule[:-1]}1")
    site.policy_file.write_text(policy)
    processes = Processes(stored)
    request.addfinalizer(processes.close)
    processes.spawn("coordinator", [*FEDPM, "server", "start", "--dir", coordinator.path])
    processes.spawn("office", [*FEDPM, "client", "start", "--dir", site.path])

    with Operator(coordinator.path, patience=120) as operator:
        assert [job.id for job in operator.jobs()] == jobs
        for job in jobs:
            copy = fedpm.load(site.results / job).outcome
            assert operator.fetch(job).models == copy.models
            assert operator.fetch(job).result.participants == copy.result.participants
        assert "spent epsilon 8 of 10" in cli("client", "check", "--dir", site.path).stdout

        alone = Membership(sites=["office"])
        costly = TrainSettings(epsilon=3, activities=stored / "activities.txt")
        with pytest.raises(fedpm.JobError, match="privacy budget"):
            operator.wait(operator.submit(costly, alone))
        operator.wait(job := operator.submit(DiscoverSettings(max_size=20), alone))
        eventually((site.results / job).exists)

    lines = cli("client", "audit", "--json", "--dir", site.path).stdout.splitlines()
    assert_holds([json.loads(line) for line in lines[: len(written)]], written)
    assert job in lines[-1]


def test_an_emptied_site_db_of_an_earlier_release_does_not_reset_the_budget(stored, cli):
    _, site = with_new_keys(stored)
    site.store_file.write_bytes(b"")
    assert "client repair" in cli("client", "preview", "--dir", site.path, status=2).stderr
    cli("client", "repair", "--dir", site.path)
    assert Budget(site.store()).spent()[0] >= 8


@pytest.mark.parametrize("file", ["train/models/predictor.safetensors", "discover/result.json"])
def test_a_file_with_one_wrong_bit_is_not_used(stored, file):
    data = bytearray((stored / file).read_bytes())
    data[data.rindex(b"0") if file.endswith("json") else -4] ^= 1
    (stored / file).write_bytes(data)
    folder = stored / file.partition("/")[0]
    for load in (fedpm.load, fedpm.Predictor.load if "train" in file else fedpm.ProcessModel.load):
        with pytest.raises(fedpm.InputError, match="damaged or was changed"):
            load(folder)


def test_a_job_that_an_earlier_release_began_is_cancelled_and_a_queued_one_stays(stored):
    folder, _ = with_new_keys(stored)
    with closing(sqlite3.connect(folder.database_file)) as database, database:
        database.execute("UPDATE jobs SET state = iif(rowid = 1, 'running', 'queued')")
        database.execute("UPDATE sites SET revoked = 1 WHERE name = 'factory'")
    records = Coordinator(folder).records
    begun, queued = records.history.jobs()
    assert (begun.state, queued.state, queued.submitter) == ("cancelled", "queued", "operator")
    assert "submit it again" in begun.error
    assert [site.state for site in records.registry.sites().values()] == [
        "revoked",
        *["enrolled"] * 2,
    ]
