"""Comparisons with peers, measured side by side. Run them with `make bench`."""
