"""Using a trained predictor, and comparing it with a pooled one."""
