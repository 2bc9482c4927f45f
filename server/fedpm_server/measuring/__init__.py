"""The coordinator's part in measuring."""
