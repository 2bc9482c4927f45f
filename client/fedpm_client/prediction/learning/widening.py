"""A network with room for what only one site knows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fedpm_client.logs.log import EventLog
from fedpm_client.prediction.inputs.attributes import learn_attribute
from fedpm_client.prediction.inputs.features import seconds_of
from fedpm_shared.prediction.description import Attribute, Description
from fedpm_shared.prediction.inheritance import NEW, sources
from fedpm_shared.prediction.recurrence import Singles

FEWEST_CASES = 2
PERIODS = 8
PACE_OF_NEW_WEIGHTS = 10


def widened(model: Description, log: EventLog, attributes: Sequence[str]) -> Description:
    """It knows all that `model` does, this log's activities, these attributes and the date."""
    added = sorted(log.common_activities(FEWEST_CASES).keys() - set(model.vocabulary))
    known = {one.name: one for one in model.attributes}
    for name in attributes:
        own = learn_attribute(log, name, FEWEST_CASES)
        if name in known:
            values = dict.fromkeys([*known[name].values, *own.values])
            known[name] = replace(known[name], values=tuple(values))
        elif own != Attribute(name):
            known[name] = own
    periods = _periods(model.periods, log) if model.settings.times else ()
    own_model = model.model_copy(update={"is_own": True})
    return own_model.with_inputs([*model.vocabulary, *added], list(known.values()), periods)


def paces(wide: Description, known: Description) -> Singles:
    """For each weight, a factor on the learning rate. New weights start from nothing, while the
    rest need only a nudge."""
    return np.where(sources(wide, known) == NEW, PACE_OF_NEW_WEIGHTS, 1).astype(np.float32)


def _periods(known: Sequence[float], log: EventLog) -> Sequence[float]:
    """Known periods stay, and those that the log has after them are added."""
    seconds = seconds_of(log)
    if np.isnan(seconds).all():
        return known
    # The ends are not the first and last times, since one mistyped year must not move them.
    bounds = np.unique(np.nanquantile(seconds, np.linspace(0.001, 0.999, PERIODS + 1)))
    periods = [*known, *bounds[bounds > max(known, default=-np.inf)].tolist()]
    return periods if len(periods) > 1 else ()
