"""Shared attributes on the wire."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from fedpm_shared.prediction.description import MOST_VALUES, Attribute
from fedpm_shared.wire.prediction_pb2 import Attributes, AttributeValues

_MOST_MARKS = 8
_LARGEST_MARK = 1e31


def to_wire(attributes: Iterable[Attribute]) -> Attributes:
    return Attributes(
        of=[AttributeValues(name=a.name, values=a.values, marks=a.marks) for a in attributes]
    )


def from_wire(message: Attributes, of_job: Sequence[str]) -> tuple[Attribute, ...]:
    """Raises ValueError for anything but well-formed attributes of the job."""
    found = tuple(Attribute(one.name, tuple(one.values), tuple(one.marks)) for one in message.of)
    if len({one.name for one in found} & set(of_job)) < len(found):
        raise ValueError("an attribute is repeated, or is not one of the job's")
    for one in found:
        if len(one.values) > min(len(set(one.values)), MOST_VALUES):
            raise ValueError("too many or repeated values")
        bounded = pairwise([-_LARGEST_MARK, *one.marks, _LARGEST_MARK])
        if not all(low < high for low, high in bounded) or len(one.marks) > _MOST_MARKS:
            raise ValueError("too many marks, or marks that do not rise")
    return found
