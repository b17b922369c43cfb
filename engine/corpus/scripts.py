# MOVED to engine.corpus.languages
# ruff: noqa
from engine.corpus.languages import is_ideograph, is_unspaced, is_unspaced_letter
