"""The codec of a model trained here: a list of tokens, and the scheme that finds them in text."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import numpy as np

from engine.arrays import Ids
from engine.corpus import fingerprints, gutenberg, quotes
from engine.corpus.codec import Codec, Encoded
from engine.corpus.decode import normalise
from engine.corpus.reading import Scheme
from engine.corpus.spacing import Joiner, JoinState
from engine.corpus.tokens import BREAK, TOKENISERS
from engine.corpus.units import marked
from engine.limits import check_prompt
from engine.progress import Progress, silent
from engine.records import Token, checked

END, UNKNOWN = 0, 1
MARKERS = ("</s>", "<unk>")


def number_tokens(
    texts: Sequence[str], scheme: Scheme, types: Sequence[str] = MARKERS, progress: Progress = silent
) -> tuple[Ids, list[str]]:
    """The texts' token ids, and `types` followed by each new token in order of appearance."""
    # Looking up a new token gives it the next id, with no Python run for each token.
    index: defaultdict[str, int] = defaultdict(itertools.count(len(types)).__next__)
    index.update(zip([BREAK, *types[1:]], itertools.count()))
    tokenise = TOKENISERS[scheme.tokens]
    total = sum(map(len, texts))
    parts = [np.empty(0, np.int32)]
    done = 0
    for text in texts:
        for piece in marked(text, scheme):
            tokens = tokenise(piece.lower() if scheme.lowercase else piece)
            parts.append(np.fromiter(map(index.__getitem__, tokens), np.int32, len(tokens)))
            done += len(piece)
            progress(min(done / max(total, 1), 1), "tokenising")
    return np.concatenate(parts), [MARKERS[END], *itertools.islice(index, 1, None)]


