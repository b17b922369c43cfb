"""A user's counting class as a language model.

What it has counted could be stored only as a pickle, and loading a pickle runs code. So the training
tokens are stored, and it counts them again each time that it is loaded.
"""

import copy
import itertools
import math
import numbers
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np

from engine.base.arrays import Floats, Ids, Tensors, log
from engine.base.assignments import assignments
from engine.base.messages import N_, Message, _, sentences
from engine.base.progress import Progress, listening, silent
from engine.base.records import checked
from engine.book.tokens import MARKERS, START
from engine.corpus.split.spans import sequence_starts
from engine.corpus.tokenisers.base import END, UNKNOWN
from engine.corpus.vocabulary import Vocabulary
from engine.kinds import PluginSettings
from engine.models.explanation import Account
from engine.models.leave_one_out import leave_one_out
from engine.models.protocol import LanguageModel
from engine.models.stored import Stored
from engine.plugins import guard
from engine.plugins.constructor import Constructor
from engine.plugins.contexts import Context, Form, Question, find_form
from engine.plugins.guard import PluginError, place_of
from engine.plugins.plugin import ChangedSinceTraining, Plugin
from engine.store.events import Event, Noted, Working
from engine.training.counted import finish_counting, validation_perplexity
from engine.training.job import TrainingJob
from engine.training.schedule import Stopwatch

ABOUT_MARKERS = N_("Does train put <s> before each sequence, and </s> after it? They come with neither.")
TOLERANCE = 0.001  # by which probabilities may miss a sum of 1

_LONGEST_CONTEXT = 1000  # tokens; a text that is one stream would otherwise be copied at every token
_TRAINING_SECONDS_PER_TOKEN = 0.001  # on top of the usual time limit; plain counting takes a thousandth of it
_EXAMPLES, _OPENING_EXAMPLES = 18, 6  # on which the context's form is found
_CONTEXTS_SUMMED = 4
_ROUNDING = 1e-9
_SCORED_AT_ONCE = 256  # tokens
_PROBABILITIES_REMEMBERED = 8e6  # which take 64 MB
_SLOW_VOCABULARY = 3000  # tokens; a prediction calls `prob` for each
_TOKENS_SHOWN = 3
_REPORT_EVERY = 0.5  # seconds
_DEEPEST_TABLE = 40  # of tables within tables, as in a trie


class Sums(NamedTuple):
    """How a class's probabilities add up."""

    #: Over 1, so that each answer is divided by the sum of all.
    has_excess: bool
    #: To 1 only with that of <s>, which never comes. A class that counts <s> in its V, and not <unk>,
    #: has the right V until its text has <unk> in it. The share of <s> then goes to the other tokens.
    counts_start: bool


