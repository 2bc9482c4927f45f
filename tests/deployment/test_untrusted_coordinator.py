"""What a site does with things that no honest coordinator sends."""

import hashlib
import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from flwr.supercore.fab import Fab

from fedpm.jobs import run_simulation
from fedpm.results import save_outcome
from fedpm_client.deployment.endings import Endings
from fedpm_client.deployment.enrolment import enrol
from fedpm_client.deployment.folder import SiteFolder
from fedpm_client.deployment.serving import run_site
from fedpm_client.link.failures import ShutOutError
from fedpm_server.link import admission
from fedpm_shared.flower import Message, MessageType
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.reading import ReadOptions
from fedpm_shared.wire.envelope import unwrap, wrap
from fedpm_shared.wire.federation_pb2 import Join, Reply, Request
from fedpm_shared.wire.link_pb2 import Ending
from fedpm_shared.wire.packing import PROTOCOL, pack
from tests.deployment.processes import eventually, new_invite

SETTINGS = DiscoverSettings(population=4, generations=1, max_size=40)


@pytest.fixture
def folder(coordinator, log, tmp_path):
    folder = SiteFolder(tmp_path / "site")
    enrol(folder, new_invite(coordinator.folder, "log"), log, ReadOptions())
    return folder


def joining(job):
    settings = SETTINGS.model_dump_json()
    request = Request(
        protocol=PROTOCOL, job=job, step="join", settings=settings, question=pack(Join())
    )
    return request.SerializeToString()


def test_an_app_bundle_is_never_fetched_or_run(coordinator, folder, tmp_path, monkeypatch):
    marker, bundle = tmp_path / "the bundle ran", io.BytesIO()
    with zipfile.ZipFile(bundle, "w") as archive:
        archive.writestr("pyproject.toml", '[tool.flwr.app.components]\nclientapp = "app:app"\n')
        archive.writestr("app.py", f"open({str(marker)!r}, 'w')")
    content, links = bundle.getvalue(), coordinator.links
    # As on a stock SuperLink: the run has a bundle, and the routes that serve it are open.
    stored = links.store_fab(Fab(hashlib.sha256(content).hexdigest(), content, {}))
    links.run_ids[links.run_id].run.fab_hash = stored
    fetching = {"/v1/fleet/get-run", "/v1/fleet/get-fab"}
    monkeypatch.setattr(admission, "ROUTES", admission.ROUTES | dict.fromkeys(fetching, 2**16))
    paths = set()

    def admit_and_note(self, request, admit=admission.Admission._admit):
        paths.add(request.scope["path"])
        admit(self, request)

    monkeypatch.setattr(admission.Admission, "_admit", admit_and_note)
    with ThreadPoolExecutor() as pool:
        site = pool.submit(run_site, folder, save_outcome)
        try:
            (node,) = eventually(coordinator.grid.get_node_ids)
            sent = [
                Message(wrap(data), node, MessageType.QUERY) for data in (content, joining("j"))
            ]
            replies = list(coordinator.grid.send_and_receive(sent, timeout=120))
        finally:
            coordinator.registry.revoke("log")
            links.drop_revoked()
        assert isinstance(site.exception(), ShutOutError)
    assert [Reply.FromString(unwrap(reply)).refusal for reply in replies] == ["protocol", ""]
    assert admission.PUSH in paths and not paths & fetching
    assert not marker.exists()


def test_only_a_sound_result_of_a_known_job_is_saved(folder, log, tmp_path):
    files = run_simulation([log], ReadOptions(), SETTINGS, progress=False).outcome.files()
    del files["reading.json"]  # A site adds its own.
    endings = {
        "unknown": files,
        "../outside": files,
        "escaping": files | {"models/../../../../escaped": b""},
        "page": files | {"index.html": b"<script>"},
        "damaged": files | {"result.json": b"{"},
        "sound": files,
    }
    site, confirmed = folder.site(), set()
    for job in endings.keys() - {"unknown"}:
        site.respond(joining(job))

    def next_ending(received, postponed):
        confirmed.add(received)
        job = next((job for job in endings if job not in {*confirmed, *postponed}), "")
        return Ending(job=job, files=endings.get(job))

    before = set(tmp_path.rglob("*"))
    Endings(SimpleNamespace(next_ending=next_ending), site, folder.results, save_outcome).collect()
    written = {path for path in set(tmp_path.rglob("*")) - before if path.is_file()}
    assert written and all(path.is_relative_to(folder.results / "sound") for path in written)
    assert confirmed == {"", "unknown", "../outside", "sound"}
