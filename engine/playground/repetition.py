"""One sentence read twice. A model that can copy from its context is far less surprised the second time."""

from collections.abc import Sequence
from typing import NamedTuple

from engine import kinds
from engine.base.errors import EXPECTED, describe
from engine.base.messages import Message, _
from engine.base.wrapping import cell_width
from engine.book.perplexity import surprisal
from engine.corpus.corpus import Corpus
from engine.lab.experiments import best_of
from engine.library.listing import Listing, rivals_of
from engine.models.protocol import LanguageModel
from engine.playground.session import Session

_SHORTEST, _LONGEST = 36, 52  # cells: long enough to be surprising, and short enough for a narrow screen
_SEARCHED_TOKENS, _OFFERED = 20_000, 20
_COPIES = 0.5  # the share of its surprisal that the second reading must lose
_SENTENCE_WITHOUT_A_CORPUS = "A grey heron stood very still beside the weir."  # not a message


class Reading(NamedTuple):
    #: Each token's text, and its surprisal in bits.
    pieces: Sequence[tuple[str, float]] = ()

    @property
    def bits(self) -> float:
        return sum(bits for _text, bits in self.pieces)


class Reader(NamedTuple):
    model: str
    is_pretrained: bool
    #: Why it reads as it does, if that can be told beforehand.
    about: Message
    first: Reading = Reading()
    second: Reading = Reading()
    problem: Message | None = None

    @property
    def copies(self) -> bool:
        return self.second.bits < _COPIES * self.first.bits


class ReadTwice(NamedTuple):
    readers: list[Reader]

    @property
    def pretrained(self) -> Reader | None:
        return next((each for each in self.readers if each.is_pretrained and not each.problem), None)

    @property
    def headline(self) -> Message:
        if not (reader := self.pretrained):
            return _(
                "A model that copies is less surprised by a sentence the second time. "
                "Unlike the racers, these had no drill, and too little text to learn it."
            )
        return _(
            "{model} is surprised by {first:.0f} bits at first, and by {second:.0f} the second time.",
            model=reader.model,
            first=reader.first.bits,
            second=reader.second.bits,
        )


class Repetition:
    """It is made on the session's thread. It loads models of its own, so any one thread may then measure."""

    def __init__(self, session: Session) -> None:
        self._workspace = session.workspace
        listings = [each for each in self._workspace.models() if each.usable]
        of_text = rivals_of(session.model.folder.name, listings)
        rivals = [each for each in listings if each.name in of_text]
        families = (kinds.NGRAM,), ("lstm", "gru", "rnn"), (kinds.TRANSFORMER,)
        own = [
            best for family in families if (best := best_of(each for each in rivals if each.kind in family))
        ]
        self._listings = [*own, *pretrained_among(listings)[-1:]]
        self._loaded: dict[str, LanguageModel] = {}
        corpus = session.model.corpus or (self._workspace.load(own[0].name).corpus if own else None)
        self._gap = " " if corpus is None or corpus.vocabulary.scheme.is_running_text else "\n"
        self.sentences = _sentences_of(corpus) if corpus else [_SENTENCE_WITHOUT_A_CORPUS]
        codec = corpus.vocabulary if corpus else session.model.codec
        #: The first sentence's, for a picture that needs some.
        self.tokens = tuple(codec.encode_prompt(self.sentences[0]).spelled(codec.tokens))

    def measure(self, sentence: str) -> ReadTwice:
        """A model that cannot read it has a problem in its row, and hides no other."""
        readers = []
        for listing in self._listings:
            name, is_pretrained = listing.name, listing.kind == kinds.PRETRAINED
            try:
                if name not in self._loaded:
                    self._loaded[name] = self._workspace.load(name).language_model
                readers.append(
                    Reader(
                        name,
                        is_pretrained,
                        _about(listing),
                        *_read_twice(self._loaded[name], sentence, self._gap),
                    )
                )
            except EXPECTED as error:
                readers.append(Reader(name, is_pretrained, _about(listing), problem=describe(error).text))
        return ReadTwice(readers)


def pretrained_among(listings: Sequence[Listing]) -> list[Listing]:
    return [each for each in listings if each.kind == kinds.PRETRAINED and each.usable]


def _about(listing: Listing) -> Message:
    if listing.kind == kinds.PRETRAINED:
        return _("pretrained, on far more text")
    if listing.kind == kinds.NGRAM:
        return _("sees only the last few tokens")
    is_list = listing.scheme is not None and not listing.scheme.is_running_text
    return _("reads each item of a list afresh") if is_list else Message()


def _read_twice(model: LanguageModel, sentence: str, gap: str) -> tuple[Reading, Reading]:
    """What stands between the two, such as an end token, belongs to neither."""
    codec = model.codec
    once, twice = codec.encode_prompt(sentence), codec.encode_prompt(sentence + gap + sentence)
    ids = twice.ids.tolist()
    bits = map(surprisal, model.score(twice.ids).tolist())
    pieces = list(zip(codec.pieces(ids, twice.spellings), bits, strict=True))
    middle = start = min(len(once.ids), len(ids))
    while start < len(ids) and (ids[start] == codec.end or pieces[start][0].isspace()):
        start += 1
    return Reading(pieces[:middle]), Reading(pieces[start:])


def _sentences_of(corpus: Corpus) -> list[str]:
    """From the validation set, and of known words, as far as it has such. Short ones are run together."""
    vocabulary = corpus.vocabulary
    ids = corpus.parts["valid"] if len(corpus.parts["valid"]) else corpus.train
    text = vocabulary.restrict(ids[:_SEARCHED_TOKENS], corpus.extra)
    gap = " " if vocabulary.scheme.is_running_text else "\n"
    sentences, pending = [], ""
    for sequence in vocabulary.written_sequences(text.ids, text.spellings):
        pending = (pending + gap + sequence.strip()).strip()
        if _cells(pending) >= _SHORTEST:
            sentences.append(pending)
            pending = ""

    def merit(sentence: str) -> tuple[bool, bool]:
        return _cells(sentence) <= _LONGEST, not vocabulary.encode_prompt(sentence).spellings

    best = sorted(sentences[: 10 * _OFFERED] or [pending], key=merit, reverse=True)[:_OFFERED]
    return [_cut(sentence) for sentence in best if merit(sentence) == merit(best[0])]


def _cells(text: str) -> int:
    return cell_width(" ".join(text.split()))


def _cut(sentence: str) -> str:
    """At a space, if it has any."""
    sentence = sentence[: 2 * _LONGEST]
    while _cells(sentence) > _LONGEST:
        sentence = sentence.rpartition(" ")[0] or sentence[:-1]
    return sentence
