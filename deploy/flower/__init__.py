"""The app that `flwr run` bundles."""
