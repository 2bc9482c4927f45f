"""Comparing names as people type them."""

import unicodedata


def folded(name: str) -> str:
    """The name without its letter case and spacing."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())
