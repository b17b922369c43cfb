"""The usual mistakes in a counting model."""

import functools
import inspect
import math
from collections.abc import Sequence

import numpy as np

from engine.base.arrays import Floats, log
from engine.base.progress import Progress
from engine.corpus.corpus import Corpus
from engine.corpus.tokenisers.base import END, MARKERS, UNKNOWN
from engine.evaluation.counts import START_MARKER
from engine.evaluation.perplexity import perplexity
from engine.plugins.blame import place_of
from engine.plugins.contexts import Context
from engine.plugins.counting import ABOUT_MARKERS, TOLERANCE, CountingModel, shown
from engine.plugins.findings import Check, Verdict
from engine.plugins.plugin import Plugin

_CONTEXTS = 8
_SCORED_TOKENS = 500
_UNSEEN_LENGTH = 5
_NUMBERS_OF_A_UNIFORM_MODEL = 3  # at most; such a baseline is meant only to guess
_NAMES_OF_A_CONTEXT = ("context", "ctx", "history", "prefix")
_EXACT = 1e-5  # a V that is out by one shows as an error of about 1 / V
_ROUNDING = 1e-9  # nats


def counting_checks(plugin: Plugin, corpus: Corpus, progress: Progress) -> list[Check]:
    checker = _Checker(plugin, corpus, progress)
    return [
        Check("gives probabilities", checker.gives_probabilities, is_vital=True),
        Check("sums to 1", checker.sums_to_one),
        Check("unseen word", checker.unseen_word),
        Check("unseen context", checker.unseen_context),
        Check("asking changes nothing", checker.is_steady),
        Check("learns", checker.learns),
        Check("counts are its own", checker.keeps_own_counts),
    ]


