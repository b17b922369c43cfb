"""The tuned way to train a network. `tricks.py` says how it differs from `../plain.py`."""
