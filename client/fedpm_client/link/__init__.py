"""A site's end of Flower's Fleet protocol. Flower's private imports stay in this package."""

import fedpm_shared.flower  # noqa: F401  (switches telemetry off before Flower is imported)
