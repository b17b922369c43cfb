# MOVED to engine.corpus.vocabulary
# ruff: noqa
from engine.corpus.vocabulary import Learned, tokeniser_for
