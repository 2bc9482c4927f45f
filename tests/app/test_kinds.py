import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest

import fedpm
from fedpm_client.privacy.policy import Policy
from fedpm_shared.kinds import KINDS, settings_from_json
from fedpm_shared.results.outcome import outcome_from_files
from fedpm_shared.wire.federation_pb2 import Request
from fedpm_shared.wire.packing import PROTOCOL
from fedpm_shared.wire.rules import Rule
from tests.app.counting import COUNT, CountSettings
from tests.federation.rig import Rig, frame_of

WITH_COUNT = """
from fedpm.cli.main import main
from fedpm_shared.kinds import KINDS
from tests.app.counting import COUNT
KINDS["count"] = COUNT
main()
"""


def rig_of(names):
    rig = Rig()
    for name in names:
        rig.add(name)
    return rig


def test_one_declaration_gives_a_command_a_result_and_a_report(tmp_path, monkeypatch):
    frame_of(["abc"] * 20).write_csv(log := tmp_path / "log.csv")
    words = ["simulate", "count", log, "--split", "2", "--factor", "3", "--out", tmp_path / "out"]
    command, root = [sys.executable, "-c", WITH_COUNT, *words], Path(__file__).parents[2]
    assert subprocess.check_output(command, cwd=root, text=True).startswith("180 events")
    assert (tmp_path / "out" / "report.html").read_text() == "<p>180 events"
    monkeypatch.setitem(KINDS, "count", COUNT)
    assert fedpm.load(tmp_path / "out").result.settings.factor == 3


def test_one_declaration_gives_a_policy_its_own_minimum(monkeypatch):
    monkeypatch.setitem(KINDS, "count", COUNT)
    assert "\nmin_sites_count = 4\n" in Policy().to_toml()
    assert rig_of("abcd").run(CountSettings()).result.events == 48
    with pytest.raises(fedpm.JobError, match="min_sites"):
        rig_of("abc").run(CountSettings())


def test_an_unknown_kind_is_an_error_everywhere(cli):
    for read in (
        lambda: settings_from_json('{"kind": "count"}'),
        lambda: Policy(jobs=["count"]),
    ):
        with pytest.raises(ValueError, match="no kind of job 'count'"):
            read()
    with pytest.raises(ValueError, match="min_sites_count"):
        Policy(min_sites_count=1)
    with pytest.raises(fedpm.InputError, match="no kind of job 'count'"):
        outcome_from_files({"result.json": b'{"format": 1, "kind": "count"}'})
    with pytest.raises(fedpm.InputError, match="no kind of job 'count'"):
        rig_of("abc").run(CountSettings())
    request = Request(protocol=PROTOCOL, job="j", step="join", settings='{"kind": "count"}')
    assert rig_of("a").ask("a", request).refusal == Rule.PROTOCOL
    assert "No such command" in cli("simulate", "count", status=2).stderr


@pytest.mark.parametrize("name", KINDS)
def test_each_part_lies_in_its_own_package(name):
    kind = KINDS[name]
    parts = map(resolve_name, (kind.task, kind.coordinator, kind.finished))
    packages = [part.__module__.partition(".")[0] for part in parts]
    assert packages == ["fedpm_client", "fedpm_server", "fedpm"]
    assert kind.settings().kind == name
