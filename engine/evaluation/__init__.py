"""Measurements: perplexity, diversity, the experiments of the lab, and the report."""
