# MOVED
from engine.corpus.codec import quotes_note as QuotesRestyled  # noqa
