"""The console's routes, by subject."""
