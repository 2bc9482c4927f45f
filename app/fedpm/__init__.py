"""Federated process mining."""
