"""The codec of a pretrained model: its own tokenizer."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from engine.base.errors import UserError
from engine.base.limits import check_prompt
from engine.base.messages import _
from engine.base.progress import Progress, silent
from engine.book.tokens import END
from engine.corpus import fingerprints
from engine.corpus.codec import Codec, Encoded
from engine.corpus.layout.trimming import Trimming
from engine.corpus.plain_text import BREAK, clean
from engine.corpus.reading import FIRST_EDITION, Segmentation, Selection

_MOST_WAITING = 16  # tokens; by then a character that is still broken will never be mended
_BROKEN = "\ufffd"  # what a tokenizer decodes part of a character to


class Subwords(Codec):
    lossless = True

    def __init__(self, tokenizer: Any, size: int, edition: int) -> None:
        """The network predicts the first `size` tokens. A tokenizer may have more, as for pictures."""
        self._tokenizer, self._size, self.end = tokenizer, size, tokenizer.eos_token_id
        special = set(tokenizer.all_special_ids) - {self.end}
        self.banned = tuple(sorted(token for token in special if token < size))
        self.fingerprint = fingerprints.of_pretrained_vocabulary(tokenizer.get_vocab())
        self.segmentation = Segmentation("pretrained", "none")
        self.selection = Selection(edition == FIRST_EDITION, insists=False, edition=edition)

    @cached_property
    def tokens(self) -> Sequence[str]:  # type: ignore[override]
        # SentencePiece drops the space from a text's first token, so each is decoded after another.
        pairs = [[self.end, token] for token in range(self._size)]
        decoded = self._tokenizer.backend_tokenizer.decode_batch(pairs, skip_special_tokens=False)
        end_length = len(self._decode([self.end]))
        tokens = []
        for token, pair in enumerate(decoded):
            text = pair[end_length:]
            is_whole = text and _BROKEN not in text
            tokens.append(text if is_whole else f"<part:{token}>")
        tokens[self.end] = END
        return tokens

    def encode(self, texts: Sequence[str], progress: Progress = silent) -> Encoded:
        known = () if self.selection.knows_annotation else None
        trimmed = [Trimming(text).cut(known=known) for text in texts]
        whole = "\n\n".join(each.text for each in trimmed)
        return self._encode(whole.replace(BREAK, "\n"))

    def encode_prompt(self, text: str) -> Encoded:
        check_prompt(text)
        return self._encode(clean(text))

    def write(self, join_state: Any, token: int, spelling: str | None = None) -> tuple[str, Any]:
        """The state holds the tokens last written, and those waiting for the rest of a character."""
        if token == self.end:
            return "\n\n", None
        written, waiting = join_state or ((), ())
        waiting = (*waiting, token)
        text = self._decode(written + waiting)
        if text.endswith(_BROKEN) and len(waiting) < _MOST_WAITING:
            return "", (written, waiting)
        piece = text[len(self._decode(written)) :]
        return piece.replace(_BROKEN, ""), (waiting, ())  # a part whose rest never came is dropped

    def _encode(self, text: str) -> Encoded:
        ids = self._tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"]
        if beyond := [token for token in ids if token >= self._size]:
            raise UserError(
                _("This model cannot read {token}.", token=self._decode(beyond[:1])),
                _("Take that out of the text."),
            )
        return Encoded(np.array(ids, np.int32), np.ones(len(ids), bool))

    def _decode(self, ids: Sequence[int]) -> str:
        return str(self._tokenizer.backend_tokenizer.decode(list(ids), skip_special_tokens=False))
