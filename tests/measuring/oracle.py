"""Measured figures the slow and obvious way. It shares no code with the product's counting."""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from fedpm_client.logs.cases.preparation import prepare
from fedpm_shared.settings.measuring import MeasureSettings


def cases_of(raw):
    """Each case as its activities, their times in seconds, and whether it is finished."""
    log = prepare(raw, MeasureSettings())
    names, seconds = (
        np.array(log.activities)[log.codes].tolist(),
        (log.times.view("i8") / 1e6).tolist(),
    )
    return [
        (names[first:last], seconds[first:last], finished)
        for (first, last), finished in zip(pairwise(log.offsets), log.finished, strict=True)
    ]


def spread(seconds):
    p10, median, p90 = np.percentile(seconds, [10, 50, 90])
    return {"p10": p10, "median": median, "p90": p90, "mean": np.mean(seconds)}


def plain_figures(cases):
    """By a name for each: counts, spreads, and the number of cases behind either."""
    counts, times, behind = Counter(), defaultdict(list), defaultdict(set)

    def count(case, *name, seconds=None):
        counts[name] += 1
        behind[name].add(case)
        if seconds is not None:
            times[name].append(seconds)

    for case, (names, seconds, finished) in enumerate(cases):
        count(case, "cases")
        count(case, "variant", *names)
        count(case, "starts", names[0])
        count(case, "ends" if finished else "waiting", names[-1])
        count(case, "finished" if finished else "open", seconds=max(seconds) - min(seconds))
        for name, events in Counter(names).items():
            count(case, "cases with", name)
            if events > 1:
                count(case, "reworked", name)
        for name in names:
            count(case, "events", name)
        for step, (before, after) in zip(pairwise(names), pairwise(seconds), strict=True):
            count(case, "step", *step, seconds=after - before)
        for step in set(pairwise(names)):
            count(case, "cases with step", *step)
    del counts["finished",]
    times.pop(("open",), None)
    spreads = {name: spread(seconds) for name, seconds in times.items()}
    return dict(counts), spreads, {name: len(cases) for name, cases in behind.items()}


def flattened(figures):
    """The product's figures under the same names."""
    counts = {("cases",): figures.cases, ("open",): figures.open_cases}
    spreads = {("finished",): figures.throughput_seconds}
    for one in figures.activities:
        counts["cases with", one.name] = one.cases
        for name in ("events", "reworked", "starts", "ends", "waiting"):
            counts[name, one.name] = getattr(one, name)
    for step in figures.steps:
        counts["step", step.source, step.target] = step.count
        counts["cases with step", step.source, step.target] = step.cases
        spreads["step", step.source, step.target] = step.wait_seconds
    counts |= {("variant", *one.activities): one.cases for one in figures.variants}
    return (
        {name: count for name, count in counts.items() if count},
        {name: spread.model_dump() for name, spread in spreads.items() if spread},
    )


def shares_within(figures, sites, tolerance=0.1, cases_each=100):
    """Of the counts and times that rest on so many cases at every site: how many there are, and
    the share that is this close to the truth."""
    counts, spreads, _ = plain_figures([case for site in sites for case in site])
    supports = [plain_figures(site)[2] for site in sites]
    told_counts, told_spreads = flattened(figures)
    firm = {name for name in supports[0] if all(of.get(name, 0) >= cases_each for of in supports)}
    pairs = [(told_counts.get(name, 0), counts[name]) for name in firm & counts.keys()]
    pairs += [
        (told_spreads[name][part], true)
        for name in firm & spreads.keys()
        for part, true in spreads[name].items()
    ]
    return len(pairs), np.mean([abs(told - true) <= tolerance * true for told, true in pairs])
