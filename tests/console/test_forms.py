"""A job's form follows from its settings, and its text stays text."""

import sys
from dataclasses import replace
from typing import Annotated

import pytest
from lxml import html
from pydantic import BeforeValidator, Field

from fedpm.web.fields import fields_of
from fedpm_shared.kinds import KINDS, settings_from_json
from fedpm_shared.results.folder import read_folder
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.job import Membership
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.wire.link_pb2 import CheckIn
from tests.app.counting import COUNT
from tests.console.visitor import Visitor
from tests.prediction.samples import train

AWKWARD = "\"'></textarea><script>alert(1)</script><b id=x>{{ 7*7 }}&amp;"
RULES = b'[[rule]]\nname = "Ships"\nexpect = "ship"\n'


@pytest.fixture
def visitor(coordinator):
    coordinator.site("a")
    return Visitor(coordinator, coordinator.folder.token())


def submitted(coordinator):
    return settings_from_json(coordinator.history.jobs()[-1].settings)


def faults(response):
    assert response.status_code == 400
    return " ".join(
        html.fromstring(response.text).xpath("//*[@class='fault' or @role='alert']//text()")
    )


@pytest.mark.parametrize("kind", [*KINDS, "count"])
def test_each_setting_has_a_field_and_an_untouched_form_gives_the_defaults(
    coordinator, visitor, kind, monkeypatch
):
    monkeypatch.setitem(KINDS, "count", COUNT)
    group, page = KINDS[kind].settings, visitor.page(f"/jobs/new/{kind}")
    (form,) = page.xpath("//main//form")
    assert {*form.fields} - {"proof"} == {*group.model_fields, *Membership.model_fields} - {"kind"}
    assert all(field.description in page.text_content() for field in fields_of(group))
    done = visitor.send_form(form.action, dict(form.form_values()))
    assert submitted(coordinator).model_dump(exclude={"seed"}) == group().model_dump(
        exclude={"seed"}
    )
    assert visitor.page(done.headers["location"]).xpath("//dt/code/text()") == ["--seed"]


def test_each_kind_of_field_arrives_as_on_the_command_line(coordinator, visitor, tmp_path):
    names = tmp_path / "names.txt"
    names.write_bytes(b"\xef\xbb\xbforder\r\nship\r\n")
    typed = {"preset": "paper", "epsilon": " 2.5", "anneal": "on", "seed": "7", "quantize": "8"}
    lists = {"drop_activity": "check, twice\r\n\r\n end ", "since": "2024-01-31", "wait": "5"}
    visitor.send_form("/jobs/new/train", typed | lists, files={"activities": names.read_bytes()})
    expected = {**typed, "drop_activity": ["check, twice", "end"], "since": "2024-01-31"}
    assert (
        submitted(coordinator).model_dump()
        == TrainSettings(**expected, activities=names).model_dump()
    )
    assert coordinator.history.jobs()[-1].membership.wait == 5


def test_an_upload_is_read_and_its_faults_name_it(coordinator, visitor):
    visitor.send_form("/jobs/new/measure", files={"rules": ("../../rules.toml", RULES)})
    assert [rule.name for rule in submitted(coordinator).rules] == ["Ships"]
    broken = {"rules": ("mine.toml", RULES + b"within = 5"), "norm": ("norm.bpmn", b"<a")}
    told = faults(visitor.send_form("/jobs/new/measure", files=broken))
    assert "mine.toml: rule 1: within" in told and "norm.bpmn" in told and "upload." not in told
    told = faults(
        visitor.send_form("/jobs/new/measure", {"seed": "x"}, files={"rules": ("r", RULES)})
    )
    assert "Choose  r  again" in told


