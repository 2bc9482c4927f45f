"""The coordinator's part in training."""
