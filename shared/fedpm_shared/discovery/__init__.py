"""Stochastic automata, their scores and the search that both sides run."""
