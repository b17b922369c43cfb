# MOVED
from engine.corpus.formats.encoding import check_encoding  # noqa
from engine.corpus.plain_text import clean, normalise  # noqa
