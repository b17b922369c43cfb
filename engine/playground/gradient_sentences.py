"""The sentences along which a gradient is shown: the user's own, or long ones of the corpus."""

from dataclasses import dataclass
from itertools import accumulate, takewhile

from engine.base.errors import UserError
from engine.base.messages import Message, _
from engine.base.wrapping import cell_width
from engine.corpus.codec import Encoded
from engine.corpus.corpus import Corpus
from engine.corpus.split.spans import sequence_starts
from engine.corpus.tokenisers.base import UNKNOWN
from engine.corpus.vocabulary import Vocabulary

#: A step back takes two tokens before the predicted one.
FIRST_TARGET = 2
#: In a shorter sentence, the networks' gradients hardly have time to part.
LONG = 24
MOST_TOKENS = 100

# A sentence of the corpus is chosen to fit a wide screen's line, with a space before each token.
_FITTING_TOKENS, _FITTING_CHARACTERS = 56, 176
_QUOTES = frozenset('"“”「」«»')
_SEARCHED_TOKENS, _OFFERED = 20_000, 50


@dataclass(frozen=True)
class Sentence:
    #: Each as it is spelled, even if it is unknown.
    tokens: tuple[str, ...]
    ids: tuple[int, ...]
    source: Message

    def is_word(self, position: int) -> bool:
        return self.ids[position] != Vocabulary.end and any(map(str.isalnum, self.tokens[position]))

    @property
    def has_quotation(self) -> bool:
        """With words outside it too, and none unknown."""
        quotes = [place for place, token in enumerate(self.tokens) if token.strip() in _QUOTES]
        is_inner = len(quotes) > 1 and quotes[-1] - quotes[0] < len(self.tokens) - FIRST_TARGET
        return is_inner and UNKNOWN not in self.ids

    @property
    def last_word(self) -> int:
        """Its position. Without a word that can be predicted, the last token's."""
        targets = range(FIRST_TARGET, len(self.ids))
        return max(filter(self.is_word, targets), default=targets[-1])


def sentence_from(text: Encoded, vocabulary: Vocabulary, source: Message) -> Sentence:
    """The end of a text. In a list it is the last item, since a network reads each item afresh."""
    ids = text.ids.tolist()
    start = max(len(ids) - MOST_TOKENS, 0)
    if not vocabulary.scheme.is_running_text and ids:
        start = max(start, int(sequence_starts(text.ids)[-1]))
    if len(ids) - start <= FIRST_TARGET:
        raise UserError(
            _("That is too short to follow a gradient along."),
            _("Give at least {least} tokens.", least=FIRST_TARGET + 1),
        )
    return Sentence(tuple(text.spelled(vocabulary.tokens)[start:]), tuple(ids[start:]), source)


def sentences_of(corpus: Corpus) -> list[Sentence]:
    """The best come first: long, whole, and of known words. Short sentences are run together."""
    vocabulary = corpus.vocabulary
    part, source = "valid", _("from the validation set")
    if len(corpus.parts[part]) < LONG:
        part, source = "train", _("from the training set")
    text = vocabulary.restrict(corpus.parts[part][:_SEARCHED_TOKENS], corpus.extra)
    ids, tokens = text.ids.tolist(), text.spelled(vocabulary.tokens)
    starts = sequence_starts(text.ids).tolist()
    if len(starts) == 1:  # one stream
        starts = list(range(0, len(ids), _FITTING_TOKENS))

    ranked = []
    for start in starts:
        lengths = accumulate(1 + cell_width(token) for token in tokens[start : start + _FITTING_TOKENS])
        stop = start + len(list(takewhile(lambda length: length <= _FITTING_CHARACTERS, lengths)))
        ends = [position for position in range(start, stop) if ids[position] == vocabulary.end]
        if ends:
            is_run_on = vocabulary.scheme.is_running_text and ends[0] - start < LONG
            stop = ends[-1] if is_run_on else ends[0]
        if stop - start > FIRST_TARGET:
            is_whole, is_known = stop in ends[:1], bool(text.known[start:stop].all())
            merit = min(stop - start, LONG), is_whole, is_known, stop - start
            ranked.append((merit, Sentence(tuple(tokens[start:stop]), tuple(ids[start:stop]), source)))
    ranked.sort(key=lambda each: each[0], reverse=True)
    return [sentence for _merit, sentence in ranked[:_OFFERED]]
