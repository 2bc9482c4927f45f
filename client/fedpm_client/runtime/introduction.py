"""A site's first answer in a job: the activities that it may name, and the size of its log."""

import numpy as np
from numpy.typing import NDArray

from fedpm_client.logs.log import EventLog
from fedpm_client.privacy.outgoing import Disclosure
from fedpm_client.privacy.sampling import Sample
from fedpm_client.runtime.task import SiteJob
from fedpm_shared.settings.job import JobSettings
from fedpm_shared.wire.federation_pb2 import Introduction, LogProfile


def introduce(job: SiteJob[JobSettings], sample: Sample, terms: Introduction) -> Disclosure:
    """Add to the site's `terms` the activities that enough cases of the sample show."""
    log, named = job.introduced.log, sample.log
    min_cases, names = terms.min_cases, named.common_activities(terms.min_cases)
    profile = LogProfile(
        cases=job.stated_cases,
        tie_percent=_percent(log, log.ties(), log.events - log.cases, min_cases),
        unnamed_percent=_percent(log, log.encode(list(names)) < 0, log.events, min_cases),
        timed=log.times is not None,
    )
    introduction = Introduction(activities=list(names), profile=profile)
    introduction.MergeFrom(terms)
    return Disclosure(
        introduction,
        support=sample.support(min(*names.values(), log.cases) if names else 0),
        held_back={"activities": len(log.activities) - len(names)},
    )


def _percent(log: EventLog, events: NDArray[np.bool_], of: int, min_cases: int) -> int:
    """The share of these events, or 0 where too few cases have one."""
    cases = np.count_nonzero(log.cases_with(events))
    return round(100 * int(events.sum()) / of) if cases >= min_cases else 0
