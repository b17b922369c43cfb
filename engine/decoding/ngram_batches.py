"""The fast twin of `generate_batch` for an n-gram model: thousands of sequences, with no loop over them.

It takes the same random numbers, and so gives the same texts. It knows the temperature and the rules, but no
cut, ban or penalty: those need the whole distribution.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.base.arrays import Floats, Ids
from engine.base.messages import _
from engine.base.progress import Progress
from engine.decoding.generation import Continuation, Prompt
from engine.decoding.rules import History
from engine.decoding.sampler import Distribution, LogitsProcessors
from engine.decoding.settings import PURE_SAMPLING, Request, Sampler
from engine.machine.memory import SMALLEST_CHECKED, free_memory
from engine.models.ngram.cumulative import CumulativeTable, Unsuitable
from engine.models.ngram.model import Ngram
from engine.models.protocol import LanguageModel

_MOST_SEQUENCES, _MOST_TOKENS = 8192, 2**21  # in a batch
_POINTS_AT_ONCE = 64  # that are taken from each sequence's generator
_LOWEST_TEMPERATURE = 0.1  # under it, P^(1/t) may round to 0
# To draw a sample from whole distributions takes as long as to prepare so many × V of the table's parameters.
_PARAMETERS_PER_SAMPLE = 2
_BYTES_PER_PARAMETER = 100


class NgramBatches:
    def __init__(
        self, model: Ngram, prompt: Prompt, processors: LogitsProcessors, temperature: float, request: Request
    ) -> None:
        self._model, self._prompt, self._request = model, prompt, request
        self.batch_size = max(min(_MOST_SEQUENCES, _MOST_TOKENS // request.max_tokens), 1)
        # The rules are stricter for the first token, and for one after an end token. There every sequence
        # has the same distribution, so it is worked out whole.
        end = model.codec.end
        first, after_end = model.log_probs([prompt.state, model.start()])
        self._first = processors.apply(first, History(prompt.tokens))
        self._after_end = processors.apply(after_end, History(prompt.tokens, [end]))
        if self._first.dead_end or self._after_end.dead_end:
            raise Unsuitable
        self._table = CumulativeTable(model.table, temperature, model.codec.banned)

    @classmethod
    def if_quicker(
        cls,
        model: LanguageModel,
        prompt: Prompt,
        processors: LogitsProcessors,
        sampler: Sampler,
        request: Request,
    ) -> "NgramBatches | None":
        if not isinstance(model, Ngram) or replace(sampler, temperature=1.0) != PURE_SAMPLING:
            return None
        if sampler.temperature < _LOWEST_TEMPERATURE or request.min_tokens > 1:
            return None
        repays = request.samples * _PARAMETERS_PER_SAMPLE * model.vocabulary_size > model.parameters
        needed = _BYTES_PER_PARAMETER * model.parameters
        if not repays or (needed > SMALLEST_CHECKED and needed > free_memory()):
            return None
        try:
            return cls(model, prompt, processors, sampler.temperature, request)
        except Unsuitable:
            return None

    def generate(self, rngs: Sequence[np.random.Generator], progress: Progress) -> list[Continuation]:
        model, max_tokens, stage = self._model, self._request.max_tokens, _("generating")
        texts = np.empty((len(rngs), max_tokens), np.int32)
        lengths = np.zeros(len(rngs), int)
        points = np.empty((len(rngs), _POINTS_AT_ONCE))
        # The unfinished sequences, and the state of each.
        rows = np.arange(len(rngs))
        contexts: Ids = np.tile(np.array(self._prompt.state, np.int64), (len(rngs), 1))
        for done in range(max_tokens):
            progress(done / max_tokens, stage)
            if done % _POINTS_AT_ONCE == 0:
                for row in rows.tolist():
                    rngs[row].random(out=points[row])
            last_tokens = texts[rows, done - 1] if done else None
            tokens = self._draw(contexts, last_tokens, points[rows, done % _POINTS_AT_ONCE])
            texts[rows, done] = tokens
            lengths[rows] += 1
            goes_on = (tokens != model.codec.end) | self._request.no_stop
            if not goes_on.any():
                break
            rows, contexts = rows[goes_on], model.contexts_after(contexts[goes_on], tokens[goes_on])
        return self._scored(texts[:, : lengths.max()], lengths)

    def _draw(self, contexts: Ids, last_tokens: Ids | None, points: Floats) -> Ids:
        if last_tokens is None:
            return _at_points(self._first, points)
        tokens = self._table.draw(contexts, points)
        after_end = last_tokens == self._model.codec.end
        if after_end.any():
            tokens[after_end] = _at_points(self._after_end, points[after_end])
        return tokens

    def _scored(self, texts: Ids, lengths: Ids) -> list[Continuation]:
        """Each text is scored after as much of the prompt as is in reach."""
        lead = np.array(self._prompt.tokens[-self._model.order :], np.int32)
        whole = np.hstack([np.tile(lead, (len(texts), 1)), texts])
        ids = whole[np.arange(whole.shape[1]) < len(lead) + lengths[:, None]]
        stops = np.cumsum(len(lead) + lengths)
        log_probs = self._model.score_apart(ids, starts=stops - lengths - len(lead)).tolist()
        tokens, spans = ids.tolist(), map(slice, (stops - lengths).tolist(), stops.tolist())
        return [Continuation(tokens[span], log_probs[span]) for span in spans]


def _at_points(distribution: Distribution, points: Floats) -> Ids:
    """The book's `draw`, for many points."""
    cumulative = np.cumsum(distribution.probs)
    indices = np.searchsorted(cumulative, points * cumulative[-1], side="right")
    tokens: Ids = distribution.tokens[np.minimum(indices, len(cumulative) - 1)]
    return tokens
