"""Automata with counts: their files, views and relevance."""
