"""The discovery paper's experiment: GASPD on the pooled log beside the federated methods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import fedpm
from benchmarks.discovery_speed import SETTINGS, gaspd_front
from benchmarks.harness import Table, public_log, timed
from fedpm.simulation.run import simulate
from fedpm_client.discovery.conformance import check_conformance
from fedpm_client.logs.cases.preparation import prepare
from fedpm_client.logs.raw import RawLog
from fedpm_shared.discovery.automata.formats import from_sdfa
from fedpm_shared.discovery.automata.relevance import RelevanceTerms
from fedpm_shared.discovery.search.pareto import Point, pareto_front

LOGS = ("sepsis", "bpi2013_incidents", "nasa_cev", "bpi2012", "bpi2019_one_per_variant")
METHODS = ("fedgaspd", "fedcgaspd", "best")
HEADERS = ["Log", "Method", "Sites", "CPU s", "Models", "Size", "Relevance", "Pareto", "Gap"]
METHOD = """
Each log's cases are dealt out at random; BPI 2015 has its five municipalities as sites and is
projected. Every event is kept, `min_cases` is 1, and the search has 50 candidates and 50
generations. One run each, with seed 0. CPU is for all sites and the coordinator together, without
reading. Size and relevance range over the models of the result. Pareto counts those that no model
of any row for that log beats on both. Gap is the largest difference, in bits, between a reported
relevance and that of its `.sdfa` file on the pooled log.
"""


@dataclass(frozen=True)
class Run:
    method: str
    sites: int
    cpu: float
    models: Sequence[Point]
    gap: float | None = None


def run() -> list[Table]:
    rows = []
    federated({"warm-up": fedpm.read_log(public_log("sepsis"))}, "best")
    for name in LOGS:
        log = fedpm.read_log(public_log(name))
        pooled = timed(partial(gaspd_front, prepare(log, SETTINGS, ()), 1))
        runs = [Run("GASPD", 1, pooled.cpu, pooled.value)]
        splits = [{f"site-{n}": part for n, part in enumerate(log.split(k, 0))} for k in (2, 4, 8)]
        runs += [federated(sites, method) for method in METHODS for sites in splits]
        rows += describe(name, runs)
    towns = {name: fedpm.read_log(public_log(name)) for name in map("bpi2015_{}".format, "12345")}
    rows += describe("bpi2015", [federated(towns, method) for method in METHODS])
    return [Table("The discovery paper's experiment", METHOD, HEADERS, rows)]


def federated(sites: Mapping[str, RawLog], method: str) -> Run:
    settings = SETTINGS.model_copy(update={"method": method, "min_cases": 1})
    job = timed(lambda: simulate(sites, settings))
    result = job.value.result
    logs = [prepare(log, settings, ()) for log in sites.values()]
    gaps = []
    for model in result.models:
        written = from_sdfa(job.value.models[model.file].decode())
        parts = [
            check_conformance(written, log, project_onto=result.shown_activities).cases
            for log in logs
        ]
        fitting, bits = (sum(part[column].sum() for part in parts) for column in ("fits", "bits"))
        gaps.append(
            abs(RelevanceTerms(sum(map(len, parts)), fitting, bits).relevance - model.relevance)
        )
    return Run(method, len(sites), job.cpu, result.models, max(gaps))


def describe(log: str, runs: Sequence[Run]) -> list[list[object]]:
    front = {(m.size, m.relevance) for m in pareto_front(m for one in runs for m in one.models)}
    return [
        [
            log,
            one.method,
            one.sites,
            f"{one.cpu:.1f}",
            len(one.models),
            span([model.size for model in one.models], "d"),
            span([model.relevance for model in one.models], ".1f"),
            sum((model.size, model.relevance) in front for model in one.models),
            "" if one.gap is None else f"{one.gap:.0e}",
        ]
        for one in runs
    ]


def span(values: Sequence[float], style: str) -> str:
    return " to ".join(dict.fromkeys(format(pick(values), style) for pick in (min, max)))
