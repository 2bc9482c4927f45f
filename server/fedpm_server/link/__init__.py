"""Flower's SuperLink, cut down to what sites need. Its private imports stay in this package."""

import fedpm_shared.flower  # noqa: F401  (switches telemetry off before Flower is imported)
