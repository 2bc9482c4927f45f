"""Three ways to read a case from the difference between two jobs. The benchmarks use them too.

Each trial gives what one site sent in two ordinary jobs, and the one case that they differ by.
"""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from fedpm_client.logs.cases.preparation import prepare
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.wire.discovery_pb2 import Discover, Release
from fedpm_shared.wire.packing import unpack
from tests.federation.rig import Rig


@dataclass
class Sent:
    cases: int
    released: float
    activities: Counter


def sent_by(raw, secret, policy, **settings):
    rig = Rig()
    rig.add("a", raw, min_sites_discover=1, **policy).secret = str(secret).encode()
    federation = rig.federation(DiscoverSettings(**settings))
    federation.ask("release", Discover(), lambda *_: None)
    automaton = unpack(Release, rig.sent("a")[-1].reply.answer).automaton
    counts = Counter()
    for label, count in zip(automaton.labels, automaton.counts, strict=True):
        counts[automaton.activities[label]] += count
    return Sent(federation.introductions["a"].profile.cases, automaton.starts, counts)


def trace_of(raw, case):
    log = prepare(cases_of(raw, [case]), DiscoverSettings())
    return Counter(log.activities[code] for code in log.codes)


def cases_of(raw, cases):
    return replace(raw, log=raw.log.take(np.sort(cases)))


def difference(after, before):
    names = after.activities | before.activities
    changes = {name: after.activities[name] - before.activities[name] for name in names}
    return {name: change for name, change in changes.items() if change}


def grown_by_one(raw, base, added, policy, **settings):
    """The difference between the activity counts of the log with and without the added case."""
    logs = cases_of(raw, [*base, added]), cases_of(raw, base)
    return difference(*(sent_by(log, added, policy, **settings) for log in logs))


def lone_days(raw):
    """The cases that are the only one to start on their day, with that day. Half of the log
    comes before them."""
    days = raw.log.time_spans()[0].astype("datetime64[D]")
    counts, middle = Counter(days.tolist()), np.sort(days)[len(days) // 2]
    lone = (case for case in range(raw.cases) if counts[days[case].item()] == 1)
    return {case: days[case] for case in lone if days[case] > middle}


def until_one_more_day(raw, day, policy, **settings):
    days = day.item(), (day - np.timedelta64(1, "D")).item()
    return difference(*(sent_by(raw, day, policy, until=until, **settings) for until in days))


def cases_less_released(raw, common, rare, secret, policy, **settings):
    """With exact figures, the number of cases that have the rare activity and not the common."""
    sent = sent_by(raw, secret, policy, keep_activity=[common, rare], **settings)
    return sent.cases - sent.released
