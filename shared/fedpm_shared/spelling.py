"""Comparing names as people type them."""

import unicodedata
from functools import lru_cache


@lru_cache(maxsize=2**12)
def folded(name: str) -> str:
    """The name without its letter case and spacing."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())
