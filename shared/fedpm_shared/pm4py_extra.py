"""pm4py is under the AGPL and slow to import, so it is optional and imported only here."""

from typing import Any

from fedpm_shared.errors import InputError


def import_pm4py(purpose: str) -> Any:
    try:
        import pm4py
    except ImportError:
        raise InputError(f"{purpose} needs pm4py. Install it: pip install pm4py") from None
    return pm4py
