"""Small models and results, built without running a job."""

from collections import Counter
from itertools import pairwise

from hypothesis import strategies as st

from fedpm_shared.discovery.automata.dffa import build_dffa
from fedpm_shared.discovery.automata.formats import dffa_to_bytes, to_sdfa
from fedpm_shared.discovery.result import DiscoverResult
from fedpm_shared.results.outcome import Outcome

AWKWARD = [
    "Start",
    'Say "yes", then wait',
    "</script><b>R&D",
    "=1+1",
    "审批 C:\\new",
    "End",
    "&amp; \\N $id <!-- ]]>",
]
AWKWARD_SITE = '</script><b>"R&D'

ORDERS = (
    [["Order", "Ship", "Bill", "Close"]] * 60
    + [["Order", "Bill", "Ship", "Close"]] * 30
    + [["Order", "Check", "Check", "Ship", "Bill", "Close"]] * 10
)


def automaton(traces, memory=1):
    """Its state is the last `memory` activities."""
    names = sorted({name for trace in traces for name in trace})
    states, steps, stops = {(): 0}, Counter(), Counter()
    for trace in traces:
        state = 0
        for position, name in enumerate(trace, start=1):
            history = tuple(trace[max(position - memory, 0) : position])
            target = states.setdefault(history, len(states))
            steps[state, names.index(name), target] += 1
            state = target
        stops[state] += 1
    sources, labels, targets = ([step[part] for step in steps] for part in range(3))
    stopping = [stops[state] for state in range(len(states))]
    return build_dffa(names, len(traces), stopping, sources, labels, targets, [*steps.values()])


random_traces = st.lists(st.lists(st.sampled_from("abcd"), max_size=6), min_size=1, max_size=12)


def record(names, sites):
    return {
        "job": "sample",
        "simulated": True,
        "versions": {"fedpm": "1.2.3"},
        "protections": {"min_cases": 5, "secure_aggregation": True},
        "participants": sites,
        "absent": {},
        "sites": [
            {
                "name": site,
                "cases": 111 * number,
                "tie_share": 0,
                "unnamed_share": 0.01,
                "activities": names,
            }
            for number, site in enumerate(sites, start=7)
        ],
        "activities": [{"name": name, "sites": len(sites)} for name in names],
        "similar_activities": [],
        "notes": [],
        "settings": {},
    }


def observed(traces):
    def wait(target):
        return dict.fromkeys(
            ("p10", "median", "p90", "mean"), 259200 if target == "Close" else 3600
        )

    events = Counter(name for trace in traces for name in trace)
    steps = Counter(pair for trace in traces for pair in pairwise(trace))
    starts, ends = (Counter(trace[place] for trace in traces) for place in (0, -1))
    return {
        "cases": len(traces),
        "activities": [
            {"name": name, "cases": n, "events": n, "starts": starts[name], "ends": ends[name]}
            for name, n in events.most_common()
        ],
        "steps": [
            {"from": source, "to": target, "count": n, "cases": n, "wait_seconds": wait(target)}
            for (source, target), n in steps.most_common()
        ],
        "variants": [
            {"activities": trace, "cases": n}
            for trace, n in Counter(map(tuple, traces)).most_common()
        ],
    }


def discovery(traces, memories=(0, 1, 2), sites=("north", "south"), **fields):
    """The middle model is selected. Each step takes an hour, and one to "Close" three days."""
    models = {f"models/{memory:02}": automaton(traces, memory) for memory in memories}
    names = sorted({name for trace in traces for name in trace})
    pairs = sorted({pair for trace in traces for pair in pairwise(trace)})
    result = record(names, list(sites)) | {
        "selected": f"models/{memories[len(memories) // 2]:02}.sdfa",
        "models": [
            {"file": f"{stem}.sdfa", "size": dffa.size, "relevance": 12 / rank, "coverage": 1}
            for rank, (stem, dffa) in enumerate(models.items(), start=1)
        ],
        "directly_follows": {"size": automaton(traces).size, "relevance": 7, "coverage": 1},
        "shown_activities": names,
        "shown_share": 1,
        "site_fits": {
            site: {"relevance": 11.1 * number, "coverage": 0.9, "released_share": 0.8}
            for number, site in enumerate(sites, start=4)
        },
        "observed": observed(traces),
        "waits": [
            {"source": source, "target": target, "seconds": 259200 if target == "Close" else 3600}
            for source, target in pairs
        ],
    }
    files = {f"{stem}.dffa": dffa_to_bytes(dffa) for stem, dffa in models.items()}
    files |= {f"{stem}.sdfa": to_sdfa(dffa).encode() for stem, dffa in models.items()}
    return Outcome(DiscoverResult.model_validate(result | fields), files)
