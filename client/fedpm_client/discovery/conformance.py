"""How well a model describes a log: as a whole, and case by case."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from fedpm_client.discovery.projection import case_traces
from fedpm_client.logs.log import EventLog
from fedpm_shared.arrays import Flags, Floats
from fedpm_shared.discovery.automata.dffa import Dffa
from fedpm_shared.discovery.automata.relevance import (
    Background,
    Replay,
    add_up,
    replay,
    uniform,
    zero_order,
)
from fedpm_shared.discovery.automata.traces import Traces


@dataclass(frozen=True, eq=False)
class Conformance:
    relevance: float
    coverage: float
    size: int
    cases: pl.DataFrame
    """A row for each case, in the log's order:

    - `case`, `events` (after projection), `fits`, and `bits`: what the model charges for it, or
      the background if it does not fit.
    - For a case that does not fit, `position`: how many of its events the model can follow;
      `activity`: the one that comes next, or null if the case ends too soon; `expected`: the
      activities that the model allows there, likeliest first; `may_end`: whether it allows an end.
    """


def check_conformance(
    model: Dffa,
    log: EventLog,
    *,
    background: Background = "uniform",
    project_onto: Sequence[str] | None = None,
    alphabet: int | None = None,
) -> Conformance:
    """`project_onto` leaves out the events of other activities first. `alphabet` is the number of
    activities that the uniform background chooses from: by default those of `project_onto`, or
    of the log."""
    traces = case_traces(log, project_onto or log.activities, project_onto or ())
    replayed = replay(model, traces)
    fits = replayed.fits
    fallback, prelude = _background(traces, fits, background, alphabet)
    bits = np.where(fits, replayed.bits, fallback)
    total = add_up(traces, fits, bits, prelude)
    cases = pl.DataFrame(
        {"case": log.case_ids, "events": traces.lengths, "fits": fits, "bits": bits}
    )
    departures = _departures(model, traces, replayed).select(pl.when(~cases["fits"]).then(pl.all()))
    return Conformance(total.relevance, total.coverage, model.size, cases.hstack(departures))


def _background(
    traces: Traces, fits: Flags, background: Background, alphabet: int | None
) -> tuple[Floats, float]:
    if background == "uniform":
        return uniform(traces, alphabet), 0
    return zero_order(traces, ~fits if background == "restricted" else np.ones_like(fits))


def _departures(model: Dffa, traces: Traces, replayed: Replay) -> pl.DataFrame:
    ends = replayed.followed == traces.lengths
    next_codes = np.full(len(traces), len(traces.activities))
    next_codes[~ends] = traces.codes[(traces.offsets[:-1] + replayed.followed)[~ends]]
    expected = [
        [model.activities[model.labels[i]] for i in sorted(steps, key=lambda i: -model.counts[i])]
        for steps in model.outgoing()
    ]
    return pl.DataFrame(
        {
            "position": replayed.followed,
            "activity": pl.Series([*traces.activities, None], dtype=pl.String).gather(next_codes),
            "expected": pl.Series(expected, dtype=pl.List(pl.String)).gather(replayed.states),
            "may_end": model.stops[replayed.states] > 0,
        }
    )
