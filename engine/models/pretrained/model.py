"""A pretrained causal Transformer, run through the optional `transformers` package."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from engine.base.arrays import Floats, Ids, Tensors
from engine.base.messages import _
from engine.base.progress import Progress, silent
from engine.corpus.reading import EDITION
from engine.corpus.split.spans import sequence_starts
from engine.models.explanation import Account
from engine.models.inside import Attending, Attention, explain_attention
from engine.models.pretrained.tokens import Subwords

#: The tokens in view, after the start token. The weights are all the memory a Transformer has.
Context = tuple[int, ...]

_LONGEST_CONTEXT = 1024
_BATCH_TOKENS = 512  # of short texts that are scored together; each token has V logits


class _LastBatch(NamedTuple):
    """With its attention keys and values, so that the next step reads only one token."""

    contexts: list[Context]
    cache: Any
    log_probs: Floats


class Pretrained(Attending):
    """When the context is full, its older half is dropped, in scoring as in generation."""

    rereads_context = True

    def __init__(
        self, network: Any, tokenizer: Any, checksums: dict[str, str], edition: int = EDITION
    ) -> None:
        self.network, self._checksums = network.eval(), checksums
        self._edition = edition
        config = network.config.get_text_config()
        #: How many logits the network gives: often a few more or fewer than there are tokens.
        self.outputs: int = config.vocab_size
        self._size = min(len(tokenizer), self.outputs)
        self.codec = Subwords(tokenizer, self._size, edition)
        self._start_token = (
            tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        )
        stated = [getattr(config, name, None) or 0 for name in ("max_position_embeddings", "max_seq_len")]
        #: The context length.
        self.window = min([_LONGEST_CONTEXT, *(length for length in stated if length >= 2)])
        self._last: _LastBatch | None = None

    @property
    def parameters(self) -> int:
        return int(self.network.num_parameters())

    @property
    def embedding(self) -> Floats:
        vectors: Floats = self.network.get_input_embeddings().weight.detach().numpy()
        return vectors[: self._size]

    def start(self) -> Context:
        return (self._start_token,)

    def blank(self) -> Context:
        return ()

    def read(self, ids: Sequence[int]) -> Context:
        whole = (self._start_token, *map(int, ids))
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
        _, log_probs = self._run(states, *self._reusable_cache(states))
        return log_probs

    @torch.no_grad()
    def attention(self, state: Context) -> Attention:
        output, log_probs = self._run_with_attention(state, state, output_hidden_states=True)

        # The first of the hidden states is the embedding, and the last has been through the norm already.
        predictions = np.concatenate([self._logit_lens(output.hidden_states[1:-1]), log_probs])
        by_layer = [weights for weights in getattr(output, "attentions", None) or () if weights is not None]
        has_heads = all(weights.dim() == 4 for weights in by_layer)  # RWKV's "attentions" are no weights
        if len(by_layer) != len(predictions) or not has_heads:  # some layers or all are recurrent
            return Attention(None, predictions)
        return Attention(_last_rows(by_layer, len(state)), predictions)

    @torch.no_grad()
    def attention_along(self, states: Sequence[Context]) -> list[Floats]:
        """One pass serves each run of states in which the context only grows."""
        rows = []
        for _offset, numbered in groupby(enumerate(states), lambda pair: len(pair[1]) - pair[0]):
            run = [state for _number, state in numbered]
            output, _log_probs = self._run_with_attention(run[0], run[-1])
            for state in run:
                later = len(run[-1]) - len(state)
                so_far = [A[..., : A.shape[2] - later, : A.shape[3] - later] for A in output.attentions]
                rows.append(_last_rows(so_far, len(state)))
        return rows

    def explain(self, context: Sequence[int], token: int) -> Sequence[Account]:
        """Leaving each token out, as for our own networks, would take a minute."""
        return explain_attention(self, context, token)

    @torch.no_grad()
    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        streams = np.split(ids, sequence_starts(ids, self.codec.end)[1:]) if reset else [ids]
        scores = np.empty(len(ids))
        done = 0
        for stream in streams:
            text = torch.tensor([self._start_token, *stream.tolist()])
            start = 1  # the first token to be scored in this pass
            while start < len(text):
                progress(done / len(ids), _("scoring"))
                oldest = self._dropped(start)
                stop = min(oldest + self.window + 1, len(text))
                inputs, targets = text[oldest : stop - 1], text[start:stop]
                output = self.network(inputs[None], logits_to_keep=len(targets))
                logits = output.logits[0, -len(targets) :, : self._size]
                losses = functional.cross_entropy(logits, targets, reduction="none")
                scores[done : done + len(targets)] = -losses.numpy()
                done += len(targets)
                start = stop
        return scores

    def score_apart(self, ids: Ids, starts: Ids) -> Floats:
        """Texts of one length are read as a batch, since a pass reads every weight however short its text."""
        scores = np.empty(len(ids))
        lengths = np.diff(starts, append=len(ids))
        for length in np.unique(lengths).tolist():
            places = starts[lengths == length, None] + np.arange(length)  # (texts, length)
            if length <= min(self.window, _BATCH_TOKENS):
                at_once = _BATCH_TOKENS // length
                for batch in np.split(places, range(at_once, len(places), at_once)):
                    scores[batch] = self._score_batch(torch.tensor(ids[batch], dtype=torch.long))
            else:
                scores[places] = [self.score(text) for text in ids[places]]
        return scores

    @torch.no_grad()
    def _score_batch(self, targets: Tensor) -> Floats:
        """Each row is a whole text."""
        inputs = functional.pad(targets[:, :-1], (1, 0), value=self._start_token)
        logits = self.network(inputs, use_cache=False).logits[..., : self._size]
        losses = functional.cross_entropy(logits.flatten(0, 1), targets.flatten(), reduction="none")
        return -losses.view_as(targets).numpy()

    def save(self) -> tuple[dict[str, Any], Tensors]:
        return {"type": "pretrained", "checksums": self._checksums, "edition": self._edition}, {}

    def _run(self, states: Sequence[Context], cache: Any, covered: int, **wanted: bool) -> tuple[Any, Floats]:
        """Read what the cache does not cover. Returns the network's whole output, and log-probabilities."""
        inputs = torch.tensor([state[covered:] for state in states])
        reused = {} if cache is None else {"cache": cache}
        output = self.network(inputs, **reused, **wanted, use_cache=True, logits_to_keep=1)
        log_probs = self._log_softmax(output.logits[:, -1])
        self._last = _LastBatch(list(states), getattr(output, "cache", None), log_probs)
        return output, log_probs.copy()

    def _run_with_attention(self, first: Context, last: Context, **wanted: bool) -> tuple[Any, Floats]:
        """As `_run`, with the attention of each token from the end of one state to that of a longer one."""
        cache, covered = self._reusable_cache([first])
        if covered < len(first) - 1:  # or it would keep every earlier token's attention too
            self.log_probs([first[:-1]])
            cache, covered = self._reusable_cache([first])
        return self._run([last], cache, covered, output_attentions=True, **wanted)

    def _logit_lens(self, after_layers: Sequence[Tensor]) -> Floats:
        """(layers, V): what it would predict if each of these came out of its last layer. NaN if unknown.

        Some networks keep several vectors for a token, or have more layers between their last and the logits.
        """
        unknown = np.full((len(after_layers), self._size), np.nan)
        if (
            len({each.shape for each in after_layers}) != 1 or after_layers[0].dim() != 3
        ):  # (batch, tokens, width)
            return unknown
        x, decoder = torch.cat([each[:, -1] for each in after_layers]), self.network.get_decoder()
        if norms := [part for part in decoder.children() if _is_norm_for(part, x)]:
            x = norms[-1](x)
        if narrowing := getattr(decoder, "project_out", None):  # as in OPT-350M
            x = narrowing(x)
        output_layer = self.network.get_output_embeddings()
        return self._log_softmax(output_layer(x)) if output_layer.weight.shape[1] == x.shape[1] else unknown

    def _log_softmax(self, logits: Tensor) -> Floats:
        return logits[:, : self._size].double().log_softmax(dim=1).numpy()

    def _dropped(self, length: int) -> int:
        """How many of a context's first tokens are out of view: a whole number of half contexts."""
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


def _is_norm_for(part: nn.Module, x: Tensor) -> bool:
    return "Norm" in type(part).__name__ and all(weight.shape == x.shape[1:] for weight in part.parameters())


def _last_rows(by_layer: Sequence[Tensor], tokens: int) -> Floats:
    """(layers, heads, tokens): the last token's attention. Zeros fill in for a layer's sliding window."""
    rows = [weights[0, :, -1] for weights in by_layer]
    return torch.stack([functional.pad(row, (tokens - row.shape[1], 0)) for row in rows]).numpy()
