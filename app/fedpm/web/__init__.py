"""The coordinator's web console: a thin layer on `Operations`, rendered on the server."""
