"""Scores a process model on a local log, prepared as the model's job prepared its logs."""

import logging

import polars as pl

from fedpm_client.discovery.conformance import Conformance, check_conformance
from fedpm_client.logs.cases.preparation import emptied_cases, prepare
from fedpm_client.logs.names import listed
from fedpm_client.logs.rereading import read_like
from fedpm_shared.discovery.automata.dffa import Dffa
from fedpm_shared.discovery.result import DiscoverResult
from fedpm_shared.errors import InputError
from fedpm_shared.settings.preparation import Preparation
from fedpm_shared.settings.reading import ReadingPlan, ReadOptions
from fedpm_shared.settings.scoring import ScoreSettings


def score(
    model: Dffa,
    job: DiscoverResult | None,
    plan: ReadingPlan | None,
    source: object,
    options: dict[str, object],
) -> Conformance:
    reading = ReadOptions.take(options)
    inherited = job.settings.for_every_case() if job else Preparation()
    settings = ScoreSettings.parse(inherited.model_dump() | options)
    raw = read_like(plan, source, reading, settings.attributes())
    log = prepare(raw, settings)
    if not log.cases:
        raise InputError("The filters leave no case to score. Loosen them.")
    respelled = log.respell([one.name for one in job.activities] if job else model.activities)
    # Two spellings side by side are two activities, as they were for the job.
    if len(respelled.activities) == len(log.activities):
        log = respelled
    notes = [*emptied_cases(raw, log, settings)]
    if set(log.activities).isdisjoint(model.activities):
        notes.append(
            f"The model has none of the log's activities ({listed(log.activities)}). Name their "
            "column with --activity or, if they are local names, use --rename."
        )
    for note in notes:
        logging.getLogger("fedpm").warning("%s", note)
    shown = job.shown_activities if job else []
    return check_conformance(
        model,
        log,
        background=settings.background,
        project_onto=shown if job and len(shown) < len(job.activities) else None,
        alphabet=len(shown) or None,
    )


def worst_first(cases: pl.DataFrame) -> pl.DataFrame:
    """The cases that deviate and then those that fit, each from the least likely."""
    return cases.sort("fits", "bits", descending=[False, True], maintain_order=True)
