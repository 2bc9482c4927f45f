"""Logs in SQL databases, which are only ever read."""
