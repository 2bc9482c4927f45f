"""Figures that are measured on cases: their sums, their result and their comparison."""
