"""How a file is read. Each site sets this for itself, and it never leaves the site."""

from fedpm_shared.settings.base import Settings


class ReadOptions(Settings):
    case: str | None = None
    """The column of case ids, where it has an unusual name."""
