"""The time of --as-of."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np

from fedpm_shared.errors import InputError


def moment_of(given: str, timezone: str) -> np.datetime64:
    """In UTC. A time that names no zone is in that of the log."""
    text = given.strip()
    try:
        moment = datetime.now(UTC) if text.lower() == "now" else datetime.fromisoformat(text)
        moment = moment.replace(tzinfo=moment.tzinfo or ZoneInfo(timezone)).astimezone(UTC)
    except ValueError, OverflowError:
        raise InputError(
            f"--as-of: give now, a day such as 2026-03-01 or a time such as 2026-03-01T14:30, and "
            f"not {text!r}."
        ) from None
    return np.datetime64(moment.replace(tzinfo=None), "us")
