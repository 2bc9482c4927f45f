"""Small logs, written in each format, and what a reading of them holds."""

from datetime import datetime, timedelta
from itertools import pairwise
from xml.sax.saxutils import quoteattr

import polars as pl
from hypothesis import strategies as st

from fedpm_client.logs.cases.preparation import prepare
from fedpm_client.logs.reading import read_log
from fedpm_shared.settings.preparation import Preparation
from fedpm_shared.settings.reading import ReadOptions

START = datetime(2024, 3, 13, 9)
CLEAN = "case,activity,timestamp\nk1,Prüfung,2024-03-13 09:00\nk1,Close,2024-03-14 17:30\n"
CLEAN_EVENTS = [("k1", "Prüfung", START), ("k1", "Close", datetime(2024, 3, 14, 17, 30))]

names = st.text("ab 07,;|\t\n\"'<>&=/\\é审😀", min_size=1, max_size=6).filter(
    lambda name: name == name.strip()
)
times = st.datetimes(datetime(1972, 1, 1), datetime(2060, 1, 1))


@st.composite
def random_events(draw):
    """Rows of (case, activity, time), grouped by case and in order."""
    cases = draw(st.lists(names, min_size=1, max_size=4, unique=True))
    return [
        (case, draw(names), time)
        for case in cases
        for time in sorted(draw(st.lists(times, min_size=1, max_size=4)))
    ]


def frame_of(events):
    return pl.DataFrame(events, ["case", "activity", "timestamp"], orient="row")


def frame_of_traces(traces, *, every=24, starts=None):
    """A case for each trace, whose events are an hour apart. Cases start `every` hours."""
    starts = starts or [every * case for case in range(len(traces))]
    return frame_of(
        (f"k{case}", activity, START + timedelta(hours=starts[case] + position))
        for case, trace in enumerate(traces)
        for position, activity in enumerate(trace)
    )


def xes_of(events):
    traces = {}
    for case, activity, time in events:
        traces.setdefault(case, []).append(
            f'<event><string key="concept:name" value={quoteattr(activity)}/>'
            f'<date key="time:timestamp" value="{time.isoformat()}Z"/></event>\n'
        )
    body = "".join(
        f'<trace><string key="concept:name" value={quoteattr(case)}/>\n{"".join(trace)}</trace>\n'
        for case, trace in traces.items()
    )
    return f"<log>\n{body}</log>"


def read(source, attributes=(), **options):
    return read_log(source, ReadOptions.parse(options), attributes)


def prepared(source, hidden=(), **options):
    raw = read_log(source, ReadOptions.take(options))
    return prepare(raw, Preparation.parse(options), hidden)


def events_of(source, **options):
    log = prepared(source, **options)
    moments = [None] * log.events if log.times is None else log.times.tolist()
    cases = log.case_ids.gather(log.case_of_events())
    return list(zip(cases, (log.activities[code] for code in log.codes), moments, strict=True))


def traces_of(source, **options):
    log = prepared(source, **options)
    return [[log.activities[code] for code in log.codes[a:b]] for a, b in pairwise(log.offsets)]