class _Checker:
    def __init__(self, plugin: Plugin, corpus: Corpus, progress: Progress) -> None:
        self._model = CountingModel(plugin, corpus.vocabulary, corpus.train)
        self._plugin, self._corpus = plugin, corpus
        self._tokens, self._progress = corpus.vocabulary.tokens, progress
        self._train = corpus.train[:_SCORED_TOKENS]
        self._look_at = f"Look at prob, at {place_of(plugin.current_class().prob)}:"
        self._look_at_train = f"Look at train, at {place_of(plugin.current_class().train)}:"
        self._seen = self._model.some_contexts(_CONTEXTS)
        self._probs_after = functools.cache(self._model.probs)
        # It cannot know of a token that it was never shown, as it may not be of a subword vocabulary's bytes.
        self._is_known = np.bincount(corpus.train, minlength=len(self._tokens)) > 0
        self._is_known[[END, UNKNOWN]] = True
        self._first_answer: Floats | None = None

    def gives_probabilities(self) -> Verdict:
        """Of the training text itself, in which nothing is unseen."""
        names = inspect.signature(self._plugin.current_class().prob).parameters
        first_name = next((name for name in names if name != "self"), "")
        if first_name.lower() in _NAMES_OF_A_CONTEXT:
            return Verdict(
                False, f"Its first argument is {first_name}. {self._look_at} the word comes first."
            )
        self._first_answer = self._score_training_text()
        if self._first_answer.max() > math.log1p(TOLERANCE):
            largest = math.exp(self._first_answer.max())
            return Verdict(
                False, f"It gave {largest:.4g}. {self._look_at} is a count divided by its context's?"
            )
        return Verdict(True, f"Each answer is a number from 0 to 1. Its context is {self._model.form}.")

    def sums_to_one(self) -> Verdict:
        advice = (
            f"does its V count the words, </s>, and one more for <unk>? Here V is {self._is_known.sum():,}."
        )
        if not self._model.knows_the_end:
            advice = "are its markers <s> and </s>, and is each count looked up by the key that train used?"
        return self._wrong_sum(self._seen, advice) or Verdict(
            True, f"In {len(self._seen)} contexts of the text."
        )

    def unseen_word(self) -> Verdict:
        advice = "one zero makes a whole text's perplexity infinite, so keep some probability back."
        return self._zero(self._seen, advice) or Verdict(True, "Every token has some probability, <unk> too.")

    def unseen_context(self) -> Verdict:
        unknown = MARKERS[UNKNOWN]
        rarest = tuple(self._tokens[-_UNSEEN_LENGTH:]) if len(self._tokens) > _UNSEEN_LENGTH + 1 else ()
        unseen = [
            (START_MARKER, unknown),
            (START_MARKER, *rarest, unknown, self._tokens[-1], self._tokens[-1]),
        ]
        advice = "what does it do where the context's count is 0? Back off, or give 1 / V."
        fault = self._zero(unseen, advice) or self._wrong_sum(unseen, advice)
        return fault or Verdict(True, "It still sums to 1, with no zeros.")

    def is_steady(self) -> Verdict:
        """It comes after the checks that ask about unseen things."""
        again = self._score_training_text()
        if self._first_answer is not None and _differ(again, self._first_answer):
            advice = "to look up a missing key in a defaultdict adds it. Use .get(key, 0), or a Counter."
            return Verdict(False, f"The same questions now have other answers. {self._look_at} {advice}")
        return Verdict(True, "The same questions have the same answers.")

    def learns(self) -> Verdict:
        log_probs = self._score_training_text()
        if np.isneginf(log_probs).any():
            token = self._tokens[self._train[np.argmin(log_probs)]]
            return Verdict(False, f"It gives 0 to {token!r} where the training text has it. {ABOUT_MARKERS}")
        figure, size = perplexity(log_probs) or math.inf, len(self._tokens)
        found = f"Its perplexity on its own training text is {figure:,.1f}, and guessing has {size:,}."
        has_counted = self._model.parameters > _NUMBERS_OF_A_UNIFORM_MODEL
        if figure >= size * (1 - TOLERANCE) and has_counted:
            advice = "is each count looked up by the same key under which train stored it?"
            return Verdict(False, f"{found} {self._look_at} {advice}")
        if has_counted and not self._model.knows_the_end:
            return Verdict(False, f"It takes </s> for an unknown word. {self._look_at_train} {ABOUT_MARKERS}")
        return Verdict(True, found)

    def keeps_own_counts(self) -> Verdict:
        before = self._score_training_text()
        CountingModel(self._plugin, self._corpus.vocabulary, self._train[: len(self._train) // 2 + 1])
        after = self._score_training_text()
        if _differ(before, after):
            found = "To train a second model changed this one's answers."
            advice = "a table made in the class's body, or outside it, is shared by all. Make it in __init__."
            return Verdict(False, f"{found} {self._look_at_train} {advice}")
        return Verdict(True, "To train a second model leaves this one as it was.")

    def _score_training_text(self) -> Floats:
        return log(self._model.probs_along(self._train, self._progress))

    def _shown(self, context: Context) -> str:
        return shown(self._model.form.of(context))

    def _wrong_sum(self, contexts: Sequence[Context], advice: str) -> Verdict | None:
        totals = {context: float(self._probs_after(context)[self._is_known].sum()) for context in contexts}
        worst = max(totals, key=lambda context: abs(totals[context] - 1))
        if abs(totals[worst] - 1) <= _EXACT:
            return None
        return Verdict(
            False, f"After {self._shown(worst)} they sum to {totals[worst]:.7g}. {self._look_at} {advice}"
        )

    def _zero(self, contexts: Sequence[Context], advice: str) -> Verdict | None:
        for context in contexts:
            is_zero = (self._probs_after(context) == 0) & self._is_known
            if len(context) <= 1:
                is_zero[END] = False  # no unit is empty, so none need end at its start
            if is_zero.any():
                token = self._tokens[int(is_zero.argmax())]
                return Verdict(
                    False, f"It gives 0 to {token!r} after {self._shown(context)}. {self._look_at} {advice}"
                )
        return None


def _differ(log_probs: Floats, others: Floats) -> bool:
    return not np.allclose(log_probs, others, rtol=0, atol=_ROUNDING)