class CountingModel(LanguageModel):
    codec: Vocabulary

    def __init__(self, plugin: Plugin, codec: Vocabulary, train: Ids, arguments: Sequence[str]) -> None:
        """`arguments` are what `--set` gives."""
        self.codec, self._plugin, self._train, self._arguments = codec, plugin, train, arguments
        self.digest, self._cls = plugin.digest(), plugin.current_class()
        self._prob_place = place_of(self._cls.prob)
        self._counter = self._trained()
        #: The answers after each of the last contexts, as the class sees them. Each took V calls.
        self._remembered: dict[str | Context, Floats] = {}
        self.predicts_slowly = len(codec.tokens) > _SLOW_VOCABULARY
        if isinstance(plugin.source, type):  # training may have set a value on the class itself
            self.digest = plugin.digest()

    @cached_property
    def form(self) -> Form:
        """The form in which the class is given its context."""
        starts = sequence_starts(self._train)
        places = [*_spread(starts, _OPENING_EXAMPLES), *_spread(np.arange(len(self._train)), _EXAMPLES)]
        examples = [(self.codec.tokens[self._train[place]], self._context_at(place)) for place in places]
        sizes = _table_sizes(self._counter)
        form = find_form(self._try, examples, len(self.codec.tokens))
        if _table_sizes(self._counter) != sizes:  # the wrong forms have become keys of a defaultdict
            self._counter = self._trained()
        return form

    @cached_property
    def sums(self) -> Sums:
        counts_start = bool((self._train == UNKNOWN).any()) and self._sums_to_one_with_start()
        return Sums(not counts_start and max(self.some_totals) > 1 + TOLERANCE, counts_start)

    @cached_property
    def some_totals(self) -> list[float]:
        """What the class's own answers add up to, in a few contexts."""
        contexts = self.some_contexts(_CONTEXTS_SUMMED)
        return [float(self._ask_about(self.codec.tokens, context).sum()) for context in contexts]

    @cached_property
    def knows_the_end(self) -> bool:
        """Whether it tells </s> from an unknown word after a sequence. One that counts <EOS> does not."""
        ends = np.flatnonzero(self._train == END)
        if not len(ends):  # the text is one stream
            return True
        contexts = [self._context_at(place) for place in _spread(ends, _EXAMPLES)]
        answers = np.array([self._ask_about(MARKERS, context) for context in contexts])
        return bool((answers[:, END] != answers[:, UNKNOWN]).any())

    def start(self) -> Context:
        return (START,)

    def advance(self, states: Sequence[Context], tokens: Sequence[int]) -> list[Context]:
        return [self._extended(context, token) for context, token in zip(states, tokens, strict=True)]

    def log_probs(self, states: Sequence[Context]) -> Floats:
        probs = np.stack([self.probs(context) for context in states])
        if self.sums.has_excess:  # or its perplexity would be too low
            probs /= probs.sum(axis=1, keepdims=True).clip(min=1)
        return log(probs)

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        """It asks only about each token that came, unless it must add up all the others."""
        if self.sums.has_excess:
            return super().score(ids, progress=progress)
        return log(self.probs_along(ids, progress))

    def probs(self, context: Context) -> Floats:
        """The probability of every token, not yet scaled down if the sum is over 1."""
        in_form = self.form.of(context)
        seen = in_form if isinstance(in_form, str) else tuple(in_form)
        probs = self._remembered.pop(seen, None)
        if probs is None:
            probs = self._ask_about(self.codec.tokens, context) / self._without_start([context])
        self._remembered[seen] = probs  # as the newest
        if len(self._remembered) * len(probs) > _PROBABILITIES_REMEMBERED:
            del self._remembered[next(iter(self._remembered))]
        return probs

    def probs_along(self, ids: Ids, progress: Progress) -> Floats:
        """The probability of each token of a text, not yet scaled down."""
        probs = np.empty(len(ids))
        context = self.start()
        for start in range(0, len(ids), _SCORED_AT_ONCE):
            progress(start / len(ids), _("scoring"))
            block = ids[start : start + _SCORED_AT_ONCE].tolist()
            contexts, questions = [], []
            for token in block:
                contexts.append(context)
                questions.append((self.codec.tokens[token], self.form.of(context)))
                context = self._extended(context, token)
            probs[start : start + len(block)] = self._ask(questions) / self._without_start(contexts)
        return probs

    def some_contexts(self, count: int) -> list[Context]:
        """From places spread through the training text, its start included."""
        return [self._context_at(place) for place in _spread(np.arange(len(self._train)), count)]

    def explain(self, context: Sequence[int], token: int) -> Sequence[Account]:
        return leave_one_out(self, context, token)

    @property
    def parameters(self) -> int:
        return _numbers_in(getattr(self._counter, "__dict__", {}), _DEEPEST_TABLE, set())

    def save(self) -> tuple[dict[str, Any], Tensors]:
        header = {"type": self._plugin.stored_as, "digest": self.digest, **self.sums._asdict()}
        header |= {"context": msgspec.to_builtins(self.form), "set": list(self._arguments)}
        return header, {"train": self._train}

    def _trained(self) -> Any:
        name, sequences = self._plugin.name, _sequences_of(self._train, self.codec)
        constructor = Constructor(self._cls)
        values = constructor.with_vocabulary(len(self.codec.tokens), assignments(self._arguments))
        occasion = guard.in_call(constructor.shown(values))
        counter = guard.call(lambda: constructor.make(values), place_of(self._cls.__init__), name, occasion)
        seconds = _TRAINING_SECONDS_PER_TOKEN * len(self._train)
        place = place_of(self._cls.train)
        guard.call(lambda: counter.train(sequences), place, name, guard.in_training(name), seconds)
        return counter

    def _context_at(self, place: int) -> Context:
        context: Context = self.read(self._train[max(place - _LONGEST_CONTEXT, 0) : place].tolist())
        return context

    def _extended(self, context: Context, token: int) -> Context:
        if token == END:
            return self.start()
        if len(context) > _LONGEST_CONTEXT:
            context = (START, *context[2:])
        return (*context, self.codec.tokens[token])

    def _sums_to_one_with_start(self) -> bool:
        try:
            shares = self._start_shares(self.some_contexts(_CONTEXTS_SUMMED))
        except PluginError:  # a class need not answer about <s>
            return False
        return bool((shares > 0).all() and np.allclose(self.some_totals + shares, 1, rtol=0, atol=_ROUNDING))

    def _without_start(self, contexts: Sequence[Context]) -> Floats | float:
        """The probability that is left for the tokens which can come."""
        return 1 - self._start_shares(contexts) if self.sums.counts_start else 1.0

    def _start_shares(self, contexts: Sequence[Context]) -> Floats:
        return self._ask([(START, self.form.of(context)) for context in contexts])

    def _ask_about(self, words: Sequence[str], context: Context) -> Floats:
        in_form = self.form.of(context)
        if isinstance(in_form, list):  # the class may change it
            return self._ask([(word, in_form.copy()) for word in words])
        return self._ask(list(zip(words, itertools.repeat(in_form))))

    def _ask(self, questions: list[Question]) -> Floats:
        """The class's own answers, each checked to be a probability."""
        name = self._plugin.name
        answers = guard.Calls(self._counter.prob, questions, self._prob_place, name, self._occasion).results()
        floats = answers if set(map(type, answers)) == {float} else map(_as_float, answers)
        probs = np.fromiter(floats, float, len(answers))
        is_sound = np.isfinite(probs) & (probs >= 0)
        if not is_sound.all():
            first = int(np.argmin(is_sound))
            call, answer = self._call(*questions[first]), reprlib.repr(answers[first])
            raise self._prob_place.error(
                _("{call} gave {answer}.", call=call, answer=answer),
                _("It must return a probability: a number from 0 to 1, and not its log."),
            )
        return probs

    def _try(self, questions: list[Question]) -> Floats:
        """Like `_ask`, but an exception is only an answer of NaN."""

        def attempt(word: str, context: Any) -> float:
            try:
                return _as_float(self._counter.prob(word, copy.copy(context)))
            except Exception:
                return math.nan

        return np.array(
            guard.Calls(attempt, questions, self._prob_place, self._plugin.name, self._occasion).results()
        )

    def _occasion(self, word: str, context: Any) -> Message:
        return guard.in_call(self._call(word, context))

    def _call(self, word: str, context: Any) -> str:
        return f"{self._plugin.name}.prob({word!r}, {shown(context)})"


