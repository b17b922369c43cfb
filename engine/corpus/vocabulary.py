"""The codec of a model trained here: a list of tokens, and the scheme that finds them in text."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from engine.base.arrays import Ids
from engine.base.limits import check_prompt
from engine.base.progress import Progress, silent
from engine.base.records import Token, checked
from engine.book.tokens import MARKERS
from engine.corpus import fingerprints
from engine.corpus.codec import Codec, Encoded, EncodedTexts, PartialWord
from engine.corpus.languages import is_ideograph
from engine.corpus.layout import trimming
from engine.corpus.layout.sequences import slices, with_breaks
from engine.corpus.plain_text import BREAK, between_tokens, clean
from engine.corpus.reading import FIRST_EDITION, Scheme
from engine.corpus.tally import Tally, added_up
from engine.corpus.tokenisers import quotes, spacing
from engine.corpus.tokenisers.base import END, UNKNOWN, Characters, Tokeniser
from engine.corpus.tokenisers.chinese import Jieba, KnownWords, is_unsegmented
from engine.corpus.tokenisers.edition1 import Edition1Words
from engine.corpus.tokenisers.spaced import Spaced
from engine.corpus.tokenisers.subword import Merge, Subwords
from engine.corpus.tokenisers.variants import Differs, Lookalikes, Script, Widths
from engine.corpus.tokenisers.word import Words

_BLANK_LINE = re.compile(r"\n\s*\n")
_NOT_BLANK = re.compile(r"\s*\S")
_SPACE_AFTER_WIDE = re.compile("(?<=[，。？！：；）]) ")
_BLANKS = re.compile(r"\s*")


@dataclass(frozen=True)
class Learned:
    """What a vocabulary keeps of its corpus, beside the tokens."""

    #: Whether the training text had a literal <unk>.
    knows_unk: bool = False
    #: Whether it quotes »so«, as German does, and not «so».
    guillemets_inwards: bool = False
    #: For `subword` tokens.
    merges: list[Merge] = field(default_factory=list)
    #: In the first edition, the sides on which each punctuation mark has no space.
    glue: dict[str, str] = field(default_factory=dict)

    @property
    def quotes_inwards(self) -> bool:
        return self.guillemets_inwards or self.glue.get("»") == "r"


class _Prepared(NamedTuple):
    text: str
    respelled: list[tuple[str, str]]
    cuts: list[Tally]


def tokeniser_for(scheme: Scheme, learned: Learned) -> Tokeniser:
    """The tokeniser that a scheme calls for, with what was learned from the corpus."""
    if scheme.tokens == "char":
        return Characters()
    if scheme.tokens == "space":
        return Spaced()
    if scheme.tokens == "subword":
        return Subwords(learned.merges)
    if scheme.tokens == "jieba":
        return Jieba()
    if scheme.edition == FIRST_EDITION:
        return Edition1Words(learned.glue, in_sentences=scheme.unit == "sentence")
    return Words()


class Vocabulary(Codec):
    """Ids 0 and 1 are </s> and <unk>; the rest follow from the commonest down."""

    end = END

    def __init__(self, tokens: Sequence[str], scheme: Scheme, learned: Learned | None = None) -> None:
        self.tokens, self.scheme = tokens, scheme
        self.learned = learned or Learned()
        self._tokeniser = tokeniser_for(scheme, self.learned)
        self.holds_spacing = isinstance(self._tokeniser, Words)
        self.banned = (END, UNKNOWN) if scheme.unit == "none" else (UNKNOWN,)
        self.banned += tuple(self._index[token] for token in self._tokeniser.banned)
        self.segmentation = scheme.segmentation
        self.selection = scheme.selection
        self.lossless = scheme.tokens in ("char", "subword")
        self.tokens_per_word = scheme.tokens_per_word
        self._written: defaultdict[Any, dict[int, tuple[str, Any]]] = defaultdict(dict)
        self.fingerprint = fingerprints.of_vocabulary(scheme.segmentation, tokens)

    def to_json(self) -> dict[str, Any]:
        return {"tokens": list(self.tokens), "scheme": asdict(self.scheme), **asdict(self.learned)}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Vocabulary":
        tokens = checked(saved["tokens"], list[Token])
        if tuple(tokens[: len(MARKERS)]) != MARKERS:
            raise ValueError("the tokens do not begin with the markers")
        return cls(tokens, checked(saved["scheme"], Scheme), checked(saved, Learned))

    def restrict(self, ids: Ids, extra: Sequence[str]) -> Encoded:
        """Map to <unk> the ids beyond the vocabulary, which number the words of `extra`."""
        size = len(self.tokens)
        if self.holds_spacing:
            ids = self._in_known_spacing(ids, extra)
        known = (ids < size) & ((ids != UNKNOWN) | self.learned.knows_unk)
        unknown = np.flatnonzero(~known)
        spellings = {
            position: extra[token - size] if token >= size else MARKERS[UNKNOWN]
            for position, token in zip(unknown.tolist(), ids[unknown].tolist(), strict=True)
        }
        return Encoded(np.where(known, ids, UNKNOWN), known, spellings)

    def encode(self, texts: Sequence[str], progress: Progress = silent) -> Encoded:
        prepared = [self._prepared(text) for text in texts]
        encoded = self._tokenised(slices([each.text for each in prepared], self.scheme, progress))
        respelled = tuple(change for each in prepared for change in each.respelled)
        cuts = added_up(cut for each in prepared for cut in each.cuts)
        return replace(encoded, respelled=respelled, cuts=cuts)

    def encode_each(self, texts: Sequence[str]) -> EncodedTexts:
        """The fast twin of `encode` on each text: they are tokenised as one, and parted at end tokens."""
        if self.scheme.unit == "none":
            return super().encode_each(texts)
        needs_preparing, is_by_line = self._needs_preparing.search, self.scheme.unit == "line"
        closed = []  # each text, with `BREAK` after each of its sequences
        for text in texts:
            if needs_preparing(text):
                closed.append("".join(with_breaks(self._prepared(text).text, self.scheme)))
            elif is_by_line:
                line = text.strip()
                closed.append(line + BREAK if line else "")
            else:
                closed.append("".join(with_breaks(text, self.scheme)))
        encoded = self._tokenised(between_tokens(self.scheme.in_case("".join(closed))))
        sequence_edges = np.append(0, np.flatnonzero(encoded.ids == END) + 1)
        sequences_before = np.cumsum([0, *(text.count(BREAK) for text in closed)])
        return EncodedTexts(encoded, sequence_edges[sequences_before])

    def encode_sequences(self, sequences: Sequence[str]) -> Encoded:
        """A text that is in sequences already, as another vocabulary with the same kind wrote them."""
        text, respelled = self._in_known_quotes(BREAK.join(sequences))
        parts = between_tokens(self._segmented(self.scheme.in_case(text)))
        return replace(self._tokenised(parts), respelled=tuple(respelled))

    def encode_prompt(self, text: str) -> Encoded:
        check_prompt(text)
        typed = clean(text)
        text, respelled = self._in_known_script(self._in_known_widths(self.scheme.in_case(typed)))
        if self.scheme.tokens == "subword":  # it lacks no token, so no lookalike would be looked for
            text, changes = self._in_known_quotes(text)
            respelled += changes
            text = text.rstrip(" ")  # the next subword token brings its own space
        words = _prompt_tokens(text, self.scheme, self._tokeniser)
        if self.scheme.tokens in ("space", "jieba"):
            words = [each for word in words for each in self._as_known_words(word)]
        if self.holds_spacing:
            words = [word for word in words if word in self._index or not spacing.is_gap(word)]
        encoded = self._look_up(words, Differs.IN_CASE, open_ended=not text[-1:].isspace())
        pieces = self.pieces(encoded.ids.tolist(), encoded.spellings)
        return replace(encoded, respelled=(*respelled, *encoded.respelled), as_typed=_as_typed(typed, pieces))

    def encode_for_generation(self, text: str) -> Encoded:
        whole = self.encode_prompt(text)
        if self.lossless or clean(text)[-1:].isspace():
            return whole
        # The word is the last token, or the one before an apostrophe or a hyphen, as in "couldn'".
        for start in range(len(whole.ids))[-2:]:
            if start in whole.spellings and (partial := self.partial_word("".join(whole.as_typed[start:]))):
                spellings = {position: word for position, word in whole.spellings.items() if position < start}
                ids, known, as_typed = whole.ids[:start], whole.known[:start], whole.as_typed[:start]
                return Encoded(ids, known, spellings, whole.respelled, as_typed, partial)
        return whole

    def partial_word(self, typed: str) -> PartialWord | None:
        """As for a whole word, another letter case will do only if no token has the one that was typed."""
        letters, _ = self._in_known_script(self.scheme.in_case(typed.lstrip()))
        if len(letters.split()) != 1:
            return None
        length = len(letters)
        longer = {
            token: word
            for token, word in enumerate(self.tokens)
            if len(word) > length and word not in MARKERS
        }
        for read in (quotes.straighten, quotes.fold):
            wanted = read(letters)
            endings = {
                token: word[length:] for token, word in longer.items() if read(word[:length]) == wanted
            }
            if endings:
                return PartialWord(typed, endings)
        return None

    def translate(self, words: Sequence[str]) -> Encoded:
        """Tokens that another vocabulary of the same scheme found, with </s> for the end token."""
        differs = Differs.IN_SPACING if self.scheme.tokens == "space" else Differs.IN_QUOTES
        return self._look_up([BREAK if word == MARKERS[END] else word for word in words], differs)

    def ids_of(self, tokens: Sequence[str]) -> Ids:
        """For another vocabulary's tokens: our id for each, or that of <unk>."""
        return np.array([END, *(self._index.get(token, UNKNOWN) for token in tokens[1:])], np.int32)

    def nearest_ids(self, tokens: Sequence[str]) -> Ids:
        """Like `ids_of`, but a token that we have only in other quotes, spacing or case is that one."""
        ids = self.ids_of(tokens)
        for position in np.flatnonzero(ids == UNKNOWN).tolist():
            ids[position] = self._lookalikes.find(tokens[position], Differs.IN_CASE) or UNKNOWN
        return ids

    def banned_after(self, token: int) -> tuple[int, ...]:
        """Nor does a sequence begin with white space, which could then be all that it holds."""
        banned = super().banned_after(token)
        if token == END and self.scheme.unit != "none":
            return *banned, *self._blanks
        return banned

    def write(self, join_state: Any, token: int, spelling: str | None = None) -> tuple[str, Any]:
        """The state holds the sequence's last character so far, and the tokeniser's own state."""
        last_character, inner = join_state or ("", None)
        if token == END:
            return self.scheme.end_token_text(last_character), None
        piece, inner = self._tokeniser.write(inner, spelling or self.tokens[token])
        return piece, (piece[-1:] or last_character, inner)

    def pieces(self, ids: Iterable[int], spellings: Mapping[int, str] | None = None) -> list[str]:
        """The fast twin of one `write` after another. It remembers what a token wrote after each state."""
        if spellings:
            return super().pieces(ids, spellings)
        pieces: list[str] = []
        written, inner, start = self._written, None, 0
        for token in ids:
            if token == END:
                last_character = "".join(pieces[start:])[-1:]
                piece, inner = self.write((last_character, inner), END)
                start = len(pieces) + 1
            elif found := written[inner].get(token):
                piece, inner = found
            else:
                written[inner][token] = found = self._tokeniser.write(inner, self.tokens[token])
                piece, inner = found
            pieces.append(piece)
        return pieces

    def characters(self, ids: Ids) -> int:
        if self.scheme.tokens != "char" or self.scheme.unit == "sentence":
            return super().characters(ids)
        end_text, _ = self.write(None, END)
        ends = int(np.count_nonzero(ids == END))
        return len(ids) - ends + ends * len(end_text)

    def _prepared(self, text: str) -> _Prepared:
        """Trimmed as the corpus was, and in its style of quotes."""
        trimmed = trimming.trim(text, self.scheme)
        cuts = [cut for cut in trimmed.cuts if isinstance(cut, Tally)]
        if self.scheme.tokens == "space":  # tokenised text is read exactly, as other tools read it
            return _Prepared(self._segmented(trimmed.text), [], cuts)
        return _Prepared(*self._in_known_quotes(trimmed.text), cuts)

    def _tokenised(self, parts: Iterable[str]) -> Encoded:
        """The text numbers its own types first, so that a short one takes no time for a large vocabulary."""
        ids, types = self._tokeniser.split(parts)
        our_ids = np.array([END, *map(self._numbers.get, types[1:], itertools.repeat(-1))], np.int32)
        new = np.flatnonzero(our_ids < 0)
        our_ids[new] = len(self.tokens) + np.arange(len(new))
        return self.restrict(our_ids[ids], [types[index] for index in new.tolist()])

    def _look_up(self, words: Sequence[str], differs: Differs, *, open_ended: bool = False) -> Encoded:
        """Read an unknown word as a known lookalike, if there is one."""
        ids = np.full(len(words), UNKNOWN, np.int32)
        known = np.ones(len(words), bool)
        spellings, respelled = {}, []
        quotes_open: set[str] = set()
        for position, word in enumerate(words):
            bare = spacing.without_gaps(word)
            if bare in ('"', "'"):
                quotes_open ^= {bare}
            # The gap after a prompt's last punctuation is not typed yet, so the commonest is taken.
            is_open = (
                open_ended
                and self.holds_spacing
                and position == len(words) - 1
                and spacing.is_punctuation(bare)
            )
            found = None if is_open else self._index.get(word)
            if found is None:
                found = self._lookalikes.find(word, differs, opens=bare in quotes_open, open_ended=is_open)
                if found is not None and (read := spacing.without_gaps(self.tokens[found])) != bare:
                    respelled.append((bare, read))
            if found is None:
                spellings[position] = word
                known[position] = False
            else:
                ids[position] = found
        return Encoded(ids, known, spellings, tuple(respelled))

    def _in_known_spacing(self, ids: Ids, extra: Sequence[str]) -> Ids:
        """Spacing that training never saw makes no unknown word: it is read as the nearest that it saw."""
        size, left_out = len(self.tokens), -1
        new = np.flatnonzero(ids >= size)
        if not len(new):
            return ids
        read_as = np.arange(size, size + len(extra), dtype=np.int32)
        for index in set((ids[new] - size).tolist()):
            if spacing.is_gap(extra[index]):
                read_as[index] = left_out
            elif spacing.is_punctuation(extra[index]):
                read_as[index] = self._lookalikes.find(extra[index], Differs.IN_SPACING) or size + index
        read = ids.astype(np.int32)
        read[new] = read_as[ids[new] - size]
        return np.compress(read != left_out, read)

    def _in_known_quotes(self, text: str) -> tuple[str, list[tuple[str, str]]]:
        return quotes.adapt(text, self._quotes, self.learned.quotes_inwards)

    def _segmented(self, text: str) -> str:
        """A model of segmented Chinese reads a text that has no spaces as if it had them."""
        is_needed = self.scheme.tokens == "space" and not text.isascii() and self._known_words.has_chinese
        return self._known_words.spaced(text) if is_needed and is_unsegmented(text) else text

    def _as_known_words(self, word: str) -> list[str]:
        return [word] if word.isascii() or not self._known_words.has_chinese else self._known_words.cut(word)

    def _in_known_widths(self, text: str) -> str:
        """Full-width punctuation has its own room, so a space that was typed after it is dropped."""
        adapted = self._widths.adapt(text)
        if adapted == text or self.scheme.tokens == "space":  # where spaces part the tokens
            return adapted
        return _SPACE_AFTER_WIDE.sub("", adapted)

    def _in_known_script(self, text: str) -> tuple[str, list[tuple[str, str]]]:
        """A Chinese text as the corpus writes it, and the characters that changed, as (typed, read)."""
        if not any(map(is_ideograph, text)):
            return text, []
        adapted = self._script.adapt(text)
        changes = {typed: read for typed, read in zip(text, adapted, strict=True) if typed != read}
        return adapted, [("".join(changes), "".join(changes.values()))] if changes else []

    @cached_property
    def _needs_preparing(self) -> re.Pattern[str]:
        """It matches in any text that `_prepared` might change, or that has several lines."""
        signs = ["\n", trimming.sign_in_a_line(self.scheme)]
        if self.scheme.tokens != "space":
            signs += quotes.rare_signs(self._quotes)
        elif self._known_words.has_chinese:
            signs.append(r"[^\x00-\x7f]")
        return re.compile("|".join(signs))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        """No text can spell the end token."""
        return dict(zip([BREAK, *self.tokens[1:]], itertools.count()))

    @cached_property
    def _index(self) -> dict[str, int]:
        index = {MARKERS[END]: END} | self._numbers
        if not self.learned.knows_unk:
            del index[MARKERS[UNKNOWN]]
        return index

    @cached_property
    def _blanks(self) -> list[int]:
        return [
            number for number, token in enumerate(self.tokens) if token.isspace() or spacing.is_gap(token)
        ]

    @cached_property
    def _quotes(self) -> dict[str, float]:
        return quotes.frequencies(self.tokens)

    @cached_property
    def _known_words(self) -> KnownWords:
        return KnownWords(self.tokens)

    @cached_property
    def _widths(self) -> Widths:
        return Widths(self.tokens)

    @cached_property
    def _script(self) -> Script:
        return Script(self.tokens)

    @cached_property
    def _lookalikes(self) -> Lookalikes:
        return Lookalikes(self.tokens, self.holds_spacing)


