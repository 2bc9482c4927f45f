"""Keeping a coordinator running: its health, its backups and its repair."""
