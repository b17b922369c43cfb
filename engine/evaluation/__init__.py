"""Measures of a model and of its samples: perplexity and diversity."""
