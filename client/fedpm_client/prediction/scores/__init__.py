"""How well a model predicts held-out cases."""
