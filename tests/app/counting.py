"""A toy kind of job, which counts events. This file is all that it takes."""

from dataclasses import dataclass
from typing import Literal

from google.protobuf.empty_pb2 import Empty

from fedpm.results import Finished
from fedpm_client.privacy.outgoing import Summand
from fedpm_client.runtime.task import Task
from fedpm_server.federation.record import job_record
from fedpm_shared.kinds import Kind
from fedpm_shared.masking.totals import Totals
from fedpm_shared.results.outcome import Outcome
from fedpm_shared.results.record import JobRecord
from fedpm_shared.settings.job import JobSettings


class CountSettings(JobSettings):
    kind: Literal["count"] = "count"
    factor: int = 1
    """Count each event this often."""


class CountResult(JobRecord):
    settings: CountSettings
    events: int


@dataclass(frozen=True)
class Events(Totals):
    events: int = 0


class CountTask(Task):
    def answer(self, turn):
        sample = self._job.sample("events")
        events = sample.rounded(sample.log.events) * self._job.settings.factor
        return Summand("events", Events(events), sample.support())


def count(federation, settings):
    events = federation.sum("count", Empty(), Events()).figures.events
    return Outcome(CountResult(**job_record(federation), events=events), {})


class Counted(Finished):
    def report_files(self):
        return {"report.html": b"<p>%d events" % self.result.events}

    def show_findings(self):
        print(f"{self.result.events} events")


COUNT = Kind(
    "Count events.",
    CountSettings,
    CountResult,
    min_sites=4,
    summed="number of events",
    task=f"{__name__}:CountTask",
    coordinator=f"{__name__}:count",
    finished=f"{__name__}:Counted",
)
