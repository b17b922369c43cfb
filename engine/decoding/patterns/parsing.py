"""Reads a pattern such as `* Holmes * door.` into slots, each of which some tokens can fill."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from engine.base.errors import UserError
from engine.base.limits import MAX_PATTERN_CHARACTERS
from engine.base.notes import Note
from engine.base.visible import label
from engine.corpus.codec import Codec, PartialWord
from engine.corpus.quotes import straighten
from engine.corpus.scripts import is_unspaced
from engine.corpus.tokenisers.spacing import is_punctuation, without_gaps

_WILDCARD_OR_LITERAL = re.compile(r"(?s)[_*]|\\p|(?:\\[^p]|[^_*\\])+|\\")
_MOST_BYTES = 4  # in a character, each of which may be a piece
_ESCAPE = re.compile(r"(?s)\\(.)")


class Takes(Enum):
    LITERAL = auto()
    #: One token that is neither punctuation nor white space.
    ANY_WORD = auto()
    PUNCTUATION = auto()
    #: The token that finishes the prompt's last word.
    COMPLETION = auto()
    ANY_RUN = auto()
    #: No token at all, but the next must not go on with the word before it.
    WORD_BREAK = auto()


@dataclass(frozen=True)
class Slot:
    takes: Takes
    #: The part of the pattern that it comes from, to name in a refusal.
    part: str
    #: For a literal: the token as it was read, and then any others that write the same.
    #: For a completion: each token that will do.
    tokens: tuple[int, ...] = ()

    @property
    def needs_token(self) -> bool:
        return self.takes not in (Takes.ANY_RUN, Takes.WORD_BREAK)


@dataclass(frozen=True)
class Pattern:
    slots: list[Slot]
    #: Whether it ends in `*`, and so also fits a text that is cut off at the greatest length.
    is_open: bool
    #: On how its literals were read.
    remarks: list[Note] = field(default_factory=list)

    def literal_runs(self) -> Iterator[tuple[int, list[int]]]:
        """The tokens of each stretch of literals, after the position of its first slot."""
        position = 0
        for takes, group in itertools.groupby(self.slots, lambda slot: slot.takes):
            slots = list(group)
            if takes is Takes.LITERAL:
                yield position, [slot.tokens[0] for slot in slots]
            position += len(slots)


def parse(text: str, codec: Codec, prompt: Sequence[int] = (), partial: PartialWord | None = None) -> Pattern:
    """The pattern describes what comes after the prompt, and so after any word that the prompt began."""
    if len(text) > MAX_PATTERN_CHARACTERS:
        raise UserError(
            f"The pattern has {len(text):,} characters, and the limit is {MAX_PATTERN_CHARACTERS:,}.",
            "Put its beginning in the prompt.",
        )
    slots: list[Slot] = []
    remarks: list[Note] = []
    variants = _variants_of_marks(codec)
    for part in _WILDCARD_OR_LITERAL.findall(_space_after(prompt, text, codec) + text):
        if part == "\\":
            raise UserError("The pattern ends in a backslash, which escapes nothing.", r"Write \\ for one.")
        if part == "_":
            slots.append(Slot(Takes.ANY_WORD, "“_”"))
        elif part == r"\p":
            slots.append(Slot(Takes.PUNCTUATION, r"“\p”"))
        elif part == "*":
            if not slots or slots[-1].takes is not Takes.ANY_RUN:
                slots.append(Slot(Takes.ANY_RUN, "“*”"))
        else:
            literal = _ESCAPE.sub(lambda found: "\n" if found[1] == "n" else found[1], part)
            its_slots, its_remarks = _read_literal(literal, codec, variants)
            slots += its_slots
            remarks += its_remarks
    while slots and slots[-1].takes is Takes.WORD_BREAK:
        slots.pop()
    if not slots:
        raise UserError("The pattern has no tokens.", "Give some text, with _ for a word and * for any run.")
    if partial:
        slots.insert(
            0, Slot(Takes.COMPLETION, f"a word beginning “{partial.letters}”", tuple(partial.endings))
        )

    is_open = slots[-1].takes is Takes.ANY_RUN
    has_units = codec.segmentation.unit != "none"
    if (has_units or is_open) and slots[-1].tokens != (codec.end,):
        slots.append(Slot(Takes.LITERAL, "its end", (codec.end,)))
    return Pattern(slots, is_open, remarks)


def _read_literal(
    literal: str, codec: Codec, variants: dict[str, list[int]]
) -> tuple[list[Slot], list[Note]]:
    """Spaces beside a wildcard are tokens among characters. A word needs none, and a piece brings its own."""
    text = literal
    if codec.has_subwords:
        text = literal.rstrip(" ")
    elif not codec.lossless:
        text = literal.strip(" ")
    read = codec.encode_prompt(text)
    if read.spellings:
        unknown = next(iter(read.spellings.values()))
        hint = (
            "Choose another word." if codec.lossless else "Choose another word: _ and * stand for whole ones."
        )
        raise UserError(f"The pattern cannot be met: this model does not know “{label(unknown)}”.", hint)

    part = f"“{label(literal) if literal.isspace() else literal.strip()}”"
    slots = []
    for token in read.ids.tolist():
        alike = variants.get(_bare(codec.tokens[token]), [])
        slots.append(Slot(Takes.LITERAL, part, tuple(dict.fromkeys([token, *alike]))))
    if codec.has_subwords and text != literal:
        slots.append(Slot(Takes.WORD_BREAK, part))
    return slots, read.prompt_remarks()


def _space_after(prompt: Sequence[int], text: str, codec: Codec) -> str:
    """Among pieces, a word that follows the prompt needs its space, as it would among words."""
    last_character = codec.decode(prompt[-_MOST_BYTES:])[-1:].strip()
    begins_word = text[:1].isalnum() and not is_unspaced(text[0])
    return " " if codec.has_subwords and last_character and begins_word else ""


def _variants_of_marks(codec: Codec) -> dict[str, list[int]]:
    """Among words, a mark is several tokens, by its spacing or the way that it curls. Any of them will do."""
    variants = defaultdict(list)
    if codec.segmentation.tokens == "word":
        for token, name in enumerate(codec.tokens):
            if is_punctuation(name):
                variants[_bare(name)].append(token)
    return variants


def _bare(token: str) -> str:
    return straighten(without_gaps(token))