def test_a_setting_that_takes_a_folder_takes_an_earlier_job(
    coordinator, visitor, result_files, monkeypatch
):
    def read(given, info):
        return ",".join(read_folder(given)) if info.mode == "python" else given

    class Continued(DiscoverSettings):
        earlier: Annotated[str, BeforeValidator(read)] = Field(
            "", json_schema_extra={"metavar": "DIR"}
        )

    monkeypatch.setitem(KINDS, "discover", replace(KINDS["discover"], settings=Continued))
    job = visitor.send_form("/jobs/new/discover").headers["location"].split("/")[-1]
    coordinator.history.keep_result(job, result_files)
    assert visitor.page("/jobs/new/discover").forms[-1].inputs["earlier"].value_options == ["", job]
    visitor.send_form("/jobs/new/discover", {"earlier": job})
    assert set(submitted(coordinator).earlier.split(",")) == set(result_files)
    assert "no job '/etc'" in faults(visitor.send_form("/jobs/new/discover", {"earlier": "/etc"}))


def test_training_starts_from_an_earlier_job_and_keeps_its_widths(coordinator, visitor):
    earlier = train(rounds=1, personal=False).outcome
    job = visitor.send_form("/jobs/new/train").headers["location"].split("/")[-1]
    coordinator.history.keep_result(job, earlier.files())
    page = visitor.send_form("/jobs/new/train", {"from_": job}).headers["location"]
    settings = submitted(coordinator)
    assert settings.from_.opened().to_bytes() == earlier.models[earlier.result.model]
    assert settings.hidden == earlier.result.settings.hidden == 16
    assert settings.from_.file[:99] not in visitor.page(page).text_content()


def test_no_text_makes_the_coordinator_open_a_path(visitor, tmp_path):
    (path := tmp_path / "private.toml").write_bytes(RULES)
    opened = []

    def note(event, given):
        if event == "open" and str(given[0]) == str(path):
            opened.append(path)

    sys.addaudithook(note)
    for kind, declared in KINDS.items():
        for name in declared.settings.model_fields:
            response = visitor.send_form(f"/jobs/new/{kind}", {name: str(path)})
            assert response.status_code in (303, 400) and not opened, name
    assert KINDS["measure"].settings(rules=str(path)).rules and opened


def test_a_refused_form_keeps_what_was_typed_as_text(coordinator, visitor):
    typed = {"population": "10000000000", "ties": AWKWARD, "having": AWKWARD, "method": "fedgaspd"}
    response = visitor.send_form("/jobs/new/discover", typed)
    assert "less than or equal to 100000" in faults(response)
    page = html.fromstring(response.text)
    assert {name: page.forms[-1].fields[name] for name in typed} == typed
    assert not page.xpath("//b | //main//script") and not coordinator.history.jobs()
    assert AWKWARD[-20:] in faults(visitor.send_form("/jobs/new/discover", {"sites": AWKWARD}))


def test_awkward_settings_errors_and_versions_stay_text(coordinator, visitor):
    site = coordinator.site("Zürich-東京")
    site.check_in(CheckIn(version="<b id=x>\x1b[2J"))
    path = visitor.send_form("/jobs/new/discover", {"having": AWKWARD}).headers["location"]
    coordinator.history.move(path.split("/")[-1], "failed", f"`{AWKWARD}` {AWKWARD}\u202e")
    pages = {one: visitor.page(one) for one in (path, "/", "/jobs", "/sites")}
    assert not any(page.xpath("//b | //main//script") for page in pages.values())
    text = pages[path].text_content()
    assert text.count(AWKWARD) == 3 and "\u202e" not in text
    assert "<b id=x>[2J" in pages["/sites"].text_content()
    for route in ("/sites/invite", "/sites/revoke", "/tokens", "/tokens/revoke"):
        response = visitor.send_form(route, {"name": AWKWARD, "role": "viewer"})
        assert "<script>alert" in faults(response) and "<script>alert" not in response.text


def test_the_list_of_jobs_has_pages(coordinator, visitor, monkeypatch):
    monkeypatch.setattr("fedpm.web.routes.jobs.PAGE", 2)
    jobs = [visitor.send_form("/jobs/new/discover").headers["location"] for _ in range(5)]
    seen, following = [], ["/jobs"]
    while following:
        page = visitor.page(following[0])
        seen += page.xpath("//tbody//a/@href")
        following = page.xpath("//a[.='Older']/@href")
    assert seen == jobs[::-1]