def shown(context: Sequence[str]) -> str:
    """As Python writes it, with only its last few tokens."""
    if isinstance(context, str) or len(context) <= _TOKENS_SHOWN:
        return repr(context)
    last = repr(context[-_TOKENS_SHOWN:])
    return f"{last[0]}…, {last[1:]}"


def _sequences_of(ids: Ids, codec: Vocabulary) -> list[list[str]]:
    """With no markers: a class adds those that it wants."""
    sequences = np.split(ids, sequence_starts(ids)[1:])
    return [[codec.tokens[token] for token in each.tolist() if token != END] for each in sequences]


def _spread(places: Ids, count: int) -> list[int]:
    """So many of them, evenly from the first to the last."""
    return [int(places[index]) for index in np.linspace(0, len(places) - 1, count).astype(int)]


def _table_sizes(counter: object) -> list[int]:
    tables = getattr(counter, "__dict__", {}).values()
    return [len(table) for table in tables if isinstance(table, Mapping)]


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


def train(plugin: Plugin, job: TrainingJob[PluginSettings]) -> Iterator[Event]:
    """In the worker, with its progress in the log."""
    clock = Stopwatch()
    reported_at = clock.read()

    def progress(share: float, stage: Message) -> None:
        nonlocal reported_at
        if clock.read() - reported_at > _REPORT_EVERY:
            reported_at = clock.read()
            job.heed_stop()
            job.folder.log(Working(share, stage))

    yield Working(0, _("counting"))
    with listening(progress):
        plugin.check_arguments(job.settings.set)
        model = CountingModel(plugin, job.corpus.vocabulary, job.corpus.train, job.settings.set)
        events: list[Event] = [Noted(warning) for warning in _warnings(model, plugin.name)]
        events += finish_counting(job, model, validation_perplexity(model, job.corpus, progress), clock)
    yield from events


def _warnings(model: CountingModel, name: str) -> Iterator[Message]:
    total = max(model.some_totals) if model.sums.has_excess else min(model.some_totals)
    if abs(total - 1) > TOLERANCE and not model.sums.counts_start:
        outcome = _("They are scaled down, which is slow.") if total > 1 else _("That raises its perplexity.")
        found = _("{name}'s probabilities add up to {total:.4g}.", name=name, total=total)
        yield sentences(found, outcome, _("`nextword check` says more."))
    if not model.knows_the_end:
        found = _("{name} takes </s> for an unknown word, which raises its perplexity.", name=name)
        yield sentences(found, _(ABOUT_MARKERS))


def load(plugin: Plugin, stored: Stored) -> CountingModel:
    if "has_excess" not in stored.header:
        raise ChangedSinceTraining(
            _(
                "{name} is a counting model, and was a network when {model} was trained.",
                name=plugin.name,
                model=stored.folder.name,
            )
        )
    arguments = checked(stored.header.get("set", []), list[str])
    model = CountingModel(plugin, stored.vocabulary, stored.tensors["train"], arguments)
    if stored.header.get("digest") == model.digest:  # so they need not be found again
        model.form = checked(stored.header["context"], Form)
        model.sums = Sums(*(checked(stored.header[name], bool) for name in Sums._fields))
    return model
