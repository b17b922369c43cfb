"""What a game is played with: the models of one text, and sentences that none of them was trained on."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from engine.base.errors import UserError
from engine.base.messages import _
from engine.corpus.codec import Encoded
from engine.corpus.corpus import Corpus
from engine.corpus.split.spans import sequence_starts
from engine.model import Model

_MOST_TOKENS = 100_000  # of the test text
_FEWEST_LEFT = 30  # sentences, since not every one will do
_LONGEST_SENTENCE = 30  # words


@dataclass(frozen=True)
class Player:
    model: Model
    #: The test text. Every player has the same tokens in it, though not the same ids for them.
    text: Encoded


@dataclass(frozen=True)
class Players:
    #: The model in use comes first. The text is spelled by its vocabulary.
    all: list[Player]
    corpus: Corpus
    #: Where each sentence begins that a game has shown.
    dealt: set[int] = field(default_factory=set)

    @property
    def host(self) -> Player:
        return self.all[0]

    def sentences(self, rng: np.random.Generator) -> Iterator[range]:
        """The positions of each, without its end token, in a random order. A long one is cut short.

        None comes again until few others are left.
        """
        ids, codec = self.host.text.ids[:_MOST_TOKENS], self.host.model.codec
        longest = _LONGEST_SENTENCE * codec.tokens_per_word
        starts = sequence_starts(ids).tolist()
        if codec.segmentation.unit == "none":
            starts = list(range(0, len(ids), longest))
        if len(starts) - len(self.dealt) < _FEWEST_LEFT:
            self.dealt.clear()
        spans = [span for span in pairwise([*starts, len(ids)]) if span[0] not in self.dealt]
        for index in rng.permutation(len(spans)):
            start, stop = spans[index]
            yield range(start, stop - 1 if ids[stop - 1] == codec.end else stop)[:longest]

    def pieces(self, sentence: range) -> list[str]:
        """The text that each of its tokens adds."""
        text = self.host.text
        spellings = {
            place - sentence.start: text.spellings[place] for place in sentence if place in text.spellings
        }
        return self.host.model.codec.pieces(text.ids[sentence].tolist(), spellings)


def no_sentence() -> UserError:
    return UserError(_("The test set has no sentence to play with."), _("Open a longer text."))
