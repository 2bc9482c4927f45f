"""A whole federation in one process."""

import fedpm_shared.flower  # noqa: F401  (switches telemetry off before grid.py imports Flower)
