"""The server as its callers meet it, and that a case is answered alike however it comes."""

import json
import shutil
import ssl
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import fedpm
from fedpm.serving.guard import MAX_REQUEST_BYTES
from fedpm.serving.schema import MAX_EVENTS
from tests.deployment.processes import new_coordinator
from tests.prediction.samples import ACTIVITIES, three_sites, tickets, train
from tests.serving.running import events_of, serving

ONE_CASE = events_of(tickets(1, 7).head(3))
TOKEN = "a secret that is long enough"

steps = st.tuples(
    st.sampled_from([*ACTIVITIES, "unheard of"]),
    st.sampled_from([0, 1, 3600, 10**6]),
    st.sampled_from(["Ann", "Bob", "Cy", None]),
)
batches = st.lists(st.lists(steps, min_size=1, max_size=9), min_size=1, max_size=5)


def events_in(batch):
    events = []
    for case, trace in enumerate(batch):
        time = datetime(2024, 6, 9) - timedelta(days=2 * case)
        for activity, seconds, clerk in trace:
            time += timedelta(seconds=seconds)
            event = {"activity": activity, "timestamp": time.isoformat(), "clerk": clerk}
            events.append({"case": f"c{case}", **event})
    return events


def assert_alike(first, second):
    """Sums of 32 bits depend a little on how many rows are multiplied at once."""
    dates = "expected_next", "expected_end"
    assert_frame_equal(
        first.drop(dates), second.drop(dates), rel_tol=1e-3, abs_tol=2e-3, check_dtypes=False
    )


@pytest.fixture(scope="module")
def process_model():
    return fedpm.discover(three_sites(), population=4, generations=1, progress=False).selected


@given(batch=batches, as_of=st.sampled_from([None, "2025-01-01"]))
def test_a_case_fares_the_same_alone_in_any_batch_and_over_http(
    job, http, process_model, batch, as_of
):
    predictor, events = fedpm.Predictor.load(job, "a"), events_in(batch)
    together = predictor.predict_with_notes(events, as_of=as_of)[0]
    answer = http.post("/predict", json={"events": events, "as_of": as_of}).json()
    assert answer["predictions"] == json.loads(together.write_json())
    scores = process_model.score(events).cases
    for case in together["case"]:
        own = [event for event in events if event["case"] == case]
        alone = predictor.predict_with_notes(own, as_of=as_of)[0]
        assert_alike(alone, together.filter(case=case))
        assert_frame_equal(process_model.score(own).cases, scores.filter(case=case))


def test_an_answer_has_the_sites_own_row_and_its_notes(http):
    events = [*ONE_CASE, ONE_CASE[-1] | {"activity": "<b>new</b>"}]
    answer = http.post("/predict", json={"events": events, "top": 2, "explain": True}).json()
    (row,) = answer["predictions"]
    assert (row["case"], row["position"], row["last_activity"]) == ("7-0", 4, "<b>new</b>")
    assert {"outcome:call", "next_activity_2"} <= row.keys()
    assert datetime.fromisoformat(row["last_time"]).utcoffset() == timedelta(0)
    assert "<b>new</b>" in answer["notes"][0]
    assert answer["model"] == http.get("/health").json()["model"]
    assert http.post("/predict", json={"events": []}).json()["predictions"] == []


def test_callers_at_once_each_get_their_own_answer(http):
    def case_in_answer(seed):
        answer = http.post("/predict", json={"events": events_of(tickets(1, seed))})
        return answer.json()["predictions"][0]["case"]

    with ThreadPoolExecutor(8) as callers:
        assert list(callers.map(case_in_answer, range(32))) == [f"{n}-0" for n in range(32)]


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ({"events": "/etc/passwd"}, "body.events: Input should be a valid list"),
        ({"events": ["/etc/passwd"]}, "body.events.0: Input should be a valid dictionary"),
        ({"events": ONE_CASE, "rename": "names.csv"}, "body.rename: Extra inputs"),
        ({"events": ONE_CASE, "as_of": "soon"}, "'soon'"),
        ({"events": [ONE_CASE[0] | {"timestamp": "2024-02-31"}]}, "2024-02-31"),
        ({"events": [ONE_CASE[0] | {"clerk": {"a": 1}}]}, "body.events.0.clerk"),
        ({"events": [{"case": 1, "activity": "open"}]}, "clerk"),
        ({"events": [ONE_CASE[0] | {"activity": "\ud800"}]}, "body.events.0.activity"),
        ({"events": [{}]}, "events"),
        ({"events": [{}] * (MAX_EVENTS + 1)}, "at most 100000"),
    ],
)
def test_a_bad_request_is_told_what_is_wrong(http, body, fault):
    headers = {"content-type": "application/json"}
    answer = http.post("/predict", content=json.dumps(body), headers=headers)
    assert answer.status_code == 422
    assert fault in answer.json()["detail"]


