"""N-gram models as sorted arrays: the fast twin of the book's `ngram.py` and `smoothing.py`.

Read `table` first. `counting`, `smoothing` and `estimation` fill a table, and so does `arpa`. `model` puts
it behind the protocol. `backoff` and `derivation` say where one of its probabilities comes from.
"""
