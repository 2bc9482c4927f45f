"""Real sites and a real coordinator, joined by a wire that a test can tap and tamper with."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np
import polars as pl

import fedpm
from fedpm.simulation.grid import LocalGrid
from fedpm.simulation.run import app_of
from fedpm_client.privacy.outgoing import Summand
from fedpm_client.privacy.policy import Policy
from fedpm_client.runtime.site import Site
from fedpm_client.runtime.source import HeldLog, LogInMemory, LogSource
from fedpm_client.runtime.task import Task, start_task
from fedpm_server.app import run_job
from fedpm_server.federation.federation import Federation
from fedpm_server.federation.record import job_record
from fedpm_server.job import Job
from fedpm_shared.flower import Message
from fedpm_shared.masking.identity import new_identity
from fedpm_shared.masking.totals import Totals
from fedpm_shared.results.record import JobRecord
from fedpm_shared.settings.discovery import DiscoverSettings
from fedpm_shared.settings.job import Membership
from fedpm_shared.store import Store
from fedpm_shared.wire.envelope import unwrap, wrap
from fedpm_shared.wire.federation_pb2 import Cohort, Reply, Request

PHASES = ["advertise", "share", "mask", "unmask"]


@dataclass(frozen=True, eq=False)
class Numbers(Totals):
    wide: np.ndarray
    narrow: np.ndarray


ZERO = Numbers(np.zeros(3, np.int64), np.zeros(5, np.int8))
LAYOUT = ZERO.layout()
QUESTION = Cohort()


def frame_of(traces):
    """A table with one case for each trace, a day apart, and an hour between events."""
    start = datetime(2024, 1, 1, 8)
    rows = [
        (f"case-{case}", activity, start + timedelta(days=case, hours=position))
        for case, trace in enumerate(traces)
        for position, activity in enumerate(trace)
    ]
    return pl.DataFrame(rows, schema=["case", "activity", "timestamp"], orient="row")


def numbers_of(site):
    """What a site adds to a sum: different at each, and known to the test."""
    rng = np.random.default_rng(list(site.encode()))
    return [rng.integers(-(2**50), 2**50, 3), rng.integers(-9, 9, 5).astype(np.int8)]


def sum_of(sites):
    return [sum(numbers_of(site)[part] for site in sites).tolist() for part in range(len(LAYOUT))]


class Adding(Task):
    def answer(self, turn):
        return Summand(
            "numbers", Numbers(*numbers_of(self._job.site)), self._job.introduced.support()
        )


@dataclass
class Exchange:
    site: str
    request: Request
    data: bytes
    """The reply, as it left the site."""

    @property
    def phase(self):
        return self.request.sum.WhichOneof("phase")

    @property
    def reply(self):
        return Reply.FromString(self.data)


class TappedGrid(LocalGrid):
    def __init__(self, rig):
        super().__init__({name: app_of(site) for name, site in rig.sites.items()})
        self.rig = rig

    def get_nodes(self):
        return [node for node in super().get_nodes() if node.name not in self.rig.offline]

    def send_and_receive(self, messages, *, timeout=None):
        """One site at a time, so that a test can step in between any two replies."""
        names = {node.node_id: node.name for node in super().get_nodes()}
        for message in messages:
            site, request = names[message.metadata.dst_node_id], Request.FromString(unwrap(message))
            if not self.rig.reaches(site, request):
                continue
            (reply,) = super().send_and_receive([message])
            exchange = Exchange(site, request, unwrap(reply))
            self.rig.exchanges.append(exchange)
            for data in self.rig.deliver(exchange):
                yield Message(wrap(data), reply_to=message)


@dataclass
class Rig:
    sites: dict[str, Site] = field(default_factory=dict)
    sources: dict[str, LogSource] = field(default_factory=dict)
    policies: dict[str, Policy] = field(default_factory=dict)
    audits: dict[str, list] = field(default_factory=dict)
    faults: list[Exception] = field(default_factory=list)
    exchanges: list[Exchange] = field(default_factory=list)
    offline: set[str] = field(default_factory=set)
    journal: Store = field(default_factory=Store)
    reaches: Callable = lambda site, request: True
    deliver: Callable = lambda exchange: [exchange.data]
    """What the coordinator receives for a reply: nothing, the reply, or something else."""

    def add(self, name, log=None, *, task=start_task, store=None, **policy):
        """The site leaves out no case unless it is told to, so that tests can count exactly."""
        log = fedpm.read_log(frame_of(["ab"] * 6) if log is None else log)
        self.policies[name], self.audits[name] = Policy(**{"leave_out_share": 0, **policy}), []
        self.sources[name] = LogInMemory(log)
        self.sites[name] = Site(
            name,
            lambda _: HeldLog(self.sources[name], lambda: self.policies[name]),
            new_identity(),
            name.encode(),
            store or Store(),
            self.audits[name].append,
            self.faults.append,
            task,
        )
        return self.sites[name]

    def restart(self, name):
        """The site keeps what is in its store, and nothing else."""
        self.sites[name]._running = None

    def job(self, settings=None, name="job", watcher=lambda _: None, **membership):
        membership = Membership(**{"sites": tuple(self.sites), "wait": 1, **membership})
        return Job(
            name, settings or DiscoverSettings(), membership, self.journal.within(name), watcher
        )

    def federation(self, settings=None, **options):
        return Federation(TappedGrid(self), self.job(settings, **options))

    def run(self, settings, **options):
        return run_job(TappedGrid(self), self.job(settings, **options))

    def own_scores(self, site, job="job"):
        return json.loads(self.sites[site].store.get(f"jobs/{job}/own_scores"))

    def sent(self, site, phase=None):
        return [e for e in self.exchanges if e.site == site and phase in (None, e.phase)]

    def ask(self, site, request):
        """Send a request that the real coordinator never would."""
        return Reply.FromString(self.sites[site].respond(request.SerializeToString()))


def adding_rig(names="abcde", **policy):
    rig = Rig()
    for name in names:
        rig.add(name, task=Adding, **policy)
    return rig


def total_of(federation, step="1/sum"):
    total = federation.sum(step, QUESTION, ZERO)
    return total.sites, [part.tolist() for part in total.figures.parts().values()]


def record_of(federation):
    return JobRecord(**job_record(federation))
