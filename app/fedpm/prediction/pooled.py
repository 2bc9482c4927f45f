"""What pooling the logs would have given. Only a simulation can tell."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

import polars as pl

from fedpm.simulation.run import run_sites, simulated_site
from fedpm_client.logs.cases.preparation import prepare
from fedpm_client.logs.log import EventLog
from fedpm_client.logs.raw import RawLog
from fedpm_client.prediction.inputs.attributes import column_of
from fedpm_client.prediction.inputs.holdout import Cases, divide
from fedpm_client.prediction.task import TrainingTask
from fedpm_client.runtime.task import SiteJob
from fedpm_shared.prediction.result import TrainResult
from fedpm_shared.progress import Watcher, unwatched
from fedpm_shared.results.outcome import Outcome
from fedpm_shared.settings.training import TrainSettings


def with_pooled(
    outcome: Outcome[TrainResult], logs: Mapping[str, RawLog], watcher: Watcher = unwatched
) -> Outcome[TrainResult]:
    """Add the scores of a federation of one site that holds every log. It makes as many passes
    over each case, and holds out the very cases that the sites did."""
    result = outcome.result
    unshared = {"compare": False, "strategy": "fedavg", "quantize": "off", "send_share": 1.0}
    # The record holds only the digest of the model that --from gave.
    unshared["from_"] = None
    settings = result.settings.model_copy(update=unshared | result.effort.model_dump())
    cases = pooled_cases([logs[name] for name in result.participants], result)
    site = replace(
        simulated_site("pooled", RawLog.concat(list(logs.values())), settings),
        start_task=lambda job: TrainingTask(cast(SiteJob[TrainSettings], job), cases),
    )
    pooled = run_sites(
        [site], settings, lambda now: watcher(replace(now, stage=f"Pooled: {now.stage}", sites={}))
    )
    of_pool = cast(TrainResult, pooled.result).metrics
    scores = of_pool.personal or of_pool.federated
    metrics = result.metrics.model_copy(update={"pooled": scores})
    return replace(outcome, result=result.model_copy(update={"metrics": metrics}))


def pooled_cases(logs: Sequence[RawLog], result: TrainResult) -> Cases:
    """Each site's cases, divided as that site divided them."""
    settings, min_cases = result.settings, result.protections.min_cases
    prepared = (prepare(log, settings, min_cases=min_cases) for log in logs)
    sites = [divide(log, settings, min_cases, settings.seed) for log in prepared]
    return Cases(
        training=_pool([site.training for site in sites]),
        validation=_pool([site.validation for site in sites]),
        test=_pool([site.test for site in sites]),
    )


def _pool(logs: Sequence[EventLog]) -> EventLog:
    """An attribute that a site lacks has no values there."""
    names = list(dict.fromkeys(name for log in logs for name in log.attributes.columns))
    widened = (
        replace(of, attributes=pl.DataFrame([column_of(of, n) for n in names])) for of in logs
    )
    pooled = EventLog.concat(list(widened))
    return pooled.relabel(pooled.activities)
