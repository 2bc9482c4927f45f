"""A site's part in training: examples, gradient steps, baselines and scores."""
