"""The fronts of the default method, beside the directly-follows graph, AALpy and the paper's."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
from aalpy.learning_algs import run_Alergia

import fedpm
from benchmarks.discovery_speed import aalpy_seconds, pooled_log
from benchmarks.harness import ROOT, Table, public_log, timed
from fedpm_client.discovery.projection import case_traces
from fedpm_client.logs.cases.preparation import prepare
from fedpm_client.logs.log import EventLog
from fedpm_client.logs.raw import RawLog
from fedpm_shared.arrays import NONE
from fedpm_shared.discovery.automata.relevance import relevance_terms
from fedpm_shared.discovery.automata.traces import Traces
from fedpm_shared.discovery.result import Score
from fedpm_shared.discovery.search.fitting import fit
from fedpm_shared.discovery.search.pareto import Point, pareto_front

LOGS = ("sepsis", "bpi2012", "bpi2013_incidents", "nasa_cev")
SIZES = (100, 200, 400)
PAPER = ("fedgaspd", "fedcgaspd")
PLOT = "images/fronts.svg"

discover = partial(fedpm.discover, progress=False)


def filtered_graphs(traces: Traces) -> list[Point]:
    """A state for each last activity, without the arcs below each threshold."""
    width = len(traces.activities) + 1
    table = np.tile(np.roll(np.arange(width, dtype=np.int32), -1), (width, 1))
    counts = fit(table, traces).counts
    graphs = (fit(np.where(counts < least, NONE, table), traces) for least in np.unique(counts))
    return pareto_front(graph for graph in graphs if graph.cases)


def aalpy_models(log: EventLog, traces: Traces) -> list[Point]:
    """The structures of AALpy's chains, counted on the log like ours."""
    start, end = -1, len(log.activities)
    marked = [
        [start, *log.codes[first:last].tolist(), end] for first, last in pairwise(log.offsets)
    ]
    models = []
    for eps in (1e-100, 1e-20, 1e-8, 1e-3, 0.05, 0.5):
        chain = run_Alergia(marked, automaton_type="mc", eps=eps)
        states = [chain.initial_state, *(s for s in chain.states if s is not chain.initial_state)]
        number = {state: place for place, state in enumerate(states)}
        table = np.full((len(states), end + 1), NONE, np.int32)
        for state in states:
            for target, _ in state.transitions:
                table[number[state], target.output] = number[target] * (target.output != end)
        models.append(fit(table, traces))
    return pareto_front(models)


def within(front: Iterable[Point], size: int) -> str:
    relevances = [model.relevance for model in front if model.size <= size]
    return f"{min(relevances):.1f}" if relevances else "none"


def fronts_of(name: str) -> tuple[dict[str, Sequence[Point]], list[str]]:
    raw, log = fedpm.read_log(public_log(name)), pooled_log(name)
    traces = case_traces(log, log.activities).variants()
    default = timed(lambda: discover(raw, lifecycle="all", split=4))
    fronts = {
        "Directly-follows, pooled": filtered_graphs(traces),
        "AALpy, pooled": aalpy_models(log, traces),
        "1 site, min_cases 1": discover(raw, lifecycle="all", min_cases=1).result.models,
        "4 sites, min_cases 1": discover(raw, lifecycle="all", min_cases=1, split=4).result.models,
        "4 sites, min_cases 5": default.value.result.models,
    }
    peer = aalpy_seconds(log)
    return fronts, [name, f"{default.cpu:.1f}", f"{peer:.2f}", f"{default.cpu / peer:.1f}"]


