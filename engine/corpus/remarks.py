from engine.base.messages import _
from engine.base.notes import Note
from engine.corpus.tally import example_notes


class Skipped(Note):
    def __init__(self, reason: str) -> None:
        super().__init__(_("Skipped: {reason}", reason=reason))


class Example(Note):
    @classmethod
    def if_any(cls, example: tuple[str, str] | None) -> list[Note]:
        return example_notes(example)


# MOVED
from engine.corpus.codec import quotes_note as QuotesRestyled  # noqa
from engine.corpus.codec import respelled_note as Respelled  # noqa
from engine.corpus.codec import unknown_words_note as UnknownWords  # noqa
from engine.corpus.summary import validation_seen_note as ValidationSeen  # noqa
