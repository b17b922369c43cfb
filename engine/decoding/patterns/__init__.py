"""Constrained generation: samples from P(text | the text matches a pattern).

Read `pattern.py`, `automaton.py`, `particle_filter.py` and `lookahead.py`. `sampler.py` puts them together.
"""
