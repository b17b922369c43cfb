"""An acrostic (藏头诗) as a pattern: a line for each character or letter, in the corpus's own form."""

import re
import statistics
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from engine.base.errors import UserError
from engine.base.limits import MAX_ACROSTIC_LINES
from engine.base.messages import _
from engine.base.notes import Note
from engine.book.tokens import MARKERS
from engine.corpus.codec import Codec, PartialWord
from engine.corpus.corpus import Corpus
from engine.corpus.languages import is_ideograph
from engine.decoding.patterns.pattern import Pattern, Slot, SlotKind, pattern_of, quoted, read_literal

# Each finds a line, and what stands between that and the next. A line of Chinese verse ends at punctuation.
_CHINESE_LINE, _OTHER_LINE = re.compile(r"(\w+)(\W*)"), re.compile(r"(\w(?:.*\w)?)(\W*)")
_TOKENS_LOOKED_AT = 100_000
_SHARE_IN_VERSE = 1 / 3  # of the lines, that have the usual length
_CLASSICAL_LENGTHS = 5, 7
_MOST_WORDS = 8  # in a line, where the corpus's are whole sentences


class Ending(NamedTuple):
    """What follows a line."""

    text: str
    has_end_token: bool = False


@dataclass(frozen=True)
class VerseForm:
    #: In Chinese characters, or else in words, or in tokens where those are no words.
    length: int
    after_odd: Ending
    after_even: Ending
    after_last: Ending

    def ending_of(self, number: int, lines: int) -> Ending:
        """The lines are numbered from 1."""
        if number == lines:
            return self.after_last
        return self.after_odd if number % 2 == 1 else self.after_even


def acrostic(
    text: str,
    line_length: int | None,
    codec: Codec,
    corpus: Corpus | None,
    partial: PartialWord | None = None,
) -> Pattern:
    initials = [character for character in text if character.isalnum()]
    if not 0 < len(initials) <= MAX_ACROSTIC_LINES:
        raise UserError(
            _(
                "An acrostic has a line for each character or letter, and this has {count}.",
                count=len(initials),
            ),
            _("Give from 1 to {limit}.", limit=MAX_ACROSTIC_LINES),
        )
    is_chinese = any(map(is_ideograph, initials))
    beginnings = [_beginning(initial, codec) for initial in initials]
    form = _chinese_form(codec, corpus) if is_chinese else _other_form(codec, corpus)
    length = line_length or form.length
    filler = SlotKind.ANY_WORD if is_chinese or not codec.lossless else SlotKind.ANY_IN_LINE

    slots = []
    for number, (first, _notes) in enumerate(beginnings, 1):
        slots.append(first)
        slots += [Slot(filler, first.part)] * (length - 1)
        ending = form.ending_of(number, len(initials))
        slots += read_literal(ending.text, codec)[0]
        if ending.has_end_token:
            slots.append(Slot(SlotKind.LITERAL, first.part, (codec.end,)))
    notes = [note for _first, its_notes in beginnings for note in its_notes]
    return replace(pattern_of(slots, codec, partial, notes), counts_characters=is_chinese)


def lines_of(poem: str) -> list[str]:
    """The lines of an acrostic, each with its punctuation."""
    line = _CHINESE_LINE if is_ideograph(poem[:1]) and " " not in poem else _OTHER_LINE
    return [each[0].rstrip() for each in line.finditer(poem)]


def _beginning(initial: str, codec: Codec) -> tuple[Slot, list[Note]]:
    """A slot for the tokens that begin with the initial, in the corpus's script. Capitals come first."""
    read = codec.encode_prompt(initial)
    notes = [] if not is_ideograph(initial) or read.spellings else read.prompt_notes()
    wanted = codec.decode(read.ids.tolist(), read.spellings).strip().lower()
    tokens = tuple(
        token
        for token, name in enumerate(codec.tokens)
        if name not in MARKERS and name.lstrip(" ")[:1].lower() == wanted
    )
    if not tokens:
        raise UserError(
            _("No token of this model begins with “{initial}”.", initial=initial),
            _("Choose other characters, or a model of a text that has them."),
        )
    capitals = tuple(token for token in tokens if codec.tokens[token].lstrip(" ")[0].isupper())
    return Slot(SlotKind.ANY_WORD, quoted(initial), capitals or tokens), notes


def _chinese_form(codec: Codec, corpus: Corpus | None) -> VerseForm:
    """A corpus that is not verse gets couplets of five or of seven characters."""
    is_segmented = codec.segmentation.tokens == "space"
    poems = [
        _CHINESE_LINE.findall(each.replace(" ", "") if is_segmented else each) for each in _texts(corpus)
    ]
    lengths = Counter(len(line) for poem in poems for line, _ending in poem)
    full_stop = Ending("。", has_end_token=codec.segmentation.unit == "sentence")
    length = max(_CLASSICAL_LENGTHS, key=lengths.__getitem__)
    classical = VerseForm(length, Ending("，"), full_stop, Ending("。"))
    usual = max(lengths, key=lengths.__getitem__, default=None)
    if usual is None or lengths[usual] < _SHARE_IN_VERSE * lengths.total():
        return classical
    return _with_endings_of(poems, replace(classical, length=usual))


def _other_form(codec: Codec, corpus: Corpus | None) -> VerseForm:
    poems = [_OTHER_LINE.findall(each) for each in _texts(corpus)]
    most = _MOST_WORDS * codec.tokens_per_word
    lines = [line for poem in poems for line, _ending in poem]
    per_word = codec.tokens_per_word
    lengths = [
        len(line) if codec.segmentation.tokens == "char" else len(line.split()) * per_word for line in lines
    ]
    length = min(statistics.median_low(lengths), most) if lengths else most
    return _with_endings_of(poems, VerseForm(length, Ending(",\n"), Ending(",\n"), Ending(".")))


def _with_endings_of(poems: list[list[tuple[str, str]]], form: VerseForm) -> VerseForm:
    """The commonest punctuation at each place, with an end token if the corpus ends its sequences there."""
    last = _commonest(poem[-1][1].rstrip() for poem in poems[:-1] if poem)  # the last poem may be cut short
    # A colon follows a speaker's name or a title, which is no line of verse.
    odd, even = (
        _commonest(ending for poem in poems for _line, ending in poem[first:-1:2] if ":" not in ending)
        for first in (0, 1)
    )
    if last is None:
        return replace(form, after_odd=Ending(odd), after_even=Ending(even)) if odd and even else form
    closing = Ending(last, has_end_token=True)
    return VerseForm(
        form.length, Ending(odd) if odd else closing, Ending(even) if even else closing, Ending(last)
    )


def _commonest(endings: Iterable[str]) -> str | None:
    return statistics.mode(listed) if (listed := list(endings)) else None


def _texts(corpus: Corpus | None) -> list[str]:
    """The first of its sequences."""
    return list(corpus.vocabulary.written_sequences(corpus.train[:_TOKENS_LOOKED_AT])) if corpus else []
