"""Filters and lists of names that miss the logs.

A site must keep these from a coordinator. The user of a simulation holds every log, and is told.
"""

import logging
from collections.abc import Collection

from fedpm_client.logs.cases.filters import unseen_names
from fedpm_client.logs.cases.preparation import prepare, stages
from fedpm_client.logs.names import listed
from fedpm_client.logs.raw import RawLog
from fedpm_shared.errors import InputError
from fedpm_shared.settings.job import DEFAULT_MIN_CASES, JobSettings

logger = logging.getLogger("fedpm")


def warn_of_stray_names(logs: Collection[RawLog], settings: JobSettings) -> None:
    min_cases = 1 if settings.is_case_by_case() else settings.min_cases or DEFAULT_MIN_CASES
    absent, rare = (
        set.intersection(*(unseen_names(log, (), settings, least) for log in logs))
        for least in (1, min_cases)
    )
    if absent:
        logger.warning("No log has %s. Check the spelling.", listed(sorted(absent)))
    if rare := rare - absent:
        logger.warning(
            "%s counts as absent, since under %d cases of each log show it. Lower --min-cases.",
            listed(sorted(rare)),
            min_cases,
        )
    if public := settings.public_vocabulary():
        present = {
            name for log in logs for name in prepare(log, settings).respell(public).activities
        }
        if present and present.isdisjoint(public):
            raise InputError(
                f"--activities lists none of the logs' activities: {listed(sorted(present))}."
            )
        if unlisted := sorted(present - set(public)):
            logger.warning("--activities lacks %s, read as an unknown step.", listed(unlisted))


def check_cases_are_left(logs: Collection[RawLog], settings: JobSettings) -> None:
    """Raise InputError, naming the filters, if they empty every log."""
    culprits = [
        next((option for option, left in stages(log, settings) if not left.cases), "")
        for log in logs
    ]
    if all(culprits):
        raise InputError(
            f"No case is left after {', '.join(dict.fromkeys(culprits))}. `fedpm inspect LOG` "
            "shows the activities and dates to filter by."
        ) from None
