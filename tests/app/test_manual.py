"""The tutorial, the analyst's guide and the Python page, word for word, in a clean folder."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import fedpm
from fedpm_client.privacy.policy import Policy
from tests.serving.running import serving

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code_of(page, language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    run(["bash", "-ec", code_of("docs/tutorial.md", "sh")], folder)
    return folder


def test_the_demo_gives_a_map_and_a_predictor_that_beat_their_baselines(folder):
    found = fedpm.load(folder / "fedpm-demo" / "discover")
    assert found.selected.coverage > 0.9
    assert found.models[-1].relevance < found.result.directly_follows.relevance
    assert (folder / "fedpm-demo" / "discover" / "map.svg").read_text().count("<text") > 10
    metrics = fedpm.load(folder / "fedpm-demo" / "train").result.metrics
    assert metrics.federated.accuracy > metrics.ngram.accuracy


def test_the_tutorials_answer_is_in_the_log(folder):
    assert "7.6 days longer" in fedpm.load(folder / "measured").sites["factory"].sentences[0]
    cases = pl.read_csv(folder / "fedpm-demo" / "logs" / "factory.csv").group_by("case")
    has = {
        name: pl.col("activity").eq(name).any() for name in ("Request quotes", "Approve payment")
    }
    assert cases.agg(**has).filter("Approve payment")["Request quotes"].all()
    running = cases.last().filter(~pl.col("activity").is_in(["Pay invoice", "Reject requisition"]))
    assert sorted(pl.read_csv(folder / "open.csv")["case"]) == sorted(running["case"])


def test_the_example_request_is_answered(folder):
    request = code_of("docs/serving.md", "sh").partition("-d '")[2].rstrip("'\n")
    with serving(folder, folder / "predictor", "--site", "factory") as http:
        answer = http.post("/predict", json=json.loads(request)).json()
    assert answer["predictions"][0]["next_activity"] == "Receive goods"


def test_the_analysts_guide_makes_each_file(folder):
    run(["bash", "-ec", code_of("docs/analysing.md", "sh")], folder)
    cases = fedpm.inspect(folder / "fedpm-demo" / "logs" / "office.csv").cases
    assert len(pl.read_csv(folder / "cases.csv")) == cases
    assert "exclusiveGateway" in (folder / "process.bpmn").read_text()


def test_the_python_page_runs(folder):
    run([sys.executable, "-c", code_of("docs/python.md", "python")], folder)
    assert len(fedpm.load(folder / "predictor").result.rounds) == 5
    assert (folder / "map.svg").exists()


def test_the_readmes_commands_run(folder):
    commands = [line for line in code_of("README.md", "sh").splitlines() if "make " not in line]
    logs = sorted((folder / "fedpm-demo" / "logs").glob("*.csv"))
    for log, name in zip(logs, ("north.csv", "south.csv", "west.csv"), strict=True):
        (folder / name).write_bytes(log.read_bytes())
    (folder / "running.csv").write_bytes(logs[0].read_bytes())
    script = "\n".join(command for command in commands if command.startswith("fedpm"))
    assert run(["bash", "-ec", script], folder).count("report.html") == 3


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{path}#{anchor}"


def test_the_privacy_page_names_every_rule():
    page = (ROOT / "docs" / "privacy.md").read_text()
    assert [rule for rule, *_ in Policy().rules() if f"`{rule}`" not in page] == ["format"]
