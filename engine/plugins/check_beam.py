"""The usual mistakes in `beam_search`.

Textbooks differ on what a finished hypothesis does to the beam: it keeps its place, or gives it to another,
or takes it away. Each toy model here is one on which all of those find the same result as the book does.
"""

import math
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from engine.base.messages import N_, Message, _
from engine.book.beam import beam_search
from engine.book.perplexity import NextLogProbs
from engine.plugins.findings import Check, Setting, Verdict, failed, look_at, passed
from engine.plugins.functions import Function, as_token

_SIZE, _END, _START = 6, 2, (5, 4)
_FLOOR = 1e-6  # the probability of a token that a toy model does not list

#: A toy model: after these new tokens, the probability of each next one. Anywhere else the text ends.
_Tree = Mapping[tuple[int, ...], Mapping[int, float]]
_ONE_WAY: _Tree = {(): {3: 1}, (3,): {0: 1}}
_GARDEN_PATH: _Tree = {(): {0: 0.6, 1: 0.4}, (0,): {3: 0.4, 4: 0.35, 5: 0.25}, (1,): {3: 0.9, 4: 0.1}}
_LATE_SURGE: _Tree = {
    (): {0: 0.8, 1: 0.2},
    (0,): {3: 0.55, 4: 0.45},
    (1,): {5: 1},
    (0, 3): {_END: 0.9, 1: 0.1},
}
_THIRD_IS_BEST: _Tree = {
    (): {0: 0.4, 1: 0.35, 3: 0.25},
    (0,): {3: 0.5, 4: 0.3, 5: 0.2},
    (1,): {3: 0.45, 4: 0.3, 5: 0.25},
    (3,): {1: 1},
}
_SHORT_IS_BEST: _Tree = {(): {0: 0.6, _END: 0.4}, (0,): {1: 0.6, 3: 0.4}}
_LONG_IS_BEST: _Tree = {(): {0: 0.7, _END: 0.3}, (0,): {1: 0.9, 3: 0.1}}
_RANDOM_MODELS, _RANDOM_LENGTH = 12, 4

_IS_GREEDY = N_("That is greedy decoding's answer. Keep the best `width` hypotheses at each step.")
_BY_THE_TOTAL = N_(
    "Is each hypothesis ranked by the sum of all its tokens' log-probabilities, largest first?"
)


