"""A site's part in discovery: searching its log, releasing one automaton, scoring models."""
