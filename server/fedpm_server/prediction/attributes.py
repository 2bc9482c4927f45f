"""One list of values, and one scale, for each attribute that some sites share."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from google.protobuf.any_pb2 import Any

from fedpm_server.federation.federation import Federation
from fedpm_shared.prediction.attribute_messages import from_wire
from fedpm_shared.prediction.description import MOST_VALUES, Attribute
from fedpm_shared.settings.training import TrainSettings
from fedpm_shared.wire.packing import unpack
from fedpm_shared.wire.prediction_pb2 import Attributes, NameValues


def shared_attributes(federation: Federation, settings: TrainSettings) -> tuple[Attribute, ...]:
    if not settings.attribute:
        return ()

    def read(_: str, answer: Any) -> tuple[Attribute, ...]:
        return from_wire(unpack(Attributes, answer), settings.attribute)

    answers = federation.ask("values", NameValues(), read, optional=True).values()
    named = [one for answer in answers for one in answer]
    by_name = ([one for one in named if one.name == name] for name in settings.attribute)
    return tuple(_merged(of_sites) for of_sites in by_name if of_sites)


def _merged(of_sites: Sequence[Attribute]) -> Attribute:
    votes: Counter[str] = Counter()
    for site in of_sites:
        votes.update({value: MOST_VALUES - rank for rank, value in enumerate(site.values)})
    values = tuple(value for value, _ in votes.most_common(MOST_VALUES))
    marks = sorted(mark for site in of_sites for mark in site.marks)
    places = np.linspace(0, len(marks) - 1, max(len(site.marks) for site in of_sites)).round()
    scale = sorted({marks[int(place)] for place in places})
    return Attribute(of_sites[0].name, values, tuple(scale))
