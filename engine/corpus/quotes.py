# MOVED to engine.corpus.tokenisers.quotes
# ruff: noqa
from engine.corpus.tokenisers.quotes import fold, straighten
