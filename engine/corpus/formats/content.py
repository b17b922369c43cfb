"""What a reader makes of a file: its text, and an account of what was taken and what was left."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.base.formatting import counted
from engine.corpus.files.decode import clean
from engine.corpus.layout import layouts, measures

#: A line as the file has it, and as it is read without its annotation.
Example = tuple[str, str]
_LONGEST_STANZA = 40  # lines


class Tally(NamedTuple):
    """Such as 3 "row"s "with no text". The tallies of several files add up."""

    number: int
    noun: str
    rest: str = ""
    #: What was counted, if it was dropped and there is anything to show of it.
    texts: Sequence[str] = ()

    @classmethod
    def of(cls, texts: Sequence[str], noun: str, rest: str = "") -> "Tally":
        return cls(len(texts), noun, rest, texts)

    def __str__(self) -> str:
        return f"{counted(self.number, self.noun)} {self.rest}".strip()


@dataclass(frozen=True)
class Content:
    format: str
    #: With a `BREAK` after each record, if it has records.
    text: str = field(repr=False)
    taken: Sequence[Tally] = ()
    left: Sequence[Tally | str] = ()
    #: Who wrote the records that were taken, if the file says.
    speakers: Sequence[str] = ()
    #: The name of the column that was taken, if it has columns.
    column: str | None = None
    #: Whether its column was taken only for having the most words.
    is_guessed: bool = False
    #: Whether the file marks its own paragraphs, so that no line of it is wrapped.
    in_paragraphs: bool = False
    #: Whether its records are what people say to each other.
    is_talk: bool = False
    #: How many bytes came out of a file that is packed.
    unpacked: int = 0
    example: Example | None = None


def added_up(notes: Iterable[Tally | str]) -> list[str]:
    """Each once, in words. A tally of nothing is left out."""
    totals: dict[Tally | str, int] = {}
    for note in notes:
        if isinstance(note, str):
            totals[note] = 0
        elif note.number:
            kind = Tally(0, note.noun, note.rest)
            totals[kind] = totals.get(kind, 0) + note.number
    return [
        note if isinstance(note, str) else str(note._replace(number=total)) for note, total in totals.items()
    ]


def of_document(
    format: str, paragraphs: Sequence[str], taken: Tally, left: Sequence[Tally | str], unpacked: int = 0
) -> Content:
    """Poems are often set a paragraph to a line, with empty ones between the stanzas."""
    text = "\n".join(paragraphs)
    gaps = paragraphs.count("")
    has_stanzas = gaps > len(paragraphs) / _LONGEST_STANZA and text.count("\n") < len(paragraphs)
    if not has_stanzas or layouts.detect(measures.sample([text])) not in (
        "verse",
        "poems",
        "play",
        "recipes",
    ):
        text = "\n\n".join(filter(None, paragraphs))
    return Content(format, clean(text), [taken], left, in_paragraphs=True, unpacked=unpacked)
