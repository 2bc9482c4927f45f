"""Secure aggregation after Bonawitz et al. (2017): the parts that both sides compute."""
