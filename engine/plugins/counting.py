"""A user's counting class as a language model.

What it has counted could be stored only as a pickle, and loading a pickle runs code. So the training
tokens are stored, and it counts them again each time that it is loaded.
"""

import math
import numbers
import reprlib
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from engine.arrays import Floats, Ids, Tensors, log
from engine.corpus.split import unit_starts
from engine.corpus.tokenisers.base import END
from engine.corpus.vocabulary import Vocabulary
from engine.evaluation.counts import START_MARKER
from engine.models.explanation import Account
from engine.models.leave_one_out import leave_one_out
from engine.models.protocol import LanguageModel
from engine.models.stored import Stored
from engine.plugins.blame import blamed, blaming, place_of
from engine.plugins.plugin import Plugin
from engine.progress import Progress, report_delay, silent

#: The unit's tokens so far, after the start marker.
Context = tuple[str, ...]

TOLERANCE = 0.001  # by which probabilities may miss a sum of 1

_LONGEST_CONTEXT = 1000  # tokens; a text that is one stream would otherwise be copied at every token
_REPORT_EVERY = 0.2  # seconds
_TOKENS_SHOWN = 3
_DEEPEST_TABLE = 40  # of tables within tables, as in a trie


class CountingModel(LanguageModel):
    codec: Vocabulary

    def __init__(self, plugin: Plugin, codec: Vocabulary, train: Ids, has_excess: bool = False) -> None:
        """With `has_excess`, its probabilities add up to more than 1, and are scaled down."""
        self.codec, self.has_excess = codec, has_excess
        self._plugin, self._train = plugin, train
        cls = plugin.current_class()
        self._prob_place = place_of(cls.prob)
        with blaming(place_of(cls.train), f"as {plugin.name} was trained"):
            self._counter = cls()
            self._counter.train(units_of(train, codec))

    def start(self) -> Context:
        return (START_MARKER,)

    def advance(self, states: Sequence[Context], tokens: Sequence[int]) -> list[Context]:
        return [self._extended(context, token) for context, token in zip(states, tokens, strict=True)]

    def log_probs(self, states: Sequence[Context]) -> Floats:
        probs = np.stack([self.probs(self.codec.tokens, context) for context in states])
        if self.has_excess:
            probs /= probs.sum(axis=1, keepdims=True).clip(min=1)
        return log(probs)

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        """It asks only about each token that came, unless it must add up all the others."""
        if self.has_excess:
            return super().score(ids, progress=progress)
        probs = np.empty(len(ids))
        context = self.start()
        for position, token in enumerate(ids.tolist()):
            progress(position / len(ids), "scoring")
            [probs[position]] = self.probs([self.codec.tokens[token]], context)
            context = self._extended(context, token)
        return log(probs)

    def probs(self, words: Sequence[str], context: Context) -> Floats:
        """Just as the user's class gives them."""
        prob, name = self._counter.prob, self._plugin.name
        answers: list[Any] = []
        report_at = time.monotonic() + _REPORT_EVERY
        for word in words:
            try:
                answers.append(prob(word, context))
            except (Exception, SystemExit) as error:
                raise blamed(error, self._prob_place, f"in {self._call(word, context)}") from error
            if time.monotonic() > report_at:
                report_delay(len(answers) / len(words), f"asking {name} about each token")
                report_at = time.monotonic() + _REPORT_EVERY
        return self._checked(answers, words, context)

    def some_contexts(self, count: int) -> list[Context]:
        """From places spread through the training text, its start included."""
        places = np.linspace(0, len(self._train) - 1, count).astype(int).tolist()
        return [self.read(self._train[max(place - _LONGEST_CONTEXT, 0) : place].tolist()) for place in places]

    def explain(self, context: Sequence[int], token: int) -> Sequence[Account]:
        return leave_one_out(self, context, token)

    @property
    def parameters(self) -> int:
        return _numbers_in(getattr(self._counter, "__dict__", {}), _DEEPEST_TABLE, set())

    def save(self) -> tuple[dict[str, Any], Tensors]:
        return {"type": self._plugin.stored_as, "has_excess": self.has_excess}, {"train": self._train}

    def _extended(self, context: Context, token: int) -> Context:
        if token == END:
            return self.start()
        if len(context) > _LONGEST_CONTEXT:
            context = (START_MARKER, *context[2:])
        return (*context, self.codec.tokens[token])

    def _checked(self, answers: list[Any], words: Sequence[str], context: Context) -> Floats:
        probs = np.array([_as_float(answer) for answer in answers])
        is_sound = np.isfinite(probs) & (probs >= 0)
        if not is_sound.all():
            first = int(np.argmin(is_sound))
            raise self._prob_place.error(
                f"{self._call(words[first], context)} gave {reprlib.repr(answers[first])}.",
                "It must return a probability: a number from 0 to 1, and not its log.",
            )
        return probs

    def _call(self, word: str, context: Context) -> str:
        return f"{self._plugin.name}.prob({word!r}, {shown(context)})"


def shown(context: Context) -> str:
    """As Python writes it, with only its last few tokens."""
    if len(context) <= _TOKENS_SHOWN:
        return repr(context)
    return "(…, " + repr(context[-_TOKENS_SHOWN:])[1:]


def units_of(ids: Ids, codec: Vocabulary) -> list[list[str]]:
    """With no markers: a class adds those that it wants."""
    units = np.split(ids, unit_starts(ids)[1:])
    return [[codec.tokens[token] for token in unit.tolist() if token != END] for unit in units]


def _as_float(answer: Any) -> float:
    """Any kind of number will do, such as a fraction or a tensor of one. All else is NaN."""
    try:
        return math.nan if isinstance(answer, str) else float(answer)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        return math.nan


def _numbers_in(value: Any, depth: int, seen: set[int]) -> int:
    if isinstance(value, numbers.Number):
        return 1
    if isinstance(value, np.ndarray):
        return value.size
    if not depth or id(value) in seen or not isinstance(value, Mapping | list | tuple):
        return 0
    seen.add(id(value))
    items = value.values() if isinstance(value, Mapping) else value
    return sum(_numbers_in(item, depth - 1, seen) for item in items)


def load(plugin: Plugin, stored: Stored) -> CountingModel:
    if "has_excess" not in stored.header:
        raise plugin.not_what_trained(stored.folder.name, "is a counting model, and was a network")
    return CountingModel(plugin, stored.vocabulary, stored.tensors["train"], stored.header["has_excess"])
