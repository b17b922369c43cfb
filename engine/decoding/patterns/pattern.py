"""A pattern such as `* Holmes * door.`, parsed into slots that each accept some tokens."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from engine.base.errors import UserError
from engine.base.limits import MAX_PATTERN_CHARACTERS
from engine.base.messages import Message, _, ngettext
from engine.base.notes import Note
from engine.base.visible import label
from engine.corpus.codec import Codec, PartialWord
from engine.corpus.languages import is_unspaced
from engine.corpus.tokenisers.quotes import straighten
from engine.corpus.tokenisers.spacing import is_punctuation, without_gaps

_WILDCARD_OR_LITERAL = re.compile(r"(?s)[_*＿＊]|\\p|(?:\\[^p]|[^_*＿＊\\])+|\\")
_MAX_BYTES = 4  # in a character, each of which may be a subword token
_ESCAPE = re.compile(r"(?s)\\(.)")


class SlotKind(Enum):
    LITERAL = auto()
    #: One token that is neither punctuation nor white space.
    ANY_WORD = auto()
    PUNCTUATION = auto()
    #: One token of any kind, but for a line break.
    ANY_IN_LINE = auto()
    #: The token that finishes the prompt's last word.
    COMPLETION = auto()
    ANY_RUN = auto()
    #: No token at all, but the next must not go on with the word before it.
    WORD_BREAK = auto()


@dataclass(frozen=True)
class Slot:
    kind: SlotKind
    #: The part of the pattern that it comes from, to name in an error.
    part: Message
    #: For a literal: the token as it was read, and then any others with the same text.
    #: For a completion, or a word that must have a certain initial: each token that will do.
    tokens: tuple[int, ...] = ()
    #: For a literal: the stretch of the pattern that it is in.
    literal: str = ""

    @property
    def needs_token(self) -> bool:
        return self.kind not in (SlotKind.ANY_RUN, SlotKind.WORD_BREAK)


@dataclass(frozen=True)
class Pattern:
    slots: list[Slot]
    #: Whether it ends in `*`, and so also matches a text that is cut off at `max_tokens`.
    is_open: bool
    #: Notes on how its literals were read.
    notes: list[Note] = field(default_factory=list)
    #: Whether a word of several Chinese characters fills a blank for each, as a subword token always does.
    counts_characters: bool = False

    def literal_runs(self) -> Iterator[tuple[int, list[int]]]:
        """The tokens of each stretch of literals, after the position of its first slot."""
        position = 0
        for kind, group in itertools.groupby(self.slots, lambda slot: slot.kind):
            slots = list(group)
            if kind is SlotKind.LITERAL:
                yield position, [slot.tokens[0] for slot in slots]
            position += len(slots)


def parse(text: str, codec: Codec, prompt: Sequence[int] = (), partial: PartialWord | None = None) -> Pattern:
    """The pattern describes what comes after the prompt, and so after any word that the prompt began."""
    if len(text) > MAX_PATTERN_CHARACTERS:
        raise UserError(
            ngettext(
                "The pattern has {count:,} character, and the limit is {limit:,}.",
                "The pattern has {count:,} characters, and the limit is {limit:,}.",
                len(text),
                limit=MAX_PATTERN_CHARACTERS,
            ),
            _("Put its beginning in the prompt."),
        )
    slots: list[Slot] = []
    notes: list[Note] = []
    for part in _WILDCARD_OR_LITERAL.findall(_space_after(prompt, text, codec) + text):
        if part == "\\":
            raise UserError(
                _("The pattern ends in a backslash, which escapes nothing."), _("Write \\\\ for one.")
            )
        if part in ("_", "＿"):
            slots.append(Slot(SlotKind.ANY_WORD, quoted(part)))
        elif part == r"\p":
            slots.append(Slot(SlotKind.PUNCTUATION, quoted(part)))
        elif part in ("*", "＊"):
            if not slots or slots[-1].kind is not SlotKind.ANY_RUN:
                slots.append(Slot(SlotKind.ANY_RUN, quoted(part)))
        else:
            literal = _ESCAPE.sub(lambda found: "\n" if found[1] == "n" else found[1], part)
            literal_slots, literal_notes = read_literal(literal, codec)
            slots += literal_slots
            notes += literal_notes
    while slots and slots[-1].kind is SlotKind.WORD_BREAK:
        slots.pop()
    if not slots:
        raise UserError(
            _("The pattern has no tokens."), _("Give some text, with _ for a word and * for any run.")
        )
    return pattern_of(slots, codec, partial, notes)


def pattern_of(slots: list[Slot], codec: Codec, partial: PartialWord | None, notes: list[Note]) -> Pattern:
    """The slots, after the end of any word that the prompt began, and before the end token."""
    if partial:
        # Translators: this names a part of a pattern, in an error.
        word = _("a word beginning “{letters}”", letters=partial.letters)
        slots.insert(0, Slot(SlotKind.COMPLETION, word, tuple(partial.endings)))

    is_open = slots[-1].kind is SlotKind.ANY_RUN
    has_sequences = codec.segmentation.unit != "none"
    if (has_sequences or is_open) and slots[-1].tokens != (codec.end,):
        # Translators: this names a part of a pattern, in an error.
        slots.append(Slot(SlotKind.LITERAL, _("the end of the pattern"), (codec.end,)))
    return Pattern(slots, is_open, notes)


def quoted(text: str) -> Message:
    return _("“{text}”", text=text)


def read_literal(literal: str, codec: Codec) -> tuple[list[Slot], list[Note]]:
    """Spaces beside a wildcard count in a character model. A word needs none, and a subword has its own."""
    text = literal
    if codec.has_subwords:
        text = literal.rstrip(" ")
    elif not codec.lossless:
        text = literal.strip(" ")
    read = codec.encode_prompt(text)
    if read.spellings:
        unknown = read.unknown_words[0]
        cause = _("The pattern cannot be met: this model does not know “{word}”.", word=label(unknown))
        if codec.lossless:
            raise UserError(cause, _("Choose another word."))
        raise UserError(cause, _("Choose another word: _ and * stand for whole ones."))

    shown = label(literal) if literal.isspace() else literal.strip()
    part = quoted(shown)
    slots = []
    for token in read.ids.tolist():
        alike = _punctuation_variants(codec).get(_bare(codec.tokens[token]), [])
        slots.append(Slot(SlotKind.LITERAL, part, tuple(dict.fromkeys([token, *alike])), shown))
    if codec.has_subwords and text != literal:
        slots.append(Slot(SlotKind.WORD_BREAK, part))
    return slots, read.prompt_notes()


def _space_after(prompt: Sequence[int], text: str, codec: Codec) -> str:
    """With subword tokens, a word that follows the prompt needs its space, as it would with word tokens."""
    last_character = codec.decode(prompt[-_MAX_BYTES:])[-1:].strip()
    begins_word = text[:1].isalnum() and not is_unspaced(text[0])
    return " " if codec.has_subwords and last_character and begins_word else ""


@functools.lru_cache(maxsize=2)
def _punctuation_variants(codec: Codec) -> dict[str, list[int]]:
    """With word tokens, punctuation comes in variants, by its spacing or its curl. Any of them will do."""
    variants = defaultdict(list)
    if codec.segmentation.tokens in ("word", "jieba"):
        for token, name in enumerate(codec.tokens):
            if is_punctuation(name):
                variants[_bare(name)].append(token)
    return variants


def _bare(token: str) -> str:
    return straighten(without_gaps(token))
