"""The stock Flower app that benchmarks/link.py times."""
