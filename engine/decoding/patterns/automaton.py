"""A finite automaton that follows a text through a pattern, token by token.

A *position* is the number of slots that have been filled. A text can stand at several at once: in `*a`, after
"ba", the a may be the last token, or one more of the run. The automaton's *state* is the set of them all, as
in the subset construction. So each text takes just one path through the pattern, and is counted once.
"""

import functools
import itertools
import unicodedata

import numpy as np

from engine.base.arrays import Mask
from engine.book.tokens import MARKERS
from engine.corpus.codec import Codec
from engine.corpus.languages import is_ideograph
from engine.corpus.tokenisers.spacing import is_gap, without_gaps
from engine.decoding.patterns.pattern import Pattern, Slot, SlotKind

AutomatonState = frozenset[int]

START: AutomatonState = frozenset({0})
_CACHED_STATES = 256
#: Unicode's categories. With the signs of mathematics and money, they cover `string.punctuation`.
_PUNCTUATION = ("P", "Sm", "Sc", "Sk")


class Automaton:
    def __init__(self, pattern: Pattern, codec: Codec) -> None:
        self.slots, self._codec = pattern.slots, codec
        self._counts_characters = pattern.counts_characters or codec.has_subwords
        #: The position of a text that has matched the whole pattern.
        self.goal = len(self.slots)
        #: For each position, how many more tokens it takes at least, at one for each slot.
        self.tokens_needed = _fewest_tokens(pattern)
        self._any_token = np.ones(len(codec.tokens), bool)
        self._any_token[codec.end] = False  # a wildcard stays within its sequence
        self.transitions = functools.lru_cache(_CACHED_STATES)(self._transitions)

    def after(self, state: AutomatonState, token: int) -> AutomatonState:
        return frozenset(position for position, tokens in self.transitions(state).items() if tokens[token])

    def next_literals(self, state: AutomatonState) -> list[int]:
        """The tokens that the pattern spells out, and that could come next."""
        slots = [self.slots[position] for position in self._next_to_fill(state)]
        return [token for slot in slots if slot.kind is SlotKind.LITERAL for token in slot.tokens]

    def next_wildcards(self, state: AutomatonState) -> list[Mask]:
        """For each wildcard of one token that could come next, the tokens that it takes."""
        return [
            self.accepted(position)
            for position in self._next_to_fill(state)
            if self.slots[position].kind is not SlotKind.LITERAL
        ]

    def accepted(self, position: int) -> Mask:
        """The tokens that a slot takes."""
        accepted: Mask = np.logical_or.reduce([tokens for _, tokens in self._edges(position)])
        return accepted

    def _next_to_fill(self, state: AutomatonState) -> list[int]:
        return [
            next(position for position in range(start, self.goal) if self.slots[position].needs_token)
            for start in state
        ]

    def _transitions(self, state: AutomatonState) -> dict[int, Mask]:
        """Each position that one more token can lead to, with the tokens that do."""
        transitions: dict[int, Mask] = {}
        for position in state:
            for target, tokens in self._edges(position):
                transitions[target] = transitions.get(target, False) | tokens

        # A text that has reached a `*` can do all that it could from further back, so those are dropped.
        gone_further = np.zeros_like(self._any_token)
        for target in sorted(transitions, reverse=True):
            transitions[target] = transitions[target] & ~gone_further
            if target == self.goal or self.slots[target].kind is SlotKind.ANY_RUN:
                gone_further = gone_further | transitions[target]
        return transitions

    def _edges(self, position: int) -> list[tuple[int, Mask]]:
        if position == self.goal:
            return []
        slot = self.slots[position]
        match slot.kind:
            case SlotKind.LITERAL | SlotKind.COMPLETION:
                return [(position + 1, self._listed(slot))]
            case SlotKind.ANY_WORD:
                blanks = 1 + len(list(itertools.takewhile(_is_blank, self.slots[position + 1 :])))
                filling = _words_by_width(self._codec, self._counts_characters).items()
                allowed = self._listed(slot) if slot.tokens else self._any_token
                return [(position + width, tokens & allowed) for width, tokens in filling if width <= blanks]
            case SlotKind.ANY_IN_LINE:
                return [(position + 1, _within_a_line(self._codec))]
            case SlotKind.PUNCTUATION:
                return [(position + 1, _punctuation(self._codec))]
            case SlotKind.ANY_RUN:
                return [(position, self._any_token), *self._edges(position + 1)]
            case SlotKind.WORD_BREAK:
                return [(target, tokens & self._breaks_word) for target, tokens in self._edges(position + 1)]

    def _listed(self, slot: Slot) -> Mask:
        tokens = np.zeros_like(self._any_token)
        tokens[list(slot.tokens)] = True
        return tokens

    @functools.cached_property
    def _breaks_word(self) -> Mask:
        return np.array([not name[0].isalnum() for name in self._codec.tokens])


def _is_blank(slot: Slot) -> bool:
    return slot.kind is SlotKind.ANY_WORD and not slot.tokens


@functools.lru_cache(maxsize=2)
def _words_by_width(codec: Codec, counts_characters: bool) -> dict[int, Mask]:
    """The tokens that `_` takes, by how many blanks in a row each fills.

    That is one, unless it `counts_characters`. Then a token of several Chinese characters fills a blank for
    each, so that a line of verse has its length. A word keeps the punctuation within it, as "don't" does.
    """
    widths = np.zeros(len(codec.tokens), int)
    for token, text in _visible_texts(codec).items():
        if counts_characters:
            widths[token] = 0 if _has_punctuation(text) else max(sum(map(is_ideograph, text)), 1)
        elif not _is_punctuation(text):
            widths[token] = 1
    return {width: widths == width for width in sorted({1, *widths.tolist()} - {0})}


@functools.lru_cache(maxsize=2)
def _punctuation(codec: Codec) -> Mask:
    tokens = np.zeros(len(codec.tokens), bool)
    tokens[[token for token, text in _visible_texts(codec).items() if _is_punctuation(text)]] = True
    return tokens


@functools.lru_cache(maxsize=2)
def _within_a_line(codec: Codec) -> Mask:
    return np.array([name not in MARKERS and name.splitlines() == [name] for name in codec.tokens])


def _visible_texts(codec: Codec) -> dict[int, str]:
    """Each token's text, without its spacing.

    Left out are the markers, white space, anything with a line break, and a part of a character, which
    might turn out to be any of these.
    """
    parts = set(codec.parts_of_characters)
    return {
        token: without_gaps(name).strip()
        for token, name in enumerate(codec.tokens)
        if not (name in MARKERS or token in parts or name.isspace() or is_gap(name))
        and name.splitlines() == [name]
    }


def _has_punctuation(text: str) -> bool:
    return any(unicodedata.category(character).startswith(_PUNCTUATION) for character in text)


def _is_punctuation(text: str) -> bool:
    return _has_punctuation(text) and not any(map(str.isalnum, text))


def _fewest_tokens(pattern: Pattern) -> list[int]:
    takes_one = [slot.needs_token for slot in pattern.slots]
    if pattern.is_open:
        takes_one[-1] = False  # the end token need never come
    return [sum(takes_one[position:]) for position in range(len(takes_one) + 1)]
