"""A pretrained causal Transformer, run through the optional `transformers` package."""

import hashlib
import json
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from engine.arrays import Floats, Ids, Tensors
from engine.corpus import gutenberg
from engine.corpus.codec import Codec, Encoded
from engine.corpus.decode import normalise
from engine.corpus.split import unit_starts
from engine.errors import UserError
from engine.limits import check_prompt
from engine.models.protocol import LanguageModel
from engine.progress import Progress, silent

#: The tokens in view, after the start token. The weights are all the memory a Transformer has.
Context = tuple[int, ...]

_LONGEST_WINDOW = 1024
_BROKEN = "\ufffd"  # what a tokenizer decodes part of a character to


class Subwords(Codec):
    lossless = True

    def __init__(self, tokenizer: Any, size: int) -> None:
        """The network predicts the first `size` tokens. A tokenizer may have more, as for pictures."""
        self._tokenizer, self._size, self.end = tokenizer, size, tokenizer.eos_token_id
        self.banned = tuple(sorted(t for t in set(tokenizer.all_special_ids) - {self.end} if t < size))
        spelled = json.dumps(sorted(tokenizer.get_vocab().items())).encode()
        self.fingerprint = hashlib.sha256(spelled).hexdigest()[:16]
        self.segmentation = "pieces of words"

    @cached_property
    def tokens(self) -> Sequence[str]:  # type: ignore[override]
        # SentencePiece drops the space from a text's first token, so each is decoded after another.
        pairs = [[self.end, token] for token in range(self._size)]
        lead = len(self._decode([self.end]))
        texts = self._tokenizer.backend_tokenizer.decode_batch(pairs, skip_special_tokens=False)
        texts = [text[lead:] for text in texts]
        texts[self.end] = "</s>"
        return [f"<part:{i}>" if _BROKEN in text or not text else text for i, text in enumerate(texts)]

    def encode(self, texts: Sequence[str], progress: Progress = silent) -> Encoded:
        return self._encode("\n\n".join(gutenberg.cut(text)[0] for text in texts))

    def encode_prompt(self, text: str) -> Encoded:
        check_prompt(text)
        return self._encode(normalise(text.encode(errors="replace").decode()))

    def write(self, pen: Any, token: int, spelling: str | None = None) -> tuple[str, Any]:
        """The pen holds the tokens last written, and those waiting for the rest of a character."""
        if token == self.end:
            return "\n\n", None
        written, waiting = pen or ((), ())
        waiting = (*waiting, token)
        text = self._decode(written + waiting)
        if text.endswith(_BROKEN) and len(waiting) < 16:
            return "", (written, waiting)
        return text[len(self._decode(written)) :], (waiting, ())

    def _encode(self, text: str) -> Encoded:
        ids = self._tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"]
        if beyond := [token for token in ids if token >= self._size]:
            raise UserError(
                f"This model cannot read {self._decode(beyond[:1])}.", "Take that out of the text."
            )
        return Encoded(np.array(ids, np.int32), np.ones(len(ids), bool))

    def _decode(self, ids: Sequence[int]) -> str:
        return str(self._tokenizer.backend_tokenizer.decode(list(ids), skip_special_tokens=False))


class Pretrained(LanguageModel):
    """When the window is full, its older half is dropped, in scoring as in generation."""

    def __init__(self, network: Any, tokenizer: Any, checksums: dict[str, str]) -> None:
        self._network, self._checksums = network.eval(), checksums
        config = network.config.get_text_config()
        #: How many logits the network gives: often a few more or fewer than there are tokens.
        self.outputs: int = config.vocab_size
        self._size = min(len(tokenizer), self.outputs)
        self.codec = Subwords(tokenizer, self._size)
        self._first = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        stated = [getattr(config, name, None) or 0 for name in ("max_position_embeddings", "max_seq_len")]
        self.window = min([_LONGEST_WINDOW, *(window for window in stated if window >= 2)])
        # The last batch and its attention keys and values, so that the next step reads one token.
        self._last: tuple[list[Context], Any, Floats] | None = None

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
        if self._last and self._last[0] == list(states):
            return self._last[2].copy()
        past, shared = self._reusable(states)
        inputs = torch.tensor([state[shared:] for state in states])
        reused = {} if past is None else {"cache": past}
        output = self._network(inputs, **reused, use_cache=True, logits_to_keep=1)
        log_probs: Floats = output.logits[:, -1, : self._size].double().log_softmax(dim=1).numpy()
        self._last = list(states), getattr(output, "cache", None), log_probs
        return log_probs.copy()

    @torch.no_grad()
    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        scores, done = np.empty(len(ids)), 0
        for unit in np.split(ids, unit_starts(ids, self.codec.end)[1:]) if reset else [ids]:
            text = torch.tensor([self._first, *unit.tolist()])
            start = 1
            while start < len(text):
                progress(done / len(ids), "scoring")
                oldest = self._dropped(start)
                stop = min(oldest + self.window + 1, len(text))
                output = self._network(text[None, oldest : stop - 1], logits_to_keep=stop - start)
                logits = output.logits[0, start - stop :, : self._size]
                losses = torch.nn.functional.cross_entropy(logits, text[start:stop], reduction="none")
                scores[done : done + len(losses)] = -losses.numpy()
                start, done = stop, done + len(losses)
        return scores

    def save(self) -> tuple[dict[str, Any], Tensors]:
        return {"type": "pretrained", "checksums": self._checksums}, {}

    def _dropped(self, length: int) -> int:
        """How many of a context's first tokens are out of view: a whole number of half windows."""
        half = self.window // 2
        excess = max(length - self.window, 0)
        return math.ceil(excess / half) * half

    def _reusable(self, states: Sequence[Context]) -> tuple[Any, int]:
        """The last batch's keys and values, fitted to these states, and how many tokens they cover."""
        last, self._last = self._last, None
        if last is None:
            return None, 0
        contexts, past, _ = last
        shared = min(len(states[0]) - 1, len(contexts[0]))
        rows = {context[:shared]: row for row, context in enumerate(contexts)}
        if past is None or not shared or any(state[:shared] not in rows for state in states):
            return None, 0
        if shared < len(contexts[0]):
            # A sliding or a recurrent layer has thrown away what going back would need.
            if any(type(layer).__name__ != "DynamicLayer" for layer in past.layers):
                return None, 0
            past.crop(shared - len(contexts[0]))
        if (order := [rows[state[:shared]] for state in states]) != list(range(len(contexts))):
            past.reorder_cache(torch.tensor(order))
        return past, shared
