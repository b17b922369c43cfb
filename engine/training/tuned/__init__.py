"""How the built-in networks are planned and trained. `tricks.py` says how that differs from the book."""