class Checker:
    def __init__(self, function: Function, setting: Setting) -> None:
        self._function = function
        self._has_lost_the_start = self._ranks_wrongly = False
        #: Two slips in what it returns, which the later checks allow for.
        self._adds_the_start = self._drops_the_end = False
        self._search(_model_of(_ONE_WAY), width=2, max_tokens=6)
        self.runs = _("It returns a list of ids.")

    def returns_the_new_ids(self) -> Verdict:
        with_start = N_("It returns the start too. Return only the new ids.")
        mistakes = {
            (*_START, 3, 0, _END): with_start,
            (*_START, 3, 0): with_start,
            (3, 0): N_("The end token is left out. A result that finished has it last."),
        }
        max_tokens = 6
        answer = tuple(self._search(_model_of(_ONE_WAY), 1, max_tokens))
        if answer == (3,):
            hint = _("It stops after one token. Is the return inside the loop?")
        elif len(answer) > len(_START) + max_tokens:
            hint = _("It returns more than max_tokens ids. Make each extension a new list: ids + [token].")
        elif answer[:2] != (3, 0):
            hint = _(
                "It passes over a token of probability 1. "
                "Are log-probabilities added, and the largest totals kept?"
            )
        else:
            hint = _("Does a hypothesis stop at the end token, and is each extension a new list?")
        fault = self._fault(_model_of(_ONE_WAY), 1, max_tokens, mistakes, hint)
        if fault and answer in mistakes:
            self._adds_the_start, self._drops_the_end = answer[: len(_START)] == _START, answer[-1] != _END
            return fault._replace(is_slip=True)
        return fault or passed(_("It returns the new ids, with the end token last."))

    def is_given_the_start(self) -> Verdict:
        if self._has_lost_the_start:
            found = _("next_log_probs was given ids that do not begin with the start.")
            return failed(found, _("Give it start + the new ids."), self._look_at)
        return passed(_("The model is given the start, and then the new ids."))

    def beats_greedy(self) -> Verdict:
        hint = _("Is each extension a new list, and ranked by the sum of its log-probabilities?")
        fault = self._fault(_model_of(_GARDEN_PATH), 2, 6, {(0, 3, _END): _IS_GREEDY}, hint)
        return fault or passed(_("With width 2 it finds a more probable text than greedy decoding does."))

    def keeps_to_the_width(self) -> Verdict:
        too_wide = N_("It keeps more hypotheses than `width`. Cut the beam after each step.")
        hint = _("Does it keep exactly `width` hypotheses?")
        fault = self._fault(_model_of(_THIRD_IS_BEST), 2, 6, {(3, 1, _END): too_wide}, _(_BY_THE_TOTAL))
        fault = fault or self._fault(_model_of(_THIRD_IS_BEST), 3, 6, otherwise=hint)
        return fault or passed(_("Width 2 prunes a hypothesis that width 3 keeps."))

    def ranks_by_the_total(self) -> Verdict:
        by_last = N_("It ranks by the last token alone. Rank by the sum of all the log-probabilities.")
        fault = self._fault(_model_of(_LATE_SURGE), 2, 6, {(1, 5, _END): by_last}, _(_BY_THE_TOTAL))
        hint = _("Is every hypothesis extended by every token, and are the best of all those kept?")
        for seed in range(_RANDOM_MODELS):
            fault = fault or self._fault(
                _random_model(seed), 1 + seed % 4, _RANDOM_LENGTH + 2, otherwise=hint
            )
        self._ranks_wrongly = fault is not None
        return fault or passed(
            _("On {count} random models it finds what the book finds.", count=_RANDOM_MODELS)
        )

    def keeps_the_finished(self) -> Verdict:
        lost = N_(
            "A hypothesis that finished early was forgotten, or the totals were divided by their lengths. "
            "Keep each one that finishes, and return the best by its total."
        )
        too_soon = N_("It stops at the first hypothesis to finish. One that is still growing may be better.")
        if self._ranks_wrongly:  # which gives the same wrong answers
            lost = too_soon = N_("The wrong ranking may cause this too, so mend that first.")
        fault = self._fault(_model_of(_SHORT_IS_BEST), 2, 6, {(0, 1, _END): lost})
        fault = fault or self._fault(_model_of(_LONG_IS_BEST), 2, 6, {(_END,): too_soon})
        return fault or passed(_("The best finished hypothesis wins, whether it finishes first or last."))

    def stops_at_the_limit(self) -> Verdict:
        hint = _("If none has finished after max_tokens new ids, return the best one as it is.")
        endless = _model_of({(0,) * length: {0: 0.9, 1: 0.1} for length in range(9)} | {(1,): {1: 1}})
        fault = self._fault(endless, 1, 3, otherwise=hint)
        return fault or passed(_("With no end in sight, it returns max_tokens new ids."))

    @property
    def _look_at(self) -> Message:
        return look_at(self._function.name, self._function.place)

    def _search(self, model: NextLogProbs, width: int, max_tokens: int) -> list[int]:
        def next_log_probs(ids: Sequence[Any]) -> list[float]:
            tokens = [int(token) for token in ids]
            if tuple(tokens[: len(_START)]) != _START:
                self._has_lost_the_start = True
                tokens = [*_START, *tokens]
            return list(model(tokens))

        shown = f"next_log_probs, {list(_START)}, {_END}, {width}, {max_tokens}"  # not a message
        [answer] = self._function.call_each([(next_log_probs, list(_START), _END, width, max_tokens)], shown)
        items = answer.tolist() if hasattr(answer, "tolist") else answer
        tokens = list(map(as_token, items)) if isinstance(items, list | tuple) else [None]
        if None in tokens:
            wanted = _("It must return one list of token ids, with no score beside it.")
            raise self._function.returned_wrongly(answer, wanted)
        return [token for token in tokens if token is not None]

    def _fault(
        self,
        model: NextLogProbs,
        width: int,
        max_tokens: int,
        mistakes: Mapping[tuple[int, ...], str] = {},
        otherwise: Message | None = None,
    ) -> Verdict | None:
        """`mistakes` are by the answer that each gives. `otherwise` is said of any other wrong answer."""
        answer = self._search(model, width, max_tokens)[len(_START) if self._adds_the_start else 0 :]
        if self._drops_the_end and len(answer) < max_tokens:
            answer.append(_END)
        wanted = beam_search(model, list(_START), _END, width, max_tokens)
        if answer == wanted:
            return None
        example = _(
            "With start={start}, end={end}, width={width} and max_tokens={limit}, "
            "it returned {answer} where the book finds {wanted}.",
            start=str(list(_START)),
            end=_END,
            width=width,
            limit=max_tokens,
            answer=_with_probability(answer, model),
            wanted=_with_probability(wanted, model),
        )
        mistake = _(mistakes[tuple(answer)]) if tuple(answer) in mistakes else otherwise
        return failed(mistake, example, self._look_at)


def _model_of(tree: _Tree) -> NextLogProbs:
    def next_log_probs(ids: list[int]) -> list[float]:
        probs = tree.get(tuple(ids[len(_START) :]), {_END: 1})
        return [math.log(probs.get(token, _FLOOR)) for token in range(_SIZE)]

    return next_log_probs


def _random_model(seed: int) -> NextLogProbs:
    """All its texts have one length, so no hypothesis finishes before another."""

    def next_log_probs(ids: list[int]) -> list[float]:
        if len(ids) >= len(_START) + _RANDOM_LENGTH:
            return list(_model_of({})(ids))
        probs = np.random.default_rng([seed, *ids]).dirichlet(np.ones(_SIZE - 1))
        return [math.log(p) for p in np.insert(probs, _END, _FLOOR)]

    return next_log_probs


def _with_probability(ids: list[int], model: NextLogProbs) -> Message:
    """Such as "[1, 3] (probability 0.4 × 0.9 = 0.36)". What is certain or impossible stands alone."""
    if not (0 < len(ids) <= 2 * _RANDOM_LENGTH and all(0 <= token < _SIZE for token in ids)):
        return Message(reprlib.repr(ids))
    probs = [math.exp(model([*_START, *ids[:place]])[token]) for place, token in enumerate(ids)]
    total = math.prod(probs)
    if min(probs) < 2 * _FLOOR or total == 1:
        return Message(str(ids))
    factors = [f"{p:.2g}" for p in probs if p < 1]
    product = f"{' × '.join(factors)} = {total:.2g}" if len(factors) > 1 else f"{total:.2g}"
    return _("{ids} (probability {product})", ids=str(ids), product=product)


# Translators: the names of the checks on a student's beam search.
CHECKS = (
    Check(N_("returns the new ids"), Checker.returns_the_new_ids, is_vital=True),
    Check(N_("the model sees the start"), Checker.is_given_the_start),
    Check(N_("beats greedy"), Checker.beats_greedy, is_vital=True),
    Check(N_("keeps to the width"), Checker.keeps_to_the_width),
    Check(N_("ranks by the total"), Checker.ranks_by_the_total),
    Check(N_("finished hypotheses"), Checker.keeps_the_finished),
    Check(N_("stops at max_tokens"), Checker.stops_at_the_limit),
)
