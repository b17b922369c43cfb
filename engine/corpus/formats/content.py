"""What a reader makes of a file: its text, and an account of what was taken and what was left."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.corpus import layout, measures
from engine.corpus.decode import clean
from engine.corpus.tokenisers.base import BREAK
from engine.figures import counted


class Tally(NamedTuple):
    """Such as 3 "row"s "with no text". The tallies of several files add up."""

    number: int
    noun: str
    rest: str = ""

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
    has_columns: bool = False
    #: Whether its column was taken only for having the most words.
    is_guessed: bool = False
    #: Whether the file marks its own paragraphs, so that no line of it is wrapped.
    in_paragraphs: bool = False
    #: How many bytes came out of a file that is packed.
    unpacked: int = 0

    @property
    def is_talk(self) -> bool:
        return self.format in ("whatsapp", "srt", "vtt") or (
            self.format.startswith("json") and bool(self.speakers)
        )


def added_up(notes: Iterable[Tally | str]) -> list[str]:
    """Each once, in words. A tally of nothing is left out."""
    totals: dict[Tally | str, int] = {}
    for note in notes:
        if isinstance(note, str):
            totals[note] = 0
        elif note.number:
            kind = note._replace(number=0)
            totals[kind] = totals.get(kind, 0) + note.number
    return [
        note if isinstance(note, str) else str(note._replace(number=total)) for note, total in totals.items()
    ]


def from_records(records: Iterable[str]) -> str:
    return "".join(record + BREAK for record in records)


def from_paragraphs(paragraphs: Sequence[str]) -> str:
    """Poems are often set a paragraph to a line, with empty ones between the stanzas."""
    as_lines = "\n".join(paragraphs)
    has_stanzas = "" in paragraphs and not any("\n" in paragraph for paragraph in paragraphs)
    if has_stanzas and layout.detect(measures.sample([as_lines])) in ("verse", "play", "recipes"):
        return clean(as_lines)
    return clean("\n\n".join(filter(None, paragraphs)))
