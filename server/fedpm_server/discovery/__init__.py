"""The coordinator's part in discovery: merging and refitting the sites' automata."""
