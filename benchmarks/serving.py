"""A request to `fedpm serve`, beside one to a FastAPI route that does nothing."""

import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import httpx
import polars as pl
from fastapi import FastAPI

from benchmarks.harness import Table
from benchmarks.prediction_runs import ALL, log_of, train
from fedpm.serving.schema import Question
from tests.deployment.processes import Processes, eventually, free_ports
from tests.serving.running import events_of, serving

LOGS = "Helpdesk", "Sepsis", "BPI 2020"
REQUESTS = {1: 400, 500: 20}
"""By the number of cases in each."""

empty = FastAPI()


@empty.post("/predict")
def do_nothing(question: Question) -> dict[str, list[object]]:
    return {"predictions": []}


def seconds_of(http: httpx.Client, events: list[dict[str, object]]) -> float:
    start = time.perf_counter()
    http.post("/predict", json={"events": events}).raise_for_status()
    return time.perf_counter() - start


def rows_of(name: str, scratch: Path, peer: httpx.Client) -> list[tuple[str, ...]]:
    trained = train(name, 0, rounds=2, attribute=ALL[name].attributes[:2], out=scratch / "model")
    columns = "case", "activity", "timestamp", *trained.result.settings.attribute
    cases = log_of(name).to_polars().select(columns).partition_by("case")
    rows = []
    with serving(scratch, scratch / "model", "--site", trained.result.participants[0]) as ours:
        for size, requests in REQUESTS.items():
            bodies = [events_of(pl.concat(cases[n : n + size])) for n in range(requests)]
            runs = [[seconds_of(http, body) for http in (ours, peer)] for body in bodies]
            own, bare = (1000 * median(of) for of in zip(*runs, strict=True))
            rows.append((name, size, f"{own:.2f}", f"{bare:.2f}", f"{own / bare:.1f}x"))
    return rows


def run() -> list[Table]:
    (port,) = free_ports(1)
    with tempfile.TemporaryDirectory() as folder, closing(Processes(Path(folder))) as processes:
        uvicorn = sys.executable, "-m", "uvicorn", "--no-access-log"
        processes.spawn("empty", [*uvicorn, f"{__name__}:empty", "--port", port])
        eventually(lambda: "running" in processes.output("empty"))
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as peer:
            rows = [row for name in LOGS for row in rows_of(name, Path(folder, name), peer)]
    method = f"""Median milliseconds of a request from httpx over loopback, each with other whole
cases of the log: {REQUESTS[1]} requests for one case, and {REQUESTS[500]} for 500. fedpm answers
with a site's own model, which has up to two attributes. The empty route gets the same bodies in
turn, checks them against the same schema and returns no rows. Both run in uvicorn."""
    headers = "Log", "Cases", "fedpm serve", "Empty route", "Ratio"
    return [Table("Serving predictions", method, headers, rows)]
