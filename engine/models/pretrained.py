"""A pretrained causal Transformer, run through the optional `transformers` package."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch

from engine.arrays import Floats, Ids, Tensors
from engine.corpus import fingerprints, gutenberg
from engine.corpus.codec import Codec, Encoded
from engine.corpus.decode import clean
from engine.corpus.reading import EDITION, FIRST_EDITION, Segmentation, Selection
from engine.corpus.split import unit_starts
from engine.corpus.tokenisers.base import BREAK
from engine.errors import UserError
from engine.limits import check_prompt
from engine.models.protocol import LanguageModel
from engine.progress import Progress, silent

#: The tokens in view, after the start token. The weights are all the memory a Transformer has.
Context = tuple[int, ...]

_LONGEST_WINDOW = 1024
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
        self.selection = Selection(plain=edition == FIRST_EDITION, insists=False)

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
        tokens[self.end] = "</s>"
        return tokens

    def encode(self, texts: Sequence[str], progress: Progress = silent) -> Encoded:
        whole = "\n\n".join(gutenberg.cut(text)[0] for text in texts)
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
                f"This model cannot read {self._decode(beyond[:1])}.", "Take that out of the text."
            )
        return Encoded(np.array(ids, np.int32), np.ones(len(ids), bool))

    def _decode(self, ids: Sequence[int]) -> str:
        return str(self._tokenizer.backend_tokenizer.decode(list(ids), skip_special_tokens=False))


class _LastBatch(NamedTuple):
    """With its attention keys and values, so that the next step reads only one token."""

    contexts: list[Context]
    cache: Any
    log_probs: Floats


class Pretrained(LanguageModel):
    """When the window is full, its older half is dropped, in scoring as in generation."""

    rereads_context = True

    def __init__(
        self, network: Any, tokenizer: Any, checksums: dict[str, str], edition: int = EDITION
    ) -> None:
        self._network, self._checksums = network.eval(), checksums
        self._edition = edition
        config = network.config.get_text_config()
        #: How many logits the network gives: often a few more or fewer than there are tokens.
        self.outputs: int = config.vocab_size
        self._size = min(len(tokenizer), self.outputs)
        self.codec = Subwords(tokenizer, self._size, edition)
        self._first = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        stated = [getattr(config, name, None) or 0 for name in ("max_position_embeddings", "max_seq_len")]
        self.window = min([_LONGEST_WINDOW, *(window for window in stated if window >= 2)])
        self._last: _LastBatch | None = None

    @property
    def parameters(self) -> int:
        return int(self._network.num_parameters())

    def start(self) -> Context:
        return (self._first,)

    def blank(self) -> Context:
        return ()

    def read(self, ids: Sequence[int]) -> Context:
        whole = (self._first, *map(int, ids))
        return whole[self._dropped(len(whole)) :]

    def advance(self, states: Sequence[Context], tokens: Sequence[int]) -> list[Context]:
        return [
            (*state, int(token))[self._dropped(len(state) + 1) :]
            for state, token in zip(states, tokens, strict=True)
        ]

    @torch.no_grad()
    def log_probs(self, states: Sequence[Context]) -> Floats:
        if len({len(state) for state in states}) > 1:
            return np.concatenate([self.log_probs([state]) for state in states])
        if self._last and self._last.contexts == list(states):
            return self._last.log_probs.copy()
        cache, covered = self._reusable_cache(states)
        inputs = torch.tensor([state[covered:] for state in states])
        reused = {} if cache is None else {"cache": cache}
        output = self._network(inputs, **reused, use_cache=True, logits_to_keep=1)
        logits = output.logits[:, -1, : self._size]
        log_probs: Floats = logits.double().log_softmax(dim=1).numpy()
        self._last = _LastBatch(list(states), getattr(output, "cache", None), log_probs)
        return log_probs.copy()

    @torch.no_grad()
    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        streams = np.split(ids, unit_starts(ids, self.codec.end)[1:]) if reset else [ids]
        scores = np.empty(len(ids))
        done = 0
        for stream in streams:
            text = torch.tensor([self._first, *stream.tolist()])
            start = 1  # the first token to be scored in this window
            while start < len(text):
                progress(done / len(ids), "scoring")
                oldest = self._dropped(start)
                stop = min(oldest + self.window + 1, len(text))
                inputs, targets = text[oldest : stop - 1], text[start:stop]
                output = self._network(inputs[None], logits_to_keep=len(targets))
                logits = output.logits[0, -len(targets) :, : self._size]
                losses = torch.nn.functional.cross_entropy(logits, targets, reduction="none")
                scores[done : done + len(targets)] = -losses.numpy()
                done += len(targets)
                start = stop
        return scores

    def save(self) -> tuple[dict[str, Any], Tensors]:
        return {"type": "pretrained", "checksums": self._checksums, "edition": self._edition}, {}

    def _dropped(self, length: int) -> int:
        """How many of a context's first tokens are out of view: a whole number of half windows."""
        half = self.window // 2
        excess = max(length - self.window, 0)
        return math.ceil(excess / half) * half

    def _reusable_cache(self, states: Sequence[Context]) -> tuple[Any, int]:
        """The last batch's keys and values, fitted to these states, and how many tokens they cover."""
        last, self._last = self._last, None
        if last is None or last.cache is None:
            return None, 0
        cached_length = len(last.contexts[0])
        covered = min(len(states[0]) - 1, cached_length)
        row_of = {context[:covered]: row for row, context in enumerate(last.contexts)}
        if covered == 0 or any(state[:covered] not in row_of for state in states):
            return None, 0
        if covered < cached_length:
            # A sliding or a recurrent layer has thrown away what going back would need.
            if any(type(layer).__name__ != "DynamicLayer" for layer in last.cache.layers):
                return None, 0
            last.cache.crop(covered - cached_length)
        rows = [row_of[state[:covered]] for state in states]
        if rows != list(range(len(last.contexts))):
            last.cache.reorder_cache(torch.tensor(rows))
        return last.cache, covered
