"""`subword` tokens, made by byte-pair encoding (Sennrich, Haddow and Birch, 2016).

It starts from the 256 bytes, so it can spell any text. Then, again and again, the commonest pair of
neighbouring tokens in the training set is merged into a new token. The `tokenizers` library does that.
"""

import codecs
import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from engine.base.formatting import clamp
from engine.base.limits import MAX_SUBWORDS
from engine.book.tokens import MARKERS
from engine.corpus.plain_text import BREAK
from engine.corpus.tokenisers.base import Tokeniser

if TYPE_CHECKING:
    from tokenizers import Tokenizer

Merge = tuple[str, str]

# No token reaches beyond one of these: a word with the space before it, a number, punctuation, white space.
_STRETCH = r" ?[\p{L}\p{M}]{1,64}| ?\p{N}{1,64}| ?[^\s\p{L}\p{M}\p{N}\x00]{1,64}|\s{1,64}(?!\S)|[\s\x00]"
_BYTES_PER_TOKEN = 100
_FEW_TOKENS, _MANY_TOKENS = 500, 8000
_TOKENS_PER_CHARACTER = 2  # to put together a character of several bytes


def _byte_letters() -> list[str]:
    """The library writes each byte as a printable letter: itself, or else the next from U+0100 on."""
    printable = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
    spare = iter(range(0x100, 0x200))
    return [chr(byte if byte in printable else next(spare)) for byte in range(256)]


_LETTERS = _byte_letters()
_BYTE_OF = {letter: byte for byte, letter in enumerate(_LETTERS)}


def usual_size(text: str) -> int:
    """The vocabulary size that suits this text."""
    for_words = clamp(len(text.encode()) // _BYTES_PER_TOKEN, _FEW_TOKENS, _MANY_TOKENS)
    wide_characters = sum(not character.isascii() for character in set(text))
    for_characters = _FEW_TOKENS + _TOKENS_PER_CHARACTER * wide_characters
    return min(max(for_words, for_characters), MAX_SUBWORDS)


class Subwords(Tokeniser):
    r"""A token is named by its text, with any byte that is only part of a character as in \xe6."""

    #: Smoothing gives every byte some probability, and these would act on a terminal.
    banned = tuple(chr(byte) for byte in [*range(1, 0x20), 0x7F] if chr(byte) not in "\t\n")

    def __init__(self, merges: Sequence[Merge]) -> None:
        self.merges = list(merges)
        self._in_letters = list(dict.fromkeys([*_LETTERS, *(first + second for first, second in merges)]))
        if not {token for merge in merges for token in merge} <= set(self._in_letters):
            raise ValueError("a merge is of a token that there is not")
        tokens = [bytes(_BYTE_OF[letter] for letter in token) for token in self._in_letters]
        self._names = [token.decode(errors="backslashreplace") for token in tokens]
        self._bytes = dict(zip(self._names, tokens, strict=True))

    @classmethod
    def fit(cls, slices: Iterable[str], size: int) -> "Subwords":
        """The merges that give a vocabulary of this size, or fewer if no more pairs occur twice."""
        from tokenizers import models, trainers

        tokenizer = _around(models.BPE())
        trainer = trainers.BpeTrainer(
            vocab_size=size - 1,  # the zero byte is the end token, and <unk> is added afterwards
            min_frequency=2,
            initial_alphabet=_LETTERS,
            show_progress=False,
        )
        tokenizer.train_from_iterator(slices, trainer)
        merges = json.loads(tokenizer.to_str())["model"]["merges"]
        return cls([(first, second) for first, second in merges])

    @property
    def types(self) -> list[str]:
        """The markers, the bytes, and the result of each merge."""
        return [*MARKERS, *(name for name in self._names if name != BREAK)]

    def find(self, text: str) -> list[str]:
        [encoding] = self._tokenizer.encode_batch_fast([text])
        return [self._names[token] for token in encoding.ids]

    def write(self, join_state: bytes | None, token: str) -> tuple[str, bytes]:
        """The state is a character's start, which waits for its rest. It is dropped if that never comes."""
        waiting = (join_state or b"") + self._bytes.get(token, b"")
        text, used = codecs.utf_8_decode(waiting, "ignore")
        return text, waiting[used:]

    @cached_property
    def _tokenizer(self) -> "Tokenizer":
        from tokenizers import models

        ids = {token: number for number, token in enumerate(self._in_letters)}
        return _around(models.BPE(ids, self.merges))


def _around(model: Any) -> "Tokenizer":
    from tokenizers import Regex, Tokenizer, pre_tokenizers

    tokenizer = Tokenizer(model)
    into_stretches = pre_tokenizers.Split(Regex(_STRETCH), "isolated")
    into_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([into_stretches, into_bytes])
    return tokenizer