def _prompt_tokens(text: str, scheme: Scheme, tokeniser: Tokeniser) -> list[str]:
    """A prompt is read as its corpus was, but its last sequence is left open.

    The white space at either end is kept, and closes a sequence if it would in a file.
    """
    body = text.strip()
    head = text[: len(text) - len(text.lstrip())]
    tail = text[len(head) + len(body) :]
    if scheme.unit == "record":  # a record may have several lines, so a blank one parts two
        body = _BLANK_LINE.sub(BREAK, body) + BREAK
    closed = "".join(with_breaks(body, scheme))
    left_open = closed[:-1] if closed.endswith((BREAK, "\n")) else closed

    def edge(space: str) -> str:
        breaks_needed = 2 if scheme.unit in ("paragraph", "record") else 1
        closes = scheme.unit != "none" and space.count("\n") >= breaks_needed
        return BREAK if closes else space

    return tokeniser.split([edge(head) + left_open + edge(tail)]).tokens()


def _as_typed(text: str, pieces: Sequence[str]) -> tuple[str, ...]:
    """Shares a text out among its tokens. `pieces` is what they write, which may differ in all but length.

    Each token takes as many characters as it writes, not counting white space, which goes to the token after
    it unless it is a token itself.
    """
    shares = []
    position = 0
    for index, piece in enumerate(pieces):
        start = position
        for _ in range(len("".join(piece.split()))):
            if found := _NOT_BLANK.match(text, position):
                position = found.end()
        if piece[-1:].isspace() and (blanks := _BLANKS.match(text, position)):
            next_has_its_own = index + 1 < len(pieces) and pieces[index + 1][:1].isspace()
            its_own = len(piece) - len(piece.rstrip())
            position = min(position + its_own, blanks.end()) if next_has_its_own else blanks.end()
        shares.append(text[start:position])
    if shares:
        shares[-1] += text[position:].rstrip()
    return tuple(shares)