class Vocabulary(Codec):
    """Ids 0 and 1 are </s> and <unk>; the rest follow from the commonest down."""

    end = END

    def __init__(
        self, tokens: Sequence[str], scheme: Scheme, glue: dict[str, str], knows_unk: bool = False
    ) -> None:
        self.tokens, self.scheme = tokens, scheme
        self.knows_unk = knows_unk  # the training text had a literal <unk>
        self.banned = (END, UNKNOWN) if scheme.unit == "none" else (UNKNOWN,)
        self.segmentation = scheme.segmentation
        self.lossless = scheme.tokens == "char"
        self.tokens_per_word = scheme.tokens_per_word
        self.fingerprint = fingerprints.of_vocabulary(scheme.segmentation, tokens)
        self._joiner = Joiner(scheme, glue)

    def to_json(self) -> dict[str, Any]:
        return {
            "tokens": list(self.tokens),
            "scheme": asdict(self.scheme),
            "glue": self._joiner.glue,
            "knows_unk": self.knows_unk,
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Vocabulary":
        tokens = checked(saved["tokens"], list[Token])
        if tuple(tokens[: len(MARKERS)]) != MARKERS:
            raise ValueError("the tokens do not begin with the markers")
        scheme = checked(saved["scheme"], Scheme)
        glue = checked(saved["glue"], dict[str, str])
        return cls(tokens, scheme, glue, checked(saved["knows_unk"], bool))

    def restrict(self, ids: Ids, extra: Sequence[str]) -> Encoded:
        """Map to <unk> the ids beyond the vocabulary, which number the words of `extra`."""
        size = len(self.tokens)
        known = (ids < size) & ((ids != UNKNOWN) | self.knows_unk)
        unknown = np.flatnonzero(~known)
        spellings = {
            position: extra[token - size] if token >= size else MARKERS[UNKNOWN]
            for position, token in zip(unknown.tolist(), ids[unknown].tolist(), strict=True)
        }
        return Encoded(np.where(known, ids, UNKNOWN), known, spellings)

    def encode(self, texts: Sequence[str], progress: Progress = silent) -> Encoded:
        if not self.scheme.raw:
            texts = [gutenberg.cut(text)[0] for text in texts]
        respelled: list[tuple[str, str]] = []
        if self.scheme.tokens != "space":  # tokenised text is read exactly, as other tools read it
            adapted = [quotes.adapt(text, self._quotes, self._joiner.glue) for text in texts]
            texts = [text for text, _ in adapted]
            respelled = [change for _, changes in adapted for change in changes]
        ids, types = number_tokens(texts, self.scheme, self.tokens, progress)
        return replace(self.restrict(ids, types[len(self.tokens) :]), respelled=tuple(respelled))

    def encode_prompt(self, text: str) -> Encoded:
        check_prompt(text)
        text = normalise(text.encode(errors="replace").decode())
        words = self._open_tokens(text.lower() if self.scheme.lowercase else text)
        return self._look_up(words, any_case=True)

    def banned_after(self, token: int) -> tuple[int, ...]:
        """Nor does a unit begin with white space, which could then be all that it holds."""
        banned = super().banned_after(token)
        if token == END and self.scheme.unit != "none":
            return *banned, *self._blanks
        return banned

    def write(self, join_state: Any, token: int, spelling: str | None = None) -> tuple[str, Any]:
        text = BREAK if token == END else spelling or self.tokens[token]
        return self._joiner.write(join_state or JoinState(), text)

    def characters(self, ids: Ids) -> int:
        if not self.lossless or self.scheme.unit == "sentence":
            return super().characters(ids)
        end_text, _ = self.write(None, END)
        ends = int(np.count_nonzero(ids == END))
        return len(ids) - ends + ends * len(end_text)

    def translate(self, words: Sequence[str]) -> Encoded:
        """Tokens that another vocabulary of the same scheme found, with </s> for the end token."""
        return self._look_up([BREAK if word == MARKERS[END] else word for word in words], any_case=False)

    def _look_up(self, words: Sequence[str], *, any_case: bool) -> Encoded:
        """Read an unknown word as a known one that differs in its quotes or, if allowed, its case."""
        ids = np.full(len(words), UNKNOWN, np.int32)
        known = np.ones(len(words), bool)
        spellings, respelled = {}, []
        quotes_open: set[str] = set()
        for position, word in enumerate(words):
            if word in ('"', "'"):
                quotes_open ^= {word}
            if word in self._index:
                ids[position] = self._index[word]
            elif variants := self._variants_of(word, any_case):
                ids[position] = self._fitting_variant(word, variants, opens=word in quotes_open)
                respelled.append((word, self.tokens[ids[position]]))
            else:
                spellings[position] = word
                known[position] = False
        return Encoded(ids, known, spellings, tuple(respelled))

    def _fitting_variant(self, word: str, variants: list[int], *, opens: bool) -> int:
        """The commonest. But curly quotes come in pairs, so for a straight one, the half that is due."""
        if word in ('"', "'"):
            due = "“‘«„" if opens else "”’»"
            for variant in variants:
                if self.tokens[variant] in due:
                    return variant
        return variants[0]

    def _variants_of(self, word: str, any_case: bool) -> list[int]:
        variants = self._variants.get(quotes.fold(word), [])
        if any_case:
            return variants
        if self.scheme.tokens == "space":
            return []
        straight = quotes.straighten(word)
        return [variant for variant in variants if quotes.straighten(self.tokens[variant]) == straight]

    def _open_tokens(self, text: str) -> list[str]:
        """Tokenise as the corpus was, but keep the white space at the ends of the text."""
        tokenise, unit = TOKENISERS[self.scheme.tokens], self.scheme.unit
        body = text.strip()
        head = text[: len(text) - len(text.lstrip())]
        tail = text[len(head) + len(body) :]
        words = [word for piece in marked(body, self.scheme) for word in tokenise(piece)]
        if words[-1:] in ([BREAK], ["\n"]):
            words.pop()

        def edge(space: str) -> list[str]:
            breaks_needed = 2 if unit == "paragraph" else 1
            closes = unit != "none" and space.count("\n") >= breaks_needed
            return [BREAK] if closes else tokenise(space)

        return edge(head) + words + edge(tail)

    @cached_property
    def _index(self) -> dict[str, int]:
        index = {token: number for number, token in enumerate(self.tokens)} | {BREAK: END}
        if not self.knows_unk:
            del index[MARKERS[UNKNOWN]]
        return index

    @cached_property
    def _blanks(self) -> list[int]:
        return [number for number, token in enumerate(self.tokens) if token.isspace()]

    @cached_property
    def _quotes(self) -> dict[str, float]:
        return quotes.frequencies(self.tokens)

    @cached_property
    def _variants(self) -> dict[str, list[int]]:
        """The ids of the tokens that differ only in letter case and quotes, commonest first."""
        variants = defaultdict(list)
        for number, token in enumerate(self.tokens[len(MARKERS) :], len(MARKERS)):
            variants[quotes.fold(token)].append(number)
        return variants
