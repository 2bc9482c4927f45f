"""The kinds of file and frame that hold a log."""