def test_a_request_has_a_limit_whether_or_not_it_states_its_size(http):
    part, headers = b" " * 2**20, {"content-type": "application/json"}
    parts = [part] * (MAX_REQUEST_BYTES // len(part) + 1)
    for content in (b"".join(parts), iter(parts)):
        assert http.post("/predict", content=content, headers=headers).status_code == 413
    assert http.post("/predict", content=b"[" * 10**6, headers=headers).status_code in (400, 422)


def test_without_a_token_only_this_machines_names_are_answered(http):
    for host, status in {"localhost:1": 200, "[::1]": 200, "shop.example": 403, "[": 403}.items():
        assert http.get("/health", headers={"host": host}).status_code == status


def test_the_page_describes_the_api_and_its_example_is_valid(http):
    document, page = http.get("/openapi.json").json(), http.get("/docs").text
    assert document["paths"].keys() == {"/predict", "/health"}
    question = document["components"]["schemas"]["Question"]["properties"]
    assert all(name in page for name in [*question, "POST /predict", "413"])
    assert "http" not in page
    events = [one | {"clerk": "Ann"} for one in question["events"]["examples"][0]]
    assert http.post("/predict", json={"events": events}).is_success


def test_beyond_loopback_it_needs_a_good_token(job, cli, tmp_path):
    assert "--token-file" in cli("serve", job, "--host", "0.0.0.0", status=2).stderr
    (short := tmp_path / "token").write_text("1234\n")
    assert "16 characters" in cli("serve", job, "--token-file", short, status=2).stderr
    assert "private key" in cli("serve", job, "--certificate", short, status=2).stderr


def test_over_tls_a_prediction_needs_the_token(job, tmp_path):
    (token := tmp_path / "token").write_text(f"{TOKEN}\n")
    folder = new_coordinator(tmp_path / "certificates")
    pem, trust = folder.issued_file, ssl.create_default_context(cafile=folder.authority_file)
    options = "--token-file", token, "--certificate", pem
    with serving(tmp_path, job, *options, verify=trust) as http:
        assert http.base_url.scheme == "https"
        for shown, status in {"": 401, "Bearer é": 401, TOKEN: 401, f"Bearer {TOKEN}": 200}.items():
            headers = {"authorization": shown.encode()}
            answer = http.post("/predict", json={"events": ONE_CASE}, headers=headers)
            assert answer.status_code == status
        assert http.get("/health").json()["status"] == "ok"


def test_a_new_model_is_taken_up_and_a_broken_one_is_not(job, tmp_path):
    folder = shutil.copytree(job, tmp_path / "job")
    with serving(tmp_path, folder) as http:
        first = http.post("/predict", json={"events": ONE_CASE}).json()
        retrained = train(seed=1, personal=False, out=folder)
        second = http.post("/predict", json={"events": ONE_CASE}).json()
        assert second["model"] != first["model"]
        assert second["predictions"] == json.loads(retrained.predict(ONE_CASE).write_json())

        file = folder / "models" / "predictor.safetensors"
        file.write_bytes((whole := file.read_bytes())[:100])
        assert http.post("/predict", json={"events": ONE_CASE}).json() == second
        assert http.get("/health").json() == {"status": "stale", "model": second["model"]}
        file.write_bytes(whole)
        assert http.get("/health").json()["status"] == "ok"
