"""What a reader makes of a file: its text, and an account of what was taken and what was left."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from engine.base.messages import N_, Message, _
from engine.corpus.layout import layouts, measures
from engine.corpus.plain_text import clean
from engine.corpus.tally import BeforeAndAfter, Item, Tally
from engine.machine.memory import require_memory

GET_A_NEW_COPY = N_("Get a new copy.")

_LONGEST_STANZA = 40  # lines
_IN_STANZAS = ("verse", "poems", "play", "recipes")


@dataclass(frozen=True)
class Content:
    format: str
    #: With a `BREAK` after each record, if it has records.
    text: str = field(repr=False)
    taken: Sequence[Tally] = ()
    left: Sequence[Item] = ()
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
    example: BeforeAndAfter | None = None


def reading_stage(name: str) -> Message:
    """What the progress bar says while a file is read."""
    return _("reading {name}", name=name)


def require_memory_to_read(name: str, needed: float, hint: Message | None = None) -> None:
    work = _("There is not enough memory to read {name}.", name=name)
    require_memory(needed, work, hint or _("Use a part of the text."))


def of_document(
    format: str, paragraphs: Sequence[str], taken: Tally, left: Sequence[Item], unpacked: int = 0
) -> Content:
    """The content of a file that marks its own paragraphs."""
    # Poems are often set a paragraph to a line, with empty ones between the stanzas.
    text = "\n".join(paragraphs)
    gaps = paragraphs.count("")
    has_stanzas = gaps > len(paragraphs) / _LONGEST_STANZA and text.count("\n") < len(paragraphs)
    if not has_stanzas or layouts.detect(measures.sample([text])) not in _IN_STANZAS:
        text = "\n\n".join(filter(None, paragraphs))
    return Content(format, clean(text), [taken], left, in_paragraphs=True, unpacked=unpacked)
