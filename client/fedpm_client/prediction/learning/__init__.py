"""Gradient steps, with and without differential privacy."""
