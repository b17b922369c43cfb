# MOVED to engine.corpus.split.sets
# ruff: noqa
import sys

from engine.corpus.split import sets

sys.modules[__name__] = sets
