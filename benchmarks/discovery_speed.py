"""A whole GASPD search beside single runs of AALpy's ALERGIA."""

from functools import partial
from itertools import pairwise
from unittest.mock import patch

import numpy as np
from aalpy.learning_algs import run_Alergia

import fedpm
from benchmarks.harness import Table, public_log, timed
from fedpm_client.discovery.alergia import Alergia
from fedpm_client.discovery.gaspd import gaspd
from fedpm_client.discovery.projection import case_traces
from fedpm_client.logs.cases.preparation import prepare
from fedpm_client.logs.log import EventLog
from fedpm_shared.cores import limit_cores
from fedpm_shared.discovery.search.fitting import Fitted
from fedpm_shared.settings.discovery import DiscoverSettings

SETTINGS = DiscoverSettings(lifecycle="all")
METHOD = """
CPU seconds on one core, with every event kept and reading left out. AALpy learns one Markov
chain at eps 0.05 from the traces with start and end marks (least of 2 runs). GASPD runs with 50
candidates and 50 generations, from grouping the variants to the front, and scores each candidate
as it would be released. Of its 2,550 candidates it skips those whose parameters it has tried, and
builds the others. The speed-up is AALpy's time for that many runs, over GASPD's.
"""


def run() -> list[Table]:
    limit_cores(1)
    rows = []
    for name in ("sepsis", "bpi2013_incidents", "nasa_cev", "bpi2012"):
        log = pooled_log(name)
        gaspd_front(log.take(np.arange(10)), 1)
        peer = aalpy_seconds(log)
        for min_cases in (1, 5):
            ours = timed(partial(gaspd_front, log, min_cases)).cpu
            with patch.object(Alergia, "learn", autospec=True, side_effect=Alergia.learn) as learn:
                gaspd_front(log, min_cases)
            counts = SETTINGS.work()["max_candidates"], learn.call_count
            speedups = (f"{count * peer / ours:.0f}x" for count in counts)
            rows.append([name, min_cases, f"{peer:.2f}", f"{ours:.2f}", counts[1], *speedups])
    headers = ["Log", "min_cases", "One AALpy run", "GASPD", "Candidates built"]
    headers += ["Speed-up for each candidate", "For each that was built"]
    return [Table("GASPD and AALpy", METHOD, headers, rows)]


def pooled_log(name: str) -> EventLog:
    return prepare(fedpm.read_log(public_log(name)), SETTINGS, ())


def gaspd_front(log: EventLog, min_cases: int) -> list[Fitted]:
    variants = case_traces(log, log.activities).variants()
    return gaspd(variants, SETTINGS, min_cases, np.random.default_rng(0))


def aalpy_seconds(log: EventLog) -> float:
    names = [log.activities[code] for code in log.codes]
    traces = [["start", *names[first:end], "end"] for first, end in pairwise(log.offsets)]
    return timed(lambda: run_Alergia(traces, automaton_type="mc", eps=0.05), repeats=2).cpu
