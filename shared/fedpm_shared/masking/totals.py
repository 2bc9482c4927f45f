"""The schema of a sum: named fields, which a site fills and the coordinator reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fedpm_shared.masking.ring import Integers, from_fixed, to_fixed
from fedpm_shared.wire.federation_pb2 import Part


@dataclass(frozen=True, eq=False)
class Totals:
    """Figures that add up over sites. A field is an int, a float, an array, further Totals or a
    dict of them. The coordinator asks with one that holds zeros, and so gives every shape."""

    def is_possible(self) -> bool:
        """Whether logs can give this sum."""
        held = (getattr(self, field.name) for field in fields(self))
        return all(part.is_possible() for part in held if isinstance(part, Totals))

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Each field, by its dotted name."""
        arrays: dict[str, NDArray[Any]] = {}
        _mapped(self, "", arrays.setdefault)
        return arrays

    def parts(self) -> dict[str, Integers]:
        """The same as flat integers."""
        return {
            name: to_fixed(values) if values.dtype.kind == "f" else values.ravel()
            for name, values in self.arrays().items()
        }

    def layout(self) -> list[Part]:
        return [
            Part(
                name=name,
                bits=64 if part.dtype.kind == "f" else 8 * part.itemsize,
                length=part.size,
            )
            for name, part in self.arrays().items()
        ]

    def filled(self, parts: Sequence[Integers]) -> Self:
        """The reverse of `parts`."""
        given = iter(parts)

        def fill(_: str, like: Any) -> Any:
            part = next(given).reshape(like.shape)
            return from_fixed(part) if like.dtype.kind == "f" else part

        filled: Self = _mapped(self, "", fill)
        return filled


def _mapped(value: Any, name: str, change: Callable[[str, Any], Any], kind: object = None) -> Any:
    if isinstance(value, Totals):
        held = {field.name: (getattr(value, field.name), field.type) for field in fields(value)}
        changed = {key: _mapped(v, f"{name}.{key}", change, of) for key, (v, of) in held.items()}
        return replace(value, **changed)
    if isinstance(value, dict):
        return {key: _mapped(part, f"{name}.{key}", change) for key, part in value.items()}
    if kind is int or kind is float:
        return change(name[1:], np.array(value, kind)).item()
    return change(name[1:], value)
