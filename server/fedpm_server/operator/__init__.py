"""The operator's gRPC API, and its client."""
