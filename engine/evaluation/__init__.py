"""Measures of a model: perplexity and its intervals, the diversity of samples, and what a network learnt."""