def against_the_paper(name: str, sites: Sequence[RawLog], **options: str) -> Iterable[list[object]]:
    """Each site holds out a random fifth of its cases."""
    parts = [site.split(5, seed=0) for site in sites]
    searched = [RawLog.concat(fifths[1:]) for fifths in parts]
    best = discover(searched, **options)
    shown, settings = best.result.shown_activities, best.result.settings
    held_out = prepare(RawLog.concat([fifths[0] for fifths in parts]), settings)
    unseen = case_traces(held_out, shown, shown if len(shown) < len(best.result.activities) else ())
    for method in PAPER:
        theirs = discover(searched, method=method, **options).selected
        rivals = [model for model in best.models if model.size <= theirs.size]
        figures = [
            figure
            for model in (theirs, *rivals[-1:])
            for figure in (
                model.size,
                f"{model.relevance:.1f}",
                f"{relevance_terms(model.dffa, unseen).relevance:.1f}",
            )
        ]
        yield [name, method, *figures, *["none"] * (6 - len(figures))]


def plot(fronts: dict[str, dict[str, Sequence[Point]]]) -> None:
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "fedpm", "font.size": 9}
    figure, axes = plt.subplots(2, 2, figsize=(9, 6.5), layout="constrained")
    for axis, (name, curves) in zip(axes.flat, fronts.items(), strict=True):
        for (label, front), style in zip(curves.items(), (":", "s", "-", "--", "-."), strict=True):
            points = [(model.size, model.relevance) for model in front if 10 <= model.size <= 1000]
            axis.plot(*np.array(points).reshape(-1, 2).T, style, label=label)
        axis.set(title=name, xscale="log", xlabel="Size", ylabel="Relevance (bits a case)")
    axes[0, 0].legend()
    figure.savefig(ROOT / "docs" / PLOT, metadata={"Date": None, "Creator": None})


def run() -> list[Table]:
    discover(public_log("helpdesk"))
    measured = {name: fronts_of(name) for name in LOGS}
    fronts = {name: curves for name, (curves, _) in measured.items()}
    plot(fronts)
    sizes = [
        [name, *(" / ".join(within(front, size) for size in SIZES) for front in curves.values())]
        for name, curves in fronts.items()
    ]
    towns = [fedpm.read_log(public_log(f"bpi2015_{number}")) for number in range(1, 6)]
    paper = [
        row
        for name in LOGS
        for row in against_the_paper(
            name, fedpm.read_log(public_log(name)).split(4, seed=0), lifecycle="all"
        )
    ]
    paper += against_the_paper("bpi2015", towns)
    found = discover(towns)
    chosen: Score = found.selected.scored
    released = ", ".join(f"{fit.released_share:.0%}" for fit in found.result.site_fits.values())
    municipalities = [released, chosen.size, found.selected.dffa.states, f"{chosen.coverage:.0%}"]
    return [
        Table(
            "Fronts",
            f"""Relevance on the whole log, in bits a case, of the best model within size 100 / 200
/ 400. Every event is kept (`--lifecycle all`), and the seed is 0. The directly-follows graph is
filtered at every threshold on its arcs. AALpy's ALERGIA runs at six values of eps.

![Size against relevance on four logs]({PLOT})""",
            ["Log", *fronts[LOGS[0]]],
            sizes,
        ),
        Table(
            "The default method and the paper's",
            """4 sites, or the five municipalities, under the default policy. A fifth of each site's
cases is held out from the job. Each row has the model that the paper's method selects, then the
largest model of `best` that is no larger.""",
            [
                "Log",
                "Method",
                "Size",
                "Relevance",
                "Held out",
                "`best`: size",
                "Relevance",
                "Held out",
            ],
            paper,
        ),
        Table(
            "The five municipalities of BPI 2015",
            "Default settings, which project the logs onto their 25 most common activities.",
            ["Cases in each release", "Selected size", "Its states", "Its coverage"],
            [municipalities],
        ),
        Table(
            "The cost of the default job",
            """CPU seconds of all 4 sites and the coordinator, reading aside, beside one run of
AALpy's ALERGIA at eps 0.05 on the pooled log.""",
            ["Log", "The job", "One AALpy run", "In AALpy runs"],
            [cost for _, cost in measured.values()],
        ),
    ]
