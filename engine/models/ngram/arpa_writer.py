# MOVED to engine.models.ngram.arpa
# ruff: noqa
from engine.models.ngram.arpa import expressible, write_arpa
