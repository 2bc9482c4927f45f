"""The search that refines an automaton move by move."""
