# MOVED to engine.models.ngram.arpa
# ruff: noqa
from engine.models.ngram.arpa import read_arpa
