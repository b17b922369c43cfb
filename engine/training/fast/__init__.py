"""The tuned way to train a recurrent network. `tricks.py` says how it differs from `../plain.py`."""
