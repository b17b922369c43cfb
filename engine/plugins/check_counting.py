"""The usual mistakes in a counting model."""

import functools
import inspect
import math
from collections.abc import Sequence

import numpy as np

from engine.base.arrays import Floats, log
from engine.base.messages import N_, Message, _, ngettext
from engine.book.tokens import MARKERS, START
from engine.corpus.tokenisers.base import END, UNKNOWN
from engine.evaluation.perplexity import perplexity
from engine.plugins.contexts import Context
from engine.plugins.counting import ABOUT_MARKERS, TOLERANCE, CountingModel, shown
from engine.plugins.findings import Check, Setting, Verdict, failed, look_at, passed
from engine.plugins.guard import place_of
from engine.plugins.plugin import Plugin

_CONTEXTS = 8
_SCORED_TOKENS = 500
_UNSEEN_LENGTH = 5
_NUMBERS_OF_A_UNIFORM_MODEL = 3  # at most; such a baseline is meant only to guess
_NAMES_OF_A_CONTEXT = ("context", "ctx", "history", "prefix")
_EXACT = 1e-5  # a V that is out by one shows as an error of about 1 / V
_ROUNDING = 1e-9  # nats
_ALPHA, _CLOSE = 0.5, 0.01


class Checker:
    def __init__(self, plugin: Plugin, setting: Setting) -> None:
        corpus, progress, self._arguments = setting.corpus, setting.progress, setting.arguments
        self._model = CountingModel(plugin, corpus.vocabulary, corpus.train, self._arguments)
        self.runs = _("It can be made, and it takes the text of {corpus}.", corpus=corpus.summary.name)
        self._plugin, self._corpus = plugin, corpus
        self._tokens, self._progress = corpus.vocabulary.tokens, progress
        self._train = corpus.train[:_SCORED_TOKENS]
        self._look_at_prob = look_at("prob", place_of(plugin.current_class().prob))
        self._look_at_train = look_at("train", place_of(plugin.current_class().train))
        self._seen = self._model.some_contexts(_CONTEXTS)
        self._probs_after = functools.cache(self._model.probs)
        # A class cannot know a token that it was never shown, such as some bytes of a subword vocabulary.
        self._is_known = np.bincount(corpus.train, minlength=len(self._tokens)) > 0
        self._is_known[[END, UNKNOWN]] = True
        self._first_answer: Floats | None = None

    def gives_probabilities(self) -> Verdict:
        """On the training text itself, in which nothing is unseen."""
        names = inspect.signature(self._plugin.current_class().prob).parameters
        first_name = next((name for name in names if name != "self"), "")
        if first_name.lower() in _NAMES_OF_A_CONTEXT:
            found = _("Its first argument is {name}.", name=first_name)
            return failed(found, self._look_at_prob, _("The word must come first."))
        self._first_answer = self._score_training_text()
        if self._first_answer.max() > math.log1p(TOLERANCE):
            found = _("It gave {value:.4g}.", value=math.exp(self._first_answer.max()))
            return failed(found, self._look_at_prob, _("Is each count divided by its context's count?"))
        return passed(_("Each answer is a number from 0 to 1."), self._model.form.description)

    def sums_to_one(self) -> Verdict:
        if self._model.knows_the_end:
            size = int(self._is_known.sum())
            hint = _(
                "Does V count the different words, </s>, and <s> (or <unk> instead)? Here V is {size:,}.",
                size=size,
            )
        else:
            hint = _("Are its markers <s> and </s>, and is each count looked up by the key that train used?")
        return self._wrong_sum(self._seen, hint) or passed(
            ngettext(
                "The probabilities sum to 1 in {count} context of the text.",
                "The probabilities sum to 1 in {count} contexts of the text.",
                len(self._seen),
            )
        )

    def unseen_word(self) -> Verdict:
        hint = _("One zero makes a whole text's perplexity infinite, so smooth the counts.")
        return self._zero(self._seen, hint) or passed(_("Every token has some probability, <unk> too."))

    def unseen_context(self) -> Verdict:
        unknown = MARKERS[UNKNOWN]
        rarest = tuple(self._tokens[-_UNSEEN_LENGTH:]) if len(self._tokens) > _UNSEEN_LENGTH + 1 else ()
        unseen = [(START, unknown), (START, *rarest, unknown, self._tokens[-1], self._tokens[-1])]
        hint = _("What does it do where the context's count is 0? Back off, or give 1 / V.")
        same_cause = _("The sum is wrong in seen contexts too, so mend that first.")
        is_wrong_everywhere = self._wrong_sum(self._seen, hint) is not None
        fault = self._zero(unseen, hint) or self._wrong_sum(
            unseen, same_cause if is_wrong_everywhere else hint
        )
        return fault or passed(_("The probabilities still sum to 1, with no zeros."))

    def is_steady(self) -> Verdict:
        """This check comes after those that ask about unseen words and contexts."""
        again = self._score_training_text()
        if self._first_answer is not None and _differ(again, self._first_answer):
            hint = _("Looking up a missing key in a defaultdict adds it. Use .get(key, 0), or a Counter.")
            return failed(_("The same questions now have other answers."), self._look_at_prob, hint)
        return passed(_("The same questions have the same answers."))

    def learns(self) -> Verdict:
        log_probs = self._score_training_text()
        if np.isneginf(log_probs).any():
            token = self._tokens[self._train[np.argmin(log_probs)]]
            found = _("It gives 0 to {token} where the training text has it.", token=repr(token))
            return failed(found, _(ABOUT_MARKERS))
        own, uniform = perplexity(log_probs) or math.inf, len(self._tokens)
        found = _(
            "Its perplexity on its own training text is {own:,.1f}, and a uniform guess has {uniform:,}.",
            own=own,
            uniform=uniform,
        )
        has_counted = self._model.parameters > _NUMBERS_OF_A_UNIFORM_MODEL
        if own >= uniform * (1 - TOLERANCE) and has_counted:
            hint = _("Is each count looked up by the same key under which train stored it?")
            return failed(found, self._look_at_prob, hint)
        if has_counted and not self._model.knows_the_end:
            return failed(_("It takes </s> for an unknown word."), self._look_at_train, _(ABOUT_MARKERS))
        return passed(found)

    def keeps_own_counts(self) -> Verdict:
        before = self._score_training_text()
        half = self._train[: len(self._train) // 2 + 1]
        CountingModel(self._plugin, self._corpus.vocabulary, half, self._arguments)
        after = self._score_training_text()
        if _differ(before, after):
            return failed(
                _("Training a second model changed this one's answers."),
                self._look_at_train,
                _("A table made in the class's body, or outside it, is shared by all. Make it in __init__."),
            )
        return passed(_("Training a second model leaves this one as it was."))

    def adds_alpha(self) -> Verdict:
        """It is asked about every word after the commonest token."""
        model, train, size = self._model, self._corpus.train, int(self._is_known.sum())
        takes_alpha = "alpha" in inspect.signature(self._plugin.current_class()).parameters
        if takes_alpha:
            model = CountingModel(self._plugin, self._corpus.vocabulary, train, [f"alpha={_ALPHA}"])
        previous = int(np.bincount(train[train != END]).argmax())
        counts = np.bincount(train[1:][train[:-1] == previous], minlength=len(self._tokens))
        probs = model.probs((START, self._tokens[previous]))

        def if_it_differs(alpha: float) -> Floats | None:
            """What the formula gives, if the class gives otherwise."""
            wanted: Floats = (counts + alpha) / (counts.sum() + alpha * size)
            return None if np.allclose(probs[self._is_known], wanted[self._is_known], _CLOSE, 0) else wanted

        unseen = probs[self._is_known].min()
        own_alpha = counts.sum() * unseen / max(1 - size * unseen, _ROUNDING)
        alpha = _ALPHA if takes_alpha else own_alpha
        if (wanted := if_it_differs(alpha)) is None:
            return passed(_("It gives (count(context, word) + alpha) / (count(context) + alpha × V)."))
        if np.array_equal(probs, model.probs((START,))):
            mistake = _("The context makes no difference, so it is a unigram model. Count the pairs.")
        elif if_it_differs(own_alpha) is None:
            mistake = _("It adds {own:.2g} to each count, and not alpha.", own=own_alpha)
        else:
            mistake = _("That is not (count(context, word) + alpha) / (count(context) + alpha × V).")
        word = int(np.abs(probs - wanted).argmax())
        example = _(
            "With alpha={alpha:.2g}, it gave {answer:.4g} to {word} after {context}, where the book has "
            "({pair:,} + {alpha:.2g}) / ({single:,} + {alpha:.2g} × {size:,}) = {wanted:.4g}.",
            alpha=float(alpha),
            answer=float(probs[word]),
            word=repr(self._tokens[word]),
            context=repr(self._tokens[previous]),
            pair=int(counts[word]),
            single=int(counts.sum()),
            size=size,
            wanted=float(wanted[word]),
        )
        return failed(mistake, example, self._look_at_prob)

    def _score_training_text(self) -> Floats:
        return log(self._model.probs_along(self._train, self._progress))

    def _shown(self, context: Context) -> str:
        return shown(self._model.form.of(context))

    def _wrong_sum(self, contexts: Sequence[Context], hint: Message) -> Verdict | None:
        totals = {context: float(self._probs_after(context)[self._is_known].sum()) for context in contexts}
        worst = max(totals, key=lambda context: abs(totals[context] - 1))
        if abs(totals[worst] - 1) <= _EXACT:
            return None
        found = _(
            "After {context} the probabilities sum to {total:.7g}.",
            context=self._shown(worst),
            total=totals[worst],
        )
        return failed(found, self._look_at_prob, hint)

    def _zero(self, contexts: Sequence[Context], hint: Message) -> Verdict | None:
        for context in contexts:
            is_zero = (self._probs_after(context) == 0) & self._is_known
            if len(context) <= 1:
                is_zero[END] = False  # no sequence is empty, so </s> need not follow <s>
            if is_zero.any():
                token = repr(self._tokens[int(is_zero.argmax())])
                found = _("It gives 0 to {token} after {context}.", token=token, context=self._shown(context))
                return failed(found, self._look_at_prob, hint)
        return None


def _differ(log_probs: Floats, others: Floats) -> bool:
    return not np.allclose(log_probs, others, rtol=0, atol=_ROUNDING)


# Translators: the names of the checks on a student's counting model.
CHECKS = (
    Check(N_("gives probabilities"), Checker.gives_probabilities, is_vital=True),
    Check(N_("sums to 1"), Checker.sums_to_one),
    Check(N_("unseen word"), Checker.unseen_word),
    Check(N_("unseen context"), Checker.unseen_context),
    Check(N_("asking changes nothing"), Checker.is_steady),
    Check(N_("learns"), Checker.learns),
    Check(N_("counts are its own"), Checker.keeps_own_counts),
    Check(
        N_("the bigram's formula"),
        Checker.adds_alpha,
        after=(N_("sums to 1"), N_("counts are its own")),
        is_homeworks=True,
    ),
)
