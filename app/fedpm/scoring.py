"""Scores a process model on a local log, prepared as the model's job prepared its logs."""

from typing import TYPE_CHECKING

import polars as pl

from fedpm_client.discovery.conformance import Conformance, check_conformance
from fedpm_client.logs.preparing import prepare
from fedpm_client.logs.reading import read_log
from fedpm_shared.discovery.formats import as_written
from fedpm_shared.errors import InputError
from fedpm_shared.settings.preparation import Preparation
from fedpm_shared.settings.reading import ReadOptions
from fedpm_shared.settings.scoring import ScoreSettings

if TYPE_CHECKING:
    from fedpm.process_model import ProcessModel


def score(model: "ProcessModel", source: object, options: dict[str, object]) -> Conformance:
    job = model.job
    reading = ReadOptions.take(options)
    inherited = job.settings.for_every_case() if job else Preparation()
    settings = ScoreSettings.parse(inherited.model_dump() | options)
    log = prepare(read_log(source, reading, settings.attributes()), settings)
    if not log.cases:
        raise InputError("The filters leave no case to score. Loosen them.")
    shown = job.shown_activities if job else []
    return check_conformance(
        as_written(model.dffa) if model.counted else model.dffa,
        log,
        background=settings.background,
        project_onto=shown if job and len(shown) < len(job.activities) else None,
        alphabet=len(shown) or None,
    )


def worst_first(cases: pl.DataFrame) -> pl.DataFrame:
    """The cases that deviate and then those that fit, each from the least likely."""
    return cases.sort("fits", "bits", descending=[False, True], maintain_order=True)
