"""A first look at a log."""
