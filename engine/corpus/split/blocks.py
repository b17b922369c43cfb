# MOVED
from engine.corpus.split.sets import FEW_TOKENS  # noqa
from engine.corpus.split.spans import sequence_starts  # noqa
